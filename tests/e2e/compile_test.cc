// `sluice compile`, and its result as the MODEL of each command.
#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include "graph_engine/model.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/testing/onnx_file.h"
#include "nlohmann/json.hpp"
#include "runtime/base/file.h"
#include "runtime/tensor/npy.h"
#include "tests/e2e/program.h"

namespace sluice {
namespace {

using nlohmann::json;
using testing::ContainsRegex;

// This test has it, and the program does not.
class Copy : public Operator {
 public:
  explicit Copy(AttributeReader& /*attributes*/) {}
  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    out[0].dims = in[0].dims;
    return absl::OkStatus();
  }
  absl::Status Run(const RunContext& c) const override {
    std::ranges::copy(c.in[0].values<float>(), c.out[0].data<float>());
    return absl::OkStatus();
  }
};

const Registration kCopy = Register<Copy>("acme::Copy", "float32 -> float32");

class CompileTest : public testing::Test {
 protected:
  void SetUp() override {
    WriteOnnxModel(R"(<ir_version: 8, opset_import: ["": 17]>
      g (float[n,2] x) => (float[n,3] y) <float[2,3] w = {1, 2, 3, 4, 5, 6}> {
        a = MatMul(x, w)
        y = Relu(a)
      })",
                   folder + "/model.onnx");
    ASSERT_OK(WriteNpy(folder + "/x.npy", Tensor::From<float>({1, 2}, {3, -1})));
  }

  Outcome Run(const std::vector<std::string>& arguments, uint64_t max_file_bytes = 0) const {
    return RunSluice(arguments, {.directory = folder, .max_file_bytes = max_file_bytes});
  }

  json Report(std::vector<std::string> arguments) const {
    arguments.emplace_back("--json");
    const Outcome outcome = Run(arguments);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return json::parse(outcome.out);
  }

  void ExpectOutput(const std::string& flag, std::initializer_list<float> values) const {
    Report({"run", "m.sluice", "--input=x=x.npy", "--output_dir=out", flag});
    ASSERT_OK_AND_ASSIGN(const Tensor y, ReadNpy(folder + "/out/output_0.npy"));
    EXPECT_TRUE(Identical(y, Tensor::From<float>({1, 3}, values)));
  }

  const std::string folder = TestDirectory();
};

TEST_F(CompileTest, EveryCommandTakesTheResult) {
  const json report = Report({"compile", "model.onnx", "--output=m.sluice", "--shape=x:1,2"});
  EXPECT_EQ(report["bytes"], std::filesystem::file_size(folder + "/m.sluice"));
  EXPECT_EQ(report["options"], json({{"ge.inputShape", "x:1,2"}}));
  json original = Report({"inspect", "model.onnx", "--plan", "--shape=x:1,2"});
  std::filesystem::remove(folder + "/model.onnx");

  ExpectOutput("--threads=1", {0, 1, 3});
  ExpectOutput("--outputs=a", {-1, 1, 3});
  EXPECT_EQ(Report({"bench", "m.sluice", "--runs=2"})["runs"], 2);
  original["model"] = "m.sluice";
  original["compiled"] = {{"recompiles_for", nullptr}, {"options", report["options"]}};
  EXPECT_EQ(Report({"inspect", "m.sluice", "--plan"}), original);
  EXPECT_THAT(Run({"inspect", "m.sluice", "--outputs=a"}).out,
              ContainsRegex("Compiled +for other options, so loading compiles it again"));
}

TEST_F(CompileTest, AnotherProgramOfTheBuildUsesThePlanIfItHasTheOperators) {
  ASSERT_OK(Model::CompileToFile(folder + "/model.onnx", folder + "/m.sluice"));
  EXPECT_THAT(Run({"inspect", "m.sluice"}).out, ContainsRegex("Compiled +loads as it is"));

  WriteOnnxModel(R"(<ir_version: 8, opset_import: ["": 17, "acme": 1]>
    g (float[2] x) => (float[2] y) { y = acme.Copy(x) })",
                 folder + "/model.onnx");
  ASSERT_OK(Model::CompileToFile(folder + "/model.onnx", folder + "/m.sluice"));
  EXPECT_OK(Model::Load(folder + "/m.sluice"));
  EXPECT_THAT(Run({"bench", "m.sluice"}),
              FailsWith(1, "(acme::Copy): the operator is not registered"));
}

TEST_F(CompileTest, TheCacheIsAnOption) {
  Report({"bench", "model.onnx", "--runs=1", "--option=ge.graph_compiler_cache_dir=cache"});
  EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(folder + "/cache")), 1);
}

TEST_F(CompileTest, FailsWithoutLeavingOrLosingAFile) {
  EXPECT_THAT(Run({"compile", "model.onnx"}), FailsWith(2, "expected --output=FILE"));
  EXPECT_THAT(Run({"compile", "model.onnx", "--output=model.onnx"}),
              FailsWith(1, "found another kind of file"));
  EXPECT_THAT(Run({"compile", "model.onnx", "--output=m.sluice"}, /*max_file_bytes=*/500),
              FailsWith(1, "m.sluice: cannot write"));
  EXPECT_EQ(std::ranges::distance(std::filesystem::directory_iterator(folder)), 2);

  Report({"compile", "model.onnx", "--output=m.sluice"});
  std::filesystem::resize_file(folder + "/m.sluice", 500);
  EXPECT_THAT(Run({"bench", "m.sluice"}), FailsWith(1, "m.sluice: truncated or damaged"));
}

}  // namespace
}  // namespace sluice
