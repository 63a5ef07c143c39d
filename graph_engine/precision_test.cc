// Mixed precision and its mixlist, from the options to the results.
#include <algorithm>
#include <string>
#include <vector>

#include "graph_engine/model.h"
#include "graph_engine/plan/plan.h"
#include "graph_engine/testing/graphs.h"
#include "graph_engine/testing/onnx_file.h"
#include "runtime/base/file.h"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr std::string_view kGraph = R"(graph(x: float32[n,40,5,5]) {
  w = float32[70,40,1,1] {...}
  b = float32[70] {...}
  m = float32[1120,64] {...}
  conv = Conv(x, w, b) {pads=[1,1,1,1], strides=[2,2]}
  r = Relu(conv)
  f = Flatten(r)
  first = MatMul(f, m)
  s = Sigmoid(f)
  second = MatMul(s, m)
  y = Add(first, second)
  return y })";

ModelOptions Mixed(std::string mixlist = "") {
  return {.precision = Precision::kMixed, .mixlist = std::move(mixlist)};
}

std::vector<std::string> Narrowed(const absl::StatusOr<Model>& model) {
  if (!model.ok()) return {model.status().ToString()};
  std::vector<std::string> names;
  for (const Step& step : model->plan().steps) {
    if (step.attributes.contains("method")) names.push_back(step.name);
  }
  std::ranges::sort(names);
  return names;
}

TEST(MixedPrecisionTest, IsCloseToFloat32AndTheSameInAnyBatch) {
  ASSERT_OK_AND_ASSIGN(const Model exact, TestModel(kGraph));
  ASSERT_OK_AND_ASSIGN(const Model mixed, TestModel(kGraph, Mixed()));
  EXPECT_THAT(Narrowed(exact), IsEmpty());
  EXPECT_THAT(Narrowed(mixed), ElementsAre("conv", "first", "second"));

  const std::vector<Tensor> inputs = RandomInputs(exact, 9);
  const Tensor batch = RunOnce(mixed, inputs, 3)->at(0);
  const double error = RelativeError(batch, RunOnce(exact, inputs)->at(0));
  EXPECT_GT(error, 1e-5);
  EXPECT_LT(error, 5e-4);
  const Tensor row = inputs[0].Reshaped({1, 40, 5, 5});
  EXPECT_TRUE(Identical(RunOnce(mixed, {&row, 1})->at(0), batch.Reshaped({1, 64})));
}

TEST(MixedPrecisionTest, AMixlistDecidesByOperatorAndByNode) {
  const auto narrowed = [](const char* lists) { return Narrowed(TestModel(kGraph, Mixed(lists))); };
  EXPECT_THAT(narrowed(R"({"black-list": {"to-add": ["Conv", "second", "Add"]}})"),
              ElementsAre("first"));
  EXPECT_THAT(narrowed(R"({"white-list": {"to-remove": ["MatMul"], "to-add": ["second"]}})"),
              ElementsAre("conv", "second"));
  EXPECT_THAT(narrowed(R"({"gray-list": {"to-add": ["conv"], "to-remove": ["first"]}})"),
              ElementsAre("first", "second"));
  EXPECT_THAT(TestModel(kGraph, Mixed(R"({"black-list": {"to-add": ["Conv2D"]}})")),
              IsError("expected an operator of ONNX or a node of the model, found 'Conv2D'"));
  EXPECT_THAT(
      TestModel(kGraph, Mixed(R"({"white-list": {"to-add": ["Conv"], "to-remove": ["Conv"]}})")),
      IsError("\"Conv\" is both on the white list and off it"));
}

TEST(MixedPrecisionTest, ACompiledModelAndTheCacheFollowWhatTheMixlistSays) {
  const std::string path = WriteOnnxGraph(R"(g (float[n,32] x) => (float[n,64] y) {
    shape = Constant<value_ints=[32,64]>()
    w = ConstantOfShape(shape)
    [product] y = MatMul(x, w) })");
  const std::string folder = TestDirectory();
  const std::string list = folder + "/list.json";
  ModelOptions options = Mixed(list);
  options.cache_directory = folder + "/cache";
  ASSERT_OK(WriteFileAtomically(list, "{}"));
  EXPECT_THAT(Narrowed(Model::Load(path, options)), ElementsAre("product"));
  ASSERT_OK(WriteFileAtomically(list, R"({"black-list": {"to-add": ["product"]}})"));
  EXPECT_THAT(Narrowed(Model::Load(path, options)), IsEmpty());

  const std::string compiled = folder + "/model.sluice";
  ASSERT_OK(Model::CompileToFile(path, compiled, Mixed(list)));
  ASSERT_OK(WriteFileAtomically(list, "{}"));
  // Another option makes it compile again, from the options that it holds.
  EXPECT_THAT(Narrowed(Model::Load(compiled, {.independent_sizes = true})), IsEmpty());
  EXPECT_THAT(Narrowed(Model::Load(compiled, Mixed(list))), ElementsAre("product"));
}

}  // namespace
}  // namespace sluice
