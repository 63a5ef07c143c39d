// Each command, on models of narrow types, strings and containers.
#include <string>
#include <vector>

#include "graph_engine/testing/onnx_file.h"
#include "mindrecord/testing/fixture.h"
#include "nlohmann/json.hpp"
#include "runtime/base/file.h"
#include "runtime/tensor/convert.h"
#include "runtime/tensor/npy.h"
#include "tests/e2e/program.h"

namespace sluice {
namespace {

using mindrecord::FieldType;
using nlohmann::json;
using testing::HasSubstr;

// As scikit-learn's classifiers are exported. The scores are x itself.
constexpr std::string_view kClassifier = R"(
  g (float[n,2] x) => (string[n] label, seq(map(string, float)) scores) {
    label, p = ai.onnx.ml.LinearClassifier<coefficients = [1.0, 0.0, 0.0, 1.0],
        intercepts = [0.0, 0.0], classlabels_strings = ["cat", "dog"]>(x)
    scores = ai.onnx.ml.ZipMap<classlabels_strings = ["cat", "dog"]>(p)
  })";

class ElementTypesTest : public testing::Test {
 protected:
  void WriteModel(std::string_view graph) const {
    WriteOnnxModel(
        absl::StrCat(R"(<ir_version: 10, opset_import: ["": 21, "ai.onnx.ml": 3]>)", graph),
        folder + "/model.onnx");
  }

  void WriteIdentity(std::string_view type) const {
    WriteModel(absl::StrCat("g (", type, " x) => (", type, " y) { y = Identity(x) }"));
  }

  Outcome Run(const std::string& command, std::vector<std::string> flags = {}) const {
    flags.insert(flags.begin(), {command, "model.onnx"});
    return RunSluice(flags, {.directory = folder});
  }

  Outcome RunOn(const Tensor& x) const {
    EXPECT_OK(WriteNpy(folder + "/x.npy", x));
    return Run("run", {"--input=x=x.npy", "--output_dir=out"});
  }

  std::string JsonOutput(int index = 0) const {
    return ReadFile(absl::StrCat(folder, "/out/output_", index, ".json")).value_or("");
  }

  const std::string folder = TestDirectory();
  const Tensor numbers = Tensor::From<float>({2, 2}, {0.5, 2, 3, -1});
};

TEST_F(ElementTypesTest, Float16AndStringsGoInAndOutAsNpy) {
  ASSERT_OK_AND_ASSIGN(const Tensor halves, ConvertTensor(numbers, DType::kFloat16));
  ASSERT_OK_AND_ASSIGN(const Tensor texts, Tensor::FromStrings({1, 2}, {"猫", ""}));
  for (const auto& [type, x] : {std::pair{"float16[n,2]", halves}, {"string[n,2]", texts}}) {
    WriteIdentity(type);
    ASSERT_EQ(RunOn(x).err, "");
    ASSERT_OK_AND_ASSIGN(const Tensor y, ReadNpy(folder + "/out/output_0.npy"));
    EXPECT_TRUE(Identical(x, y)) << type;
  }
}

TEST_F(ElementTypesTest, OtherTypesAreMadeFromNpyAndWrittenAsJson) {
  for (const std::string_view type :
       {"bfloat16[n,2]", "float8e5m2[n,2]", "seq(float[2])", "optional(float[n,2])"}) {
    WriteIdentity(type);
    EXPECT_THAT(RunOn(numbers).out, HasSubstr("out/output_0.json")) << type;
    EXPECT_EQ(JsonOutput(), "[[0.5,2.0],[3.0,-1.0]]\n") << type;
  }
  ASSERT_EQ(Run("run", {"--output_dir=out"}).err, "");
  EXPECT_EQ(JsonOutput(), "null\n");
}

TEST_F(ElementTypesTest, AFileThatCannotBeTheInputIsRefused) {
  WriteIdentity("int4[n,2]");
  EXPECT_THAT(RunOn(numbers), FailsWith(1, "x.npy: expected values that int4 can hold, found 0.5"));
  WriteIdentity("seq(float[2])");
  EXPECT_THAT(RunOn(Tensor::From<float>({}, {1})), FailsWith(1, "along a first axis"));
  EXPECT_THAT(RunOn(Tensor::From<int8_t>({1}, {1})), FailsWith(1, "expected float32, found int8"));
  WriteIdentity("map(int64, float)");
  EXPECT_THAT(RunOn(numbers), FailsWith(1, "a file cannot give a map<int64,float32>"));
}

TEST_F(ElementTypesTest, BenchAndInspectTakeEveryKindOfInput) {
  const std::pair<std::string_view, std::string_view> types[] = {
      {"float16[n,2]", "float16"},
      {"bfloat16[2]", "bfloat16"},
      {"float8e4m3fn[2]", "float8_e4m3fn"},
      {"uint4[3]", "uint4"},
      {"string[n]", "string"},
      {"seq(float[2])", "sequence<float32>"},
      {"optional(seq(string[2]))", "optional<sequence<string>>"},
      {"map(string, float)", "map<string,float32>"},
  };
  for (const auto& [type, name] : types) {
    WriteIdentity(type);
    for (const Outcome& outcome :
         {Run("bench", {"--runs=1", "--json"}), Run("inspect", {"--plan", "--json"})}) {
      ASSERT_EQ(outcome.exit_code, 0) << type << outcome.err;
      EXPECT_EQ(json::parse(outcome.out)["inputs"][0]["type"], name);
    }
  }
}

TEST_F(ElementTypesTest, AClassifierWithZipMapIsRunAndScored) {
  WriteModel(kClassifier);
  ASSERT_EQ(RunOn(numbers).err, "");
  EXPECT_EQ(JsonOutput(1), "[{\"cat\":0.5,\"dog\":2.0},{\"cat\":3.0,\"dog\":-1.0}]\n");

  const auto row = [](const char* kind, float cat, float dog) {
    return mindrecord::Row{kind, Tensor::From<float>({2}, {cat, dog})};
  };
  const std::string data =
      "--data=" + mindrecord::WriteFixture(
                      folder + "/data",
                      {{{"kind", FieldType::kString}, {"x", FieldType::kFloat32, Shape{2}}}},
                      {row("dog", 1, 2), row("dog", 4, 3)})
                      .shards[0];
  const Outcome rows = Run("run", {data, "--batch_size=2", "--top_k=1"});
  EXPECT_EQ(rows.out,
            R"({"row":0,"columns":{"kind":"dog"},"outputs":{"label":"dog","scores":{"dog":2.0}}}
{"row":1,"columns":{"kind":"dog"},"outputs":{"label":"cat","scores":{"cat":4.0}}}
)");
  EXPECT_THAT(rows.err, testing::Not(HasSubstr("--batch_size had no effect")));
  EXPECT_THAT(Run("run", {data, "--label=kind", "--outputs=scores"}).out,
              HasSubstr("50.00% (1 of 2)"));
  EXPECT_THAT(Run("run", {data, "--label=kind"}).out, HasSubstr("50.00% (1 of 2)"));
}

}  // namespace
}  // namespace sluice
