// `sluice profile decode`.
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "graph_engine/testing/onnx_file.h"
#include "nlohmann/json.hpp"
#include "profiling/external/testing.h"
#include "runtime/base/file.h"
#include "tests/e2e/program.h"

namespace sluice {
namespace {

using external::SampleStream;
using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class DecodeTest : public testing::Test {
 protected:
  Outcome Decode(std::string_view stream, std::vector<std::string> flags = {}) const {
    EXPECT_OK(WriteFileAtomically(folder + "/capture.bin", stream));
    flags.insert(flags.begin(), {"profile", "decode", "capture.bin"});
    return RunSluice(flags, {.directory = folder});
  }

  static std::vector<json> Lines(const std::string& text) {
    std::vector<json> lines;
    for (const std::string_view line : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
      lines.push_back(json::parse(line));
    }
    return lines;
  }

  const std::string folder = TestDirectory();
};

TEST_F(DecodeTest, PrintsOneObjectAPacket) {
  const Outcome outcome = Decode(SampleStream());
  ASSERT_EQ(outcome.exit_code, 0) << outcome.err;
  const std::vector<json> packets = Lines(outcome.out);
  size_t offset = 0;
  for (const json& packet : packets) {
    EXPECT_EQ(packet["offset"], offset);
    offset += 8 + packet["length"].get<size_t>();
  }
  EXPECT_EQ(offset, SampleStream().size());
  EXPECT_EQ(packets.back()["header"], "0c000000");
  EXPECT_EQ(packets.back()["values"], json::parse("[[4,2],[5,0]]"));
}

TEST_F(DecodeTest, ATruncatedCaptureGivesWhatIsWholeAndThenTheOffset) {
  const std::string stream = SampleStream();
  const std::vector<external::DecodedPacket> packets = external::DecodeAll(stream);
  const uint64_t second_inference = packets[packets.size() - 2].offset;
  const std::string cut = stream.substr(0, second_inference + 100);
  const std::string message =
      absl::StrCat("sluice: capture.bin: offset ", second_inference, ": truncated");

  const Outcome printed = Decode(cut);
  EXPECT_EQ(printed.exit_code, 1);
  EXPECT_EQ(Lines(printed.out).size(), packets.size() - 2);
  EXPECT_THAT(printed.err, HasSubstr(message));

  const Outcome converted = Decode(cut, {"--json"});
  EXPECT_EQ(converted.exit_code, 1);
  EXPECT_EQ(json::parse(converted.out)["runs"], 1);
  EXPECT_THAT(converted.err, HasSubstr(message));
}

TEST_F(DecodeTest, AnAbsurdLengthTakesNoMemory) {
  const Outcome plain = Decode(SampleStream());
  const Outcome absurd = Decode(SampleStream() + external::Words({0x04010000, 0xffffffff}));
  EXPECT_THAT(absurd.err, HasSubstr("found a length of 4294967295"));
  EXPECT_LT(absurd.peak_memory_bytes, plain.peak_memory_bytes + (8 << 20));
}

TEST_F(DecodeTest, NamesStayTextEverywhere) {
  const std::string name = "</script>\"é卷\"\\x41\x1b[2J";
  const std::string stream = SampleStream(name);
  const std::string quoted = json(name).dump();
  EXPECT_THAT(json(Lines(Decode(stream).out)).dump(), HasSubstr(quoted));
  EXPECT_THAT(json::parse(Decode(stream, {"--entities"}).out).dump(), HasSubstr(quoted));
  EXPECT_THAT(json::parse(Decode(stream, {"--json"}).out).dump(), HasSubstr(quoted));
  EXPECT_THAT(Decode(stream, {"--table", "--trace=trace.json"}).out,
              AllOf(HasSubstr("</script>\"é卷\""), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(json::parse(*ReadFile(folder + "/trace.json")).dump(), HasSubstr(quoted));
}

TEST_F(DecodeTest, EachNetworkHasATableAndJsonNeedsOneChosen) {
  const std::string stream = SampleStream("first") + SampleStream("second");
  EXPECT_THAT(Decode(stream, {"--table"}).out, AllOf(HasSubstr("first"), HasSubstr("second")));
  EXPECT_THAT(Decode(stream, {"--json"}), FailsWith(2, "2: chain"));
  EXPECT_THAT(Decode(stream, {"--json", "--network=3"}), FailsWith(2, "choose one of"));
  EXPECT_THAT(Decode(stream, {"--json", "--network=2"}).out,
              AllOf(Not(HasSubstr("first")), HasSubstr("second")));
}

TEST_F(DecodeTest, RefusesWhatItCannotDo) {
  EXPECT_THAT(Decode(""), FailsWith(1, "capture.bin: expected a packet, found none"));
  EXPECT_THAT(Decode("[{\"name\": \"a trace\"}]", {"--table"}),
              FailsWith(1, "capture.bin: offset 0: expected Arm NN's profiling stream"));
  EXPECT_THAT(Decode(Frame(external::Header::kAck), {"--table"}),
              FailsWith(1, "expected a whole inference, found none"));
  EXPECT_THAT(Decode(SampleStream(), {"--trace=./capture.bin"}), FailsWith(2, "a file of its own"));
  EXPECT_THAT(Decode(SampleStream(), {"--network=1"}), FailsWith(2, "with --table or --json"));
}

TEST_F(DecodeTest, ReadsTheCaptureOfACommandWhichAFullDiskDoesNotStop) {
  const std::vector<std::string> bench = {
      "bench", WriteOnnxGraph("g (float[2] x) => (float[2] y) { y = Sin(x) }"), "--runs=500",
      "--option=sluice.external_profiling_capture=run.bin"};
  const std::vector<std::string> decode = {"profile", "decode", "run.bin", "--json"};
  const auto recorded_runs = [&] {
    const Outcome outcome = RunSluice(decode, {.directory = folder});
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return json::parse(outcome.out)["runs"].get<int>();
  };
  ASSERT_EQ(RunSluice(bench, {.directory = folder}).exit_code, 0);
  EXPECT_GE(recorded_runs(), 500);

  const Outcome full = RunSluice(bench, {.directory = folder, .max_file_bytes = 20000});
  EXPECT_EQ(full.exit_code, 0);
  EXPECT_THAT(full.err, HasSubstr("run.bin: cannot write: File too large"));
  EXPECT_LT(recorded_runs(), 500);
}

}  // namespace
}  // namespace sluice
