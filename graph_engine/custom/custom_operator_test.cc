#include "graph_engine/custom/custom_operator.h"

#include <functional>
#include <thread>

#include "graph_engine/testing/graphs.h"
#include "graph_engine/testing/onnx_file.h"
#include "graph_engine/testing/operators.h"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Results = absl::StatusOr<std::vector<Tensor>>;

class Scale : public CustomOperator {
 public:
  explicit Scale(NodeAttributes& attributes) : factor_(attributes.Float("factor").value_or(1)) {}

  std::optional<size_t> ShapeLike(size_t /*output*/) const override { return 0; }

  Results Run(std::span<const Tensor> inputs) const override {
    SLUICE_ASSIGN_OR_RETURN(Tensor result, inputs[0].Clone());
    for (float& x : result.values<float>()) x *= factor_;
    return std::vector{result};
  }

 private:
  float factor_;
};

// Gives what it was made with, and promises what is given.
class Fixed : public CustomOperator {
 public:
  Fixed(Results results, DType dtype, std::optional<size_t> like)
      : results_(std::move(results)), dtype_(dtype), like_(like) {}

  DType OutputType(std::span<const DType> /*inputs*/, size_t /*output*/) const override {
    return dtype_;
  }
  std::optional<size_t> ShapeLike(size_t /*output*/) const override { return like_; }
  Results Run(std::span<const Tensor> /*inputs*/) const override { return results_; }

 private:
  Results results_;
  DType dtype_;
  std::optional<size_t> like_;
};

absl::Status RegisterScale(std::string_view domain, std::string_view name) {
  return RegisterOperator(domain, name,
                          [](NodeAttributes& a) { return std::make_unique<Scale>(a); });
}

std::string RunFixed(const Results& results, DType dtype, std::optional<size_t> like = {}) {
  static int count = 0;
  const std::string name = absl::StrCat("Fixed", ++count);
  EXPECT_OK(RegisterOperator("test", name, [=](NodeAttributes& /*attributes*/) {
    return std::make_unique<Fixed>(results, dtype, like);
  }));
  return Print(absl::StrCat("x = float32[1] {1} y = \"test::", name, "\"(x)"));
}

TEST(CustomOperatorTest, AModelRunsOnceItsOperatorIsRegistered) {
  const std::string bytes = ParseOnnxModel(R"(<ir_version: 8, opset_import: ["": 17, "my.ops": 1]>
    g (float[n] x) => (float[n] y) { s = my.ops.Scale<factor = 3.0>(x)  y = Add(s, x) })")
                                .SerializeAsString();
  EXPECT_THAT(Model::Parse(bytes, "m"), IsError("not supported: my.ops::Scale"));
  ASSERT_OK(RegisterScale("my.ops", "Scale"));
  ASSERT_OK_AND_ASSIGN(const Model model, Model::Parse(bytes, "m"));
  EXPECT_EQ(model.outputs()[0].type.ToString(), "float32[n]");
  ASSERT_OK_AND_ASSIGN(const std::vector<Tensor> results,
                       RunOnce(model, std::vector{Tensor::From<float>({2}, {1, 2})}));
  EXPECT_THAT(results[0].values<float>(), ElementsAre(4, 8));
  EXPECT_THAT(Infer("x: float32[1]", R"(y = "my.ops::Scale"(x) {bias=1.0})"),
              HasSubstr("attribute 'bias' is not supported"));
}

TEST(CustomOperatorTest, ResultsMayHaveAnyTypeAndShape) {
  EXPECT_EQ(RunFixed(std::vector{*Tensor::FromStrings({2}, {"a", "b"})}, DType::kString),
            R"(string[2] {"a", "b"})");
}

TEST(CustomOperatorTest, BrokenPromisesAreErrorsThatNameTheNode) {
  const std::vector pair = {Tensor::From<float>({2}, {1, 2})};
  EXPECT_THAT(RunFixed(pair, DType::kInt8), HasSubstr("result 0: expected int8[2], found float32"));
  EXPECT_THAT(RunFixed(pair, DType::kFloat32, 0),
              HasSubstr("expected float32[1], found float32[2]"));
  EXPECT_THAT(RunFixed(pair, DType::kFloat32, 1), HasSubstr("input 1 is missing"));
  EXPECT_THAT(RunFixed(std::vector<Tensor>(), DType::kFloat32), HasSubstr("expected 1 results"));
  EXPECT_THAT(RunFixed(std::vector{Tensor()}, DType::kFloat32), HasSubstr("it has no data"));
  EXPECT_THAT(RunFixed(InvalidArgument("no"), DType::kFloat32),
              testing::ContainsRegex("node 'y' .test::Fixed[0-9]+.: no"));
}

TEST(CustomOperatorTest, TheFactoryReadsEveryKindOfAttributeAndMayRefuse) {
  ASSERT_OK(RegisterOperator("test", "Picky", [](NodeAttributes& a) {
    return InvalidArgument(*a.Int("i"), *a.String("s"), a.Ints("is")->back(),
                           a.Floats("fs")->back(), a.Strings("ss")->back(),
                           a.Constant("t")->TypeString());
  }));
  EXPECT_THAT(
      Infer("", R"(y = "test::Picky"() {i=1, s="a", is=[2], fs=[0.5], ss=["b"], t=int8[] {1}})"),
      HasSubstr("1a20.5bint8[]"));
}

TEST(CustomOperatorTest, TakenNamesAndReservedDomainsAreRefused) {
  ASSERT_OK(RegisterScale("sluicegate", "Once"));
  EXPECT_THAT(RegisterScale("sluicegate", "Once"), IsError("registered already"));
  for (const std::string_view domain : {"", "ai.onnx", "ai.onnx.ml", "com.microsoft", "sluice"}) {
    EXPECT_THAT(RegisterScale(domain, "New"), IsError("a domain of your own"));
  }
  EXPECT_THAT(RegisterOperator("test", "Empty", nullptr), IsError("a factory"));
}

TEST(CustomOperatorTest, RegisteringDoesNotDisturbLoading) {
  const std::jthread registrar([] {
    for (int i = 0; i < 200; ++i) EXPECT_OK(RegisterScale("many", absl::StrCat("Op", i)));
  });
  for (int i = 0; i < 200; ++i) EXPECT_EQ(Infer("x: int8[2]", "y = Abs(x)"), "int8[2]");
}

}  // namespace
}  // namespace sluice
