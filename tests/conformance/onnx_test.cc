// ONNX's own cases, from the locked package. Each passes at ONNX's tolerance, or is a known
// failure. To run some alone:
//
//   tools/bazel test //tests/conformance:onnx_test --test_env=ONNX_CASES='^node/test_lstm'
#include <cstdlib>
#include <filesystem>
#include <map>
#include <regex>
#include <set>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_split.h"
#include "runtime/base/file.h"
#include "runtime/testing/test.h"
#include "tests/conformance/onnx_case.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;

// The test starts in its runfiles, beside those of other repositories.
constexpr std::string_view kCases = "../sluice_libraries/onnx_test_data";

// It may only fall.
constexpr size_t kKnownFailureCount = 24;

// From a case's name to how it fails: "refused", "random" or "inexact".
std::map<std::string, std::string> KnownFailures() {
  const std::string text = ReadFile("tests/conformance/onnx_known_failures.txt").value();
  std::map<std::string, std::string> failures;
  for (const std::string_view line : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    if (line[0] != '#') failures.insert(absl::StrSplit(line, ' '));
  }
  return failures;
}

bool IsAsListed(const absl::Status& status, std::string_view kind) {
  if (kind == "refused") return absl::IsUnimplemented(status);
  if (kind == "random" && status.ok()) return true;
  return absl::IsFailedPrecondition(status);
}

void RunSuite(const std::string& suite, size_t size,
              absl::FunctionRef<absl::Status(const fs::path&)> run) {
  const char* filter = std::getenv("ONNX_CASES");
  const std::regex chosen(filter ? filter : "");
  const std::map<std::string, std::string> failures = KnownFailures();
  const std::set<fs::path> folders(fs::directory_iterator(fs::path(kCases) / suite), {});
  EXPECT_EQ(folders.size(), size);
  for (const fs::path& folder : folders) {
    const std::string name = suite + "/" + folder.filename().native();
    if (!std::regex_search(name, chosen)) continue;
    const absl::Status status = run(folder);
    const auto known = failures.find(name);
    if (known == failures.end() ? !status.ok() : !IsAsListed(status, known->second)) {
      ADD_FAILURE() << name << ": " << status << (known == failures.end() ? "" : ", but is listed");
    }
  }
}

absl::Status RunBothWays(const fs::path& folder) {
  SLUICE_RETURN_IF_ERROR(RunCase(folder, /*as_weights=*/false));
  return Annotate(RunCase(folder, /*as_weights=*/true), "with weights");
}

TEST(OnnxTest, TheListOfKnownFailuresOnlyShrinks) {
  EXPECT_EQ(KnownFailures().size(), kKnownFailureCount);
}

TEST(OnnxTest, Node) { RunSuite("node", 1765, RunBothWays); }
TEST(OnnxTest, Simple) { RunSuite("simple", 23, RunBothWays); }
TEST(OnnxTest, PyTorchConverted) { RunSuite("pytorch-converted", 82, RunBothWays); }
TEST(OnnxTest, PyTorchOperator) { RunSuite("pytorch-operator", 35, RunBothWays); }

TEST(OnnxTest, Light) {
  RunSuite("real", 9, [](const fs::path& folder) { return RunLightCase(folder / "data.json"); });
}

}  // namespace
}  // namespace sluice
