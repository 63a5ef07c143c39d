#include "tests/fuzz/capture/use_capture.h"

#include <string>

#include "glog/logging.h"
#include "nlohmann/json.hpp"
#include "profiling/external/capture.h"
#include "profiling/external/capture_json.h"
#include "profiling/external/peer.h"
#include "profiling/profile_json.h"
#include "profiling/report.h"

namespace sluice {
namespace {

void CheckJson(const std::string& text) { CHECK(nlohmann::json::accept(text)) << text; }

void CheckJsonOf(const auto& decoded) {
  std::string text;
  AppendJson(decoded, text);
  CheckJson(text);
}

void Answer(std::string_view bytes) {
  external::Peer peer({});
  external::Framer framer;
  framer.Append(bytes);
  for (auto packet = framer.Next(); packet.ok() && *packet; packet = framer.Next()) {
    peer.Answer(**packet, framer.order()).IgnoreError();
  }
}

}  // namespace

absl::Status UseCapture(std::string_view bytes) {
  Answer(bytes);
  external::Decoder decoder;
  external::Capture capture;
  absl::Status status = decoder.Append(bytes, [&](const external::DecodedPacket& packet) {
    CheckJsonOf(packet);
    return capture.Add(packet);
  });
  status.Update(decoder.Finish());
  const external::TimelineModel model = capture.Model();
  CheckJsonOf(model);
  CheckJson(TraceToJson(capture.Trace(model)));
  for (const profiling::Profile& profile : capture.Profiles(model)) {
    CheckJson(ProfileToJson(profile));
    CHECK(!FormatReport(profile).empty());
  }
  return status;
}

}  // namespace sluice
