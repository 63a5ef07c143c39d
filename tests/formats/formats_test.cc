// What each release stored must open, whole, for ever. write.py made the folders.
#include <fcntl.h>
#include <sys/stat.h>

#include <filesystem>
#include <fstream>

#include "mindrecord/loader/loader.h"
#include "nlohmann/json.hpp"
#include "runtime/base/file.h"
#include "runtime/base/version.h"
#include "runtime/testing/test.h"
#include "tests/e2e/program.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using testing::HasSubstr;

constexpr char kRoot[] = "tests/formats";

std::vector<std::string> Releases() {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(kRoot)) {
    if (entry.is_directory()) names.push_back(entry.path().filename());
  }
  return names;
}

TEST(ReleasesTest, ThisOneHasItsFiles) { EXPECT_THAT(Releases(), testing::Contains(kVersion)); }

class FormatsTest : public testing::TestWithParam<std::string> {
 protected:
  FormatsTest() { fs::copy(fs::path(kRoot) / GetParam(), folder_, fs::copy_options::recursive); }

  std::string Run(std::vector<std::string> arguments, int exit_code = 0) const {
    const Outcome outcome = RunSluice(std::move(arguments), {.directory = folder_});
    EXPECT_EQ(outcome.exit_code, exit_code) << outcome.err;
    return outcome.out + outcome.err;
  }

  const std::string folder_ = TestDirectory();
};

TEST_P(FormatsTest, CompiledModel) {
  EXPECT_THAT(Run({"run", "model.sluice", "--data=rows.mindrecord"}),
              HasSubstr(R"({"row":0,"columns":{"i":2},"outputs":{"y":[-5.0,-6.0]}})"));
}

TEST_P(FormatsTest, RecordsAndTheirChecksums) {
  EXPECT_EQ(Run({"record", "cat", "rows.mindrecord"}),
            "{\"i\":2}\n{\"i\":0}\n{\"i\":1}\n{\"i\":1}\n{\"i\":0}\n");
  Run({"record", "verify", "rows.mindrecord"});
  std::string bytes = *ReadFile(folder_ + "/rows.mindrecord");
  bytes.at(bytes.find("\xa1i\x02") + 2) = 1;
  std::ofstream(folder_ + "/rows.mindrecord") << bytes;
  EXPECT_THAT(Run({"record", "cat", "rows.mindrecord"}, 1), HasSubstr("checksum"));
}

TEST_P(FormatsTest, JournalOfAnAppend) {
  Run({"record", "repair", "cut.mindrecord"});
  EXPECT_THAT(Run({"record", "cat", "cut.mindrecord"}),
              testing::EndsWith("{\"i\":0}\n{\"i\":2}\n{\"i\":0}\n{\"i\":7}\n{\"i\":1}\n"));
}

TEST_P(FormatsTest, LoadersPosition) {
  auto reader =
      std::make_shared<mindrecord::Reader>(*mindrecord::Reader::Open(folder_ + "/rows.mindrecord"));
  auto loader = mindrecord::Loader::Create(reader, {.samplers = {{mindrecord::RandomSampler()}}});
  ASSERT_EQ(loader->Restore(*ReadFile(folder_ + "/position.json")), absl::OkStatus());
  EXPECT_EQ(loader->seed(), 7);
  EXPECT_EQ(loader->position(), (mindrecord::Position{0, 2}));
}

TEST_P(FormatsTest, JobsProgress) {
  const timespec times[] = {{1'000'000'000, 0}, {1'000'000'000, 0}};
  for (const char* name : {"/model.onnx", "/rows.csv"})
    ASSERT_EQ(utimensat(AT_FDCWD, (folder_ + name).c_str(), times, 0), 0);
  for (const std::string name : {"y.jsonl", "y.csv"}) {
    std::vector<std::string> command = {"run", "model.onnx", "--data=rows.csv", "--on_error=skip"};
    command.push_back("--output=whole." + name);
    Run(command);
    command.back() = "--output=" + name;
    command.emplace_back("--resume");
    EXPECT_THAT(Run(command), HasSubstr("going on after 2 rows"));
    EXPECT_EQ(*ReadFile(folder_ + "/" + name), *ReadFile(folder_ + "/whole." + name));
  }
}

TEST_P(FormatsTest, Profile) {
  const std::string report = Run({"profile", "model.onnx", "--runs=3", "--compare=profile.json"});
  EXPECT_THAT(report, testing::AllOf(HasSubstr("pick"), HasSubstr("negate")));
}

TEST_P(FormatsTest, CaptureOfRequests) {
  EXPECT_THAT(Run({"replay", "model.onnx", "--data=capture", "--json"}),
              HasSubstr(R"("identical": 1)"));
}

TEST_P(FormatsTest, Dump) {
  Run({"run", "model.onnx", "--data=rows.mindrecord", "--dump=today"});
  const Json report =
      Json::parse(Run({"debug", "diff", "dump", "today", "--tolerance=0", "--json"}));
  EXPECT_EQ(report["tensors"], 2);
}

INSTANTIATE_TEST_SUITE_P(Each, FormatsTest, testing::ValuesIn(Releases()));

}  // namespace

}  // namespace sluice
