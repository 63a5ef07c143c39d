// A capture that Arm NN itself wrote, in $SLUICE_SHARED_DATA/profiling, and its decoded content.
#include <cstdlib>
#include <string>

#include "glog/logging.h"
#include "nlohmann/json.hpp"
#include "profiling/external/capture_json.h"
#include "profiling/external/testing.h"
#include "runtime/base/file.h"
#include "runtime/testing/test.h"

namespace sluice::external {
namespace {

using nlohmann::json;

std::string Sample(const std::string& name) {
  const char* folder = std::getenv("SLUICE_SHARED_DATA");
  CHECK(folder != nullptr) << "pass --test_env=SLUICE_SHARED_DATA=FOLDER";
  return ReadFile(absl::StrCat(folder, "/profiling/", name)).value();
}

json ToJson(const auto& decoded) {
  std::string text;
  AppendJson(decoded, text);
  return json::parse(text);
}

TEST(ArmNnSamplesTest, BothDirectionsDecodeAsExpected) {
  const json expected = json::parse(Sample("decoded.json"));
  for (const std::string direction : {"incoming", "outgoing"}) {
    json packets;
    for (const DecodedPacket& packet : DecodeAll(Sample(direction + ".bin"))) {
      packets.push_back(ToJson(packet));
    }
    EXPECT_EQ(json::diff(expected[direction], packets), json::array()) << direction;
  }
}

TEST(ArmNnSamplesTest, TheTimelineResolvesAsExpected) {
  const Capture capture = CaptureOf(Sample("outgoing.bin"));
  const TimelineModel model = capture.Model();
  EXPECT_EQ(json::diff(json::parse(Sample("decoded.json"))["timeline_model"], ToJson(model)),
            json::array());

  const profiling::Profile profile = capture.Profiles(model).at(0);
  EXPECT_EQ(profile.latency_ns, (109696 + 34895) / 2.0);
  ASSERT_EQ(profile.steps.size(), 4);
  EXPECT_EQ(profile.steps[2].name, "softmax");
  EXPECT_EQ(profile.steps[2].ns, (42910 + 5079) / 2.0);
  EXPECT_EQ(profile.steps[3].ns, (3897 + 2845) / 2.0);
}

TEST(ArmNnSamplesTest, SluiceEncodesTheSameBytes) {
  const std::string stream = Sample("outgoing.bin");
  const std::vector<DecodedPacket> packets = DecodeAll(stream);
  const auto bytes = [&](size_t i) {
    return stream.substr(packets[i].offset, 8 + packets[i].length);
  };
  EXPECT_EQ(Encode(std::get<Metadata>(packets[0].content)), bytes(0));
  EXPECT_EQ(Encode(std::get<CounterDirectory>(packets[1].content)), bytes(1));
  EXPECT_EQ(Encode(TimelineDirectory::Standard()).substr(8, 443), bytes(2).substr(8));
  EXPECT_THAT(SampleStream(), testing::HasSubstr(bytes(3)));  // The well-known labels.
  EXPECT_EQ(Encode(std::get<PeriodicSelection>(packets[4].content)), bytes(4));
  EXPECT_EQ(Encode(std::get<CounterValues>(packets[6].content)), bytes(6));
}

}  // namespace
}  // namespace sluice::external
