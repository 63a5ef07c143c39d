// `sluice profile decode`: a capture as JSON, as a table or as a trace.
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "gflags/gflags.h"
#include "profiling/external/capture.h"
#include "profiling/external/capture_json.h"
#include "profiling/external/decoder.h"
#include "profiling/profile_json.h"
#include "profiling/report.h"
#include "profiling/trace.h"
#include "runtime/base/file.h"
#include "runtime/base/status.h"
#include "tools/cli/capture/commands.h"
#include "tools/cli/output.h"
#include "tools/cli/profile/own_file.h"
#include "tools/cli/profile/trace_flag.h"

DEFINE_bool(table, false, "Print where each network's time went");
DEFINE_int32(network, 0, "For --table or --json, only the Nth network that ran, counted from 1");
DEFINE_bool(entities, false, "Print the timeline's entities and the links between them");

namespace sluice::cli {
namespace {

constexpr size_t kFlushBytes = 64 << 10;

absl::Status PrintPackets(const std::string& path) {
  std::string text;
  const absl::Status status =
      external::ReadCapture(path, [&](const external::DecodedPacket& packet) {
        AppendJson(packet, text);
        return text.size() < kFlushBytes ? absl::OkStatus() : Print(std::exchange(text, {}));
      });
  SLUICE_RETURN_IF_ERROR(Print(text));
  return status;
}

absl::Status PrintProfiles(std::vector<profiling::Profile> profiles, const std::string& path) {
  if (profiles.empty()) return InvalidArgument(path, ": expected a whole inference, found none");
  if (FLAGS_network > std::ssize(profiles) ||
      (FLAGS_network == 0 && FLAGS_json && profiles.size() > 1)) {
    std::string choices;
    for (size_t i = 0; i < profiles.size(); ++i) {
      absl::StrAppend(&choices, "\n", i + 1, ": ", profiles[i].model);
    }
    return UsageError("expected --network to choose one of:", choices);
  }
  if (FLAGS_network > 0) profiles = {profiles[FLAGS_network - 1]};
  if (FLAGS_json) return Print(ProfileToJson(profiles.front()));
  return Print(absl::StrJoin(profiles, "\n", [](std::string* out, const profiling::Profile& one) {
    *out += FormatReport(one);
  }));
}

absl::Status Convert(const external::Capture& capture, const std::string& path) {
  const external::TimelineModel model = capture.Model();
  if (model.unresolved > 0) {
    PrintNote(absl::StrCat(path, ": left out ", model.unresolved,
                           " relationships with something that is not declared"));
  }
  if (!FLAGS_trace.empty()) {
    RemovePartialFileOnSignal(FLAGS_trace);
    SLUICE_RETURN_IF_ERROR(WriteFileAtomically(FLAGS_trace, TraceToJson(capture.Trace(model))));
  }
  if (FLAGS_table || FLAGS_json) return PrintProfiles(capture.Profiles(model), path);
  std::string text;
  if (FLAGS_entities) AppendJson(model, text);
  return Print(text);
}

absl::Status Decode(const Invocation& invocation) {
  const std::string& path = invocation.operands[0];
  const bool prints_profile = FLAGS_table || FLAGS_json;
  if (FLAGS_entities && prints_profile)
    return UsageError("expected --entities or a table, found both");
  if (invocation.Has("network") && (FLAGS_network < 1 || !prints_profile)) {
    return UsageError("--network: expected 1 or more, with --table or --json");
  }
  if (!prints_profile && !FLAGS_entities && FLAGS_trace.empty()) return PrintPackets(path);
  SLUICE_RETURN_IF_ERROR(CheckOwnFile("--trace", FLAGS_trace, {path}));

  external::Capture capture;
  bool has_packets = false;
  const absl::Status read = external::ReadCapture(path, [&](const external::DecodedPacket& packet) {
    has_packets = true;
    return Annotate(capture.Add(packet), path);
  });
  if (!has_packets) return read;
  // What is whole is converted, and the damage is then the first thing to report.
  const absl::Status converted = Convert(capture, path);
  if (read.ok()) return converted;
  if (!converted.ok()) PrintNote(converted.message());
  return read;
}

}  // namespace

Command ProfileDecodeCommand() {
  return {
      .name = "profile decode",
      .operands = {"CAPTURE"},
      .summary = "Print a recorded profiling stream, or convert it",
      .description =
          "Prints one JSON object a packet. With --table, --json or --trace, it gives what "
          "\"sluice\n"
          "profile\" would in their place. Of a capture that is cut short or damaged, it uses all "
          "that\n"
          "is whole and then names the offset.",
      .examples = {"sluice profile decode capture.bin",
                   "sluice profile decode capture.bin --table --trace=trace.json"},
      .flags = {{"table"}, kJsonFlag, {"network", "N"}, kTraceFlag, {"entities"}},
      .run = Decode,
  };
}

}  // namespace sluice::cli
