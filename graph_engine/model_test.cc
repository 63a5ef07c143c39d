#include "graph_engine/model.h"

#include <cfenv>
#include <thread>
#include <vector>

#include "graph_engine/executor/observer.h"
#include "graph_engine/runner.h"
#include "graph_engine/testing/graphs.h"
#include "graph_engine/testing/networks.h"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

using testing::ElementsAre;

Tensor Floats(const std::vector<float>& values) {
  return Tensor::From({std::ssize(values)}, values);
}

Tensor Rows(const Tensor& tensor, Range rows) {
  Shape shape = tensor.shape();
  shape[0] = rows.size();
  return {tensor.dtype(), shape, tensor.bytes() + tensor.byte_size() / tensor.dim(0) * rows.begin};
}

TEST(RepeatabilityTest, ARowHasTheSameBitsInAnyBatchOnAnyThreads) {
  for (std::string_view text : {kConvolutionalNetwork, kTransformerLayer}) {
    ASSERT_OK_AND_ASSIGN(const Model model, TestModel(text));
    const std::vector<Tensor> inputs = RandomInputs(model, 13);
    ASSERT_OK_AND_ASSIGN(const std::vector<Tensor> whole, RunOnce(model, inputs));
    for (int threads : {1, 2, 5, 64}) {
      for (const Range rows : {Range{0, 13}, Range{7, 8}, Range{2, 9}}) {
        std::vector<Tensor> part = inputs;
        for (Tensor& input : part) input = Rows(input, rows);
        ASSERT_OK_AND_ASSIGN(const std::vector<Tensor> results, RunOnce(model, part, threads));
        EXPECT_TRUE(Identical(results[0], Rows(whole[0], rows))) << threads << " " << rows.size();
      }
    }
  }
}

TEST(RepeatabilityTest, TheCallersRoundingModeIsNeitherUsedNorChanged) {
  ASSERT_OK_AND_ASSIGN(const Model model, TestModel(kTransformerLayer));
  const std::vector<Tensor> inputs = RandomInputs(model);
  ASSERT_OK_AND_ASSIGN(const std::vector<Tensor> expected, RunOnce(model, inputs));
  volatile float tiny = 1e-30F;
  std::fesetround(FE_UPWARD);
  const absl::StatusOr<std::vector<Tensor>> actual = RunOnce(model, inputs, 2);
  const volatile float sum = 1 + tiny;
  std::fesetround(FE_TONEAREST);
  ASSERT_OK(actual);
  EXPECT_TRUE(Identical(actual->front(), expected[0]));
  EXPECT_TRUE(sum > 1);
}

TEST(RunnerTest, RunnersShareAModelAndAPoolAtOnce) {
  ASSERT_OK_AND_ASSIGN(const Model model, TestModel(kTransformerLayer));
  ThreadPool pool(2);
  std::vector<std::jthread> callers;
  for (int64_t size : {3, 8, 17}) {
    callers.emplace_back([&, size] {
      const std::vector<Tensor> inputs = RandomInputs(model, size);
      ASSERT_OK_AND_ASSIGN(const std::vector<Tensor> expected, RunOnce(model, inputs));
      Runner runner(model, pool);
      for (int run = 0; run < 10; ++run) {
        ASSERT_OK_AND_ASSIGN(const auto results, runner.Run(inputs));
        ASSERT_TRUE(Identical(results[0], expected[0]));
      }
    });
  }
}

TEST(RunnerTest, ShapesComeAndGoInAnyOrder) {
  ASSERT_OK_AND_ASSIGN(const Model model,
                       TestModel("graph(x: float32[n]) { y = Neg(x) return y }"));
  Runner runner(model, ThreadPool::Serial());
  for (int run = 0; run < 300; ++run) {
    const std::vector<float> values(run * 37 % 101, run);
    ASSERT_OK_AND_ASSIGN(const auto results, runner.Run({{Floats(values)}}));
    ASSERT_TRUE(Identical(results[0], Floats(std::vector<float>(values.size(), -1.F * run))));
  }
}

TEST(RunnerTest, AnEmptyBatchGivesAnEmptyResult) {
  ASSERT_OK_AND_ASSIGN(const Model model, TestModel(kConvolutionalNetwork));
  ASSERT_OK_AND_ASSIGN(const std::vector<Tensor> results, RunOnce(model, RandomInputs(model, 0)));
  EXPECT_EQ(results[0].TypeString(), "float32[0,10]");
}

TEST(RunnerTest, WrongInputsAreNamedAndTheRunnerCarriesOn) {
  ASSERT_OK_AND_ASSIGN(const Model model,
                       TestModel("graph(a: float32[n], b: float32[n]) { y = Add(a, b) return y }"));
  Runner runner(model, ThreadPool::Serial());
  const Tensor two = Floats({1, 2});
  EXPECT_THAT(runner.Run({{two}}), IsError("test: expected 2 inputs, found 1"));
  EXPECT_THAT(runner.Run({{two, Tensor::From<int64_t>({2}, {1, 2})}}),
              IsError("input 'b': expected float32[n], found int64[2]"));
  EXPECT_THAT(runner.Run({{two, Floats({1})}}),
              IsError("expected float32[n] with n=2 as in 'a', found float32[1]"));
  ASSERT_OK_AND_ASSIGN(const auto results, runner.Run({{two, two}}));
  EXPECT_THAT(results[0].values<float>(), ElementsAre(2, 4));
}

TEST(ModelTest, SizesOfOneNameMayBeLetDiffer) {
  ModelOptions options;
  ASSERT_OK(options.Set("sluice.independent_sizes", "1"));
  EXPECT_THAT(options.Canonical(), testing::Contains(testing::Key("sluice.independent_sizes")));
  ASSERT_OK_AND_ASSIGN(const Model model, TestModel(R"(graph(a: float32[n], b: float32[n]) {
    s = Shape(a) y = Expand(b, s) return y })",
                                                    options));
  ASSERT_OK_AND_ASSIGN(
      const std::vector<Tensor> results,
      RunOnce(model, std::vector{Tensor::From<float>({2}, {1, 2}), Tensor::From<float>({1}, {3})}));
  EXPECT_THAT(results[0].values<float>(), testing::ElementsAre(3, 3));
}

TEST(RunnerTest, BranchesAndDataDependentSizesFeedLaterSteps) {
  ASSERT_OK_AND_ASSIGN(const Model model, TestModel(kDynamicGraph));
  Runner runner(model, ThreadPool::Serial());
  const auto run = [&](bool twice, const std::vector<float>& x) {
    const auto y = runner.Run({{Tensor::From<bool>({}, {twice}), Floats(x)}}).value()[0];
    return std::vector(y.values<float>().begin(), y.values<float>().end());
  };
  EXPECT_THAT(run(false, {0, 3, 0, 5}), ElementsAre(-3, -5));
  EXPECT_THAT(run(true, {0, 3, 0, 5}), ElementsAre(-3, -5, -3, -5));
  EXPECT_THAT(run(true, {0, 0, 0, 0}), ElementsAre());
  EXPECT_THAT(run(false, {1, 2, 3, 4}), ElementsAre(-1, -2, -3, -4));
}

// Reading the state after writing it would give another result.
constexpr std::string_view kAccumulator = R"(graph(x: float32[2], state: float32[2]) {
  next = Add(state, x)
  y = Mul(state, next)
  return y, next })";

TEST(RunnerTest, StateIsKeptInABufferThatIsAlsoAnInput) {
  ASSERT_OK_AND_ASSIGN(const Model model, TestModel(kAccumulator));
  Runner runner(model, ThreadPool::Serial());
  const Tensor state = Floats({0, 0});
  const Tensor y = Floats({0, 0});
  for (int run = 0; run < 3; ++run) ASSERT_OK(runner.Run({{Floats({1, 2}), state}}, {{y, state}}));
  EXPECT_THAT(state.values<float>(), ElementsAre(3, 6));
  EXPECT_THAT(y.values<float>(), ElementsAre(6, 24));
  EXPECT_THAT(runner.Run({{y, state}}, {{Floats({0}), state}}),
              IsError("the buffer of output 'y': expected float32[2], found float32[1]"));
  EXPECT_THAT(state.values<float>(), ElementsAre(3, 6));
}

TEST(RunnerTest, AResultMayBeTheNextRunsInput) {
  ASSERT_OK_AND_ASSIGN(const Model model, TestModel(kAccumulator));
  Runner runner(model, ThreadPool::Serial());
  ASSERT_OK_AND_ASSIGN(auto results, runner.Run({{Floats({1, 2}), Floats({1, 2})}}));
  ASSERT_OK_AND_ASSIGN(results, runner.Run({{Floats({1, 2}), results[1]}}));
  EXPECT_THAT(results[0].values<float>(), ElementsAre(6, 24));
}

TEST(RunnerTest, AResultNeverPointsIntoAnInput) {
  ASSERT_OK_AND_ASSIGN(const Model model,
                       TestModel("graph(x: float32[1]) { y = Flatten(x) return y, x }"));
  Runner runner(model, ThreadPool::Serial());
  const Tensor x = Floats({7});
  ASSERT_OK_AND_ASSIGN(const auto results, runner.Run({&x, 1}));
  *x.data<float>() = 0;
  for (const Tensor& result : results) EXPECT_THAT(result.values<float>(), ElementsAre(7));
}

TEST(RunnerTest, AnObserverSeesEachStepWithItsTensors) {
  struct Log : StepObserver {
    void BeforeStep(const Step& step, Tensors in) override {
      lines.push_back(absl::StrCat(step.name, " of ", in[0].At<float>(0)));
    }
    void AfterStep(const Step& /*step*/, Tensors /*in*/, Tensors out) override {
      absl::StrAppend(&lines.back(), " is ", out[0].At<float>(0));
    }
    std::vector<std::string> lines;
  } log;
  ASSERT_OK_AND_ASSIGN(const Model model, TestModel(kAccumulator));
  Runner runner(model, ThreadPool::Serial());
  runner.Observe(&log);
  ASSERT_OK(runner.Run({{Floats({1, 1}), Floats({2, 2})}}));
  EXPECT_THAT(log.lines, ElementsAre("next of 2 is 3", "y of 2 is 6"));
}

TEST(OptionsTest, AnInnerTensorCanBeAnOutputThoughItWouldBeFused) {
  ASSERT_OK_AND_ASSIGN(const Model model, TestModel(kConvolutionalNetwork, {.outputs = {"stem"}}));
  EXPECT_EQ(model.outputs()[0].type.ToString(), "float32[n,24,15,15]");
  EXPECT_THAT(TestModel(kAccumulator, {.outputs = {"z"}}), IsError("there is no tensor 'z'"));
}

TEST(OptionsTest, FixingANamedSizeFixesItEverywhere) {
  ASSERT_OK_AND_ASSIGN(const Model model,
                       TestModel(kTransformerLayer, {.input_shapes = {{"x", {2, 5, 32}}}}));
  EXPECT_EQ(model.inputs()[1].type.ToString(), "float32[2,1,1,5]");
  EXPECT_THAT(TestModel(kTransformerLayer, {.input_shapes = {{"x", {2, 5, 31}}}}),
              IsError("input 'x': expected shape [n,s,32], found [2,5,31]"));
}

}  // namespace
}  // namespace sluice
