#include "graph_engine/serving/row_independence.h"

#include "graph_engine/testing/graphs.h"
#include "runtime/batching/rows.h"
#include "runtime/testing/test.h"

namespace sluice::serving {
namespace {

constexpr int64_t kRows = 3;

Model ModelOf(std::string_view body, bool passes) {
  ModelOptions options;
  if (!passes) options.disabled_passes = {"all"};
  return TestModel(absl::StrCat("graph(x: float32[n,4,6], ids: int64[n,length]) {\n",
                                "zero = int64[1] {0}\n one = int64[1] {1}\n two = int64[1] {2}\n",
                                "w = float32[6,6] {...}\n", body, "\nreturn y\n}"),
                   options)
      .value();
}

class IndependentTest : public testing::TestWithParam<const char*> {};

// What is proven must also be so.
TEST_P(IndependentTest, IsProvenAndEachRowHasTheBitsOfItsOwnRun) {
  for (const bool passes : {false, true}) {
    const Model model = ModelOf(GetParam(), passes);
    ASSERT_OK_AND_ASSIGN(const BatchAxes axes, ProveRowsIndependent(model.plan()));
    const std::vector<Tensor> inputs = RandomInputs(model, kRows);
    const std::vector<int64_t> ones(kRows, 1);
    ASSERT_OK_AND_ASSIGN(const auto together, RunOnce(model, inputs));
    ASSERT_OK_AND_ASSIGN(const auto rows,
                         batching::SplitRows(together[0], axes.outputs[0].value(), ones));
    for (int64_t row = 0; row < kRows; ++row) {
      const Tensor own[] = {(*batching::SplitRows(inputs[0], 0, ones))[row],
                            (*batching::SplitRows(inputs[1], 0, ones))[row]};
      EXPECT_TRUE(Identical(RunOnce(model, own).value()[0], rows[row]));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(
    Graphs, IndependentTest,
    testing::Values(
        "a = MatMul(x, w)\n b = Add(a, x)\n y = Softmax(b) {axis=1}",
        "t = Transpose(x) {perm=[0,2,1]}\n y = MatMul(x, t)", "y = Transpose(x) {perm=[1,0,2]}",
        "t = Transpose(x) {perm=[1,2,0]}\n y = ReduceSum(t, zero) {keepdims=0}",
        "s = int64[2] {-1, 6}\n back = int64[2] {-1, 24}\n a = Reshape(x, s)\n b = Gemm(a, w)\n y "
        "= Reshape(b, back)",
        "k = float32[5,4,3] {...}\n a = Conv(x, k)\n y = GlobalAveragePool(a)",
        "y = Gather(w, ids)", "y = Gather(x, one) {axis=1}", "y = Slice(x, zero, two, one)",
        "g = float32[6] {...}\n y = LayerNormalization(x, g)", "y = ArgMax(x) {axis=2}",
        // A class token.
        "s = Shape(x) {end=1}\n t = Concat(s, one, one) {axis=0}\n c = float32[1,1,6] {...}\n"
        "e = Expand(c, t)\n y = Concat(e, x) {axis=1}",
        // ids[arange(n), 0]
        "s = Shape(ids) {end=1}\n n = Squeeze(s, zero)\n z = int64[] {0}\n o = int64[] {1}\n"
        "r = Range(z, n, o)\n u = Unsqueeze(r, one)\n t = Shape(u)\n c = Expand(zero, t)\n"
        "i = Concat(u, c) {axis=1}\n y = GatherND(ids, i)"));

TEST(RowIndependenceTest, NamesWhatMayMixRows) {
  const std::pair<const char*, const char*> cases[] = {
      {"y = Softmax(x) {axis=0}", "(Softmax) may mix rows"},
      {"m = ReduceMean(x, zero)\n y = Sub(x, m)", "(ReduceMean) may mix"},
      {"y, s, z = DynamicQuantizeLinear(x)", "(DynamicQuantizeLinear)"},
      {"z = int64[] {0}\n y = CumSum(x, z)", "(CumSum)"},
      {"y = Concat(x, x) {axis=0}", "(Concat)"},
      {"y = Gather(x, ids)", "(Gather)"},
      {"f = Flatten(x)\n t = Transpose(f)\n y = MatMul(f, t)", "(MatMul)"},
      {"s = int64[1] {-1}\n e = int64[1] {-9223372036854775807}\n y = Slice(x, s, e, zero, s)",
       "(Slice)"},
      {"t = Transpose(x) {perm=[1,0,2]}\n s = int64[3] {-1, 4, 6}\n y = Reshape(t, s)",
       "(Reshape)"},
      {"s = Shape(x) {end=1}\n f = Cast(s) {to=1}\n y = Div(x, f)", "(Cast)"},
      {"s = Shape(x) {end=1}\n y = Add(ids, s)", "(Add)"},
      {"s = Shape(x) {end=1}\n n = Squeeze(s, zero)\n z = int64[] {0}\n o = int64[] {1}\n"
       "r = Range(z, n, o)\n u = Unsqueeze(r, one)\n y = Add(ids, u)",
       "(Add)"},
      {"y = RandomUniformLike(x)", "(RandomUniformLike)"},
      {"y = Shape(x)", "output 'y' is not one for each row"},
      {"y = Flatten(x) {axis=2}", "output 'y' is not one for each row"},
  };
  for (const auto& [body, why] : cases) {
    for (const bool passes : {false, true}) {
      EXPECT_THAT(ProveRowsIndependent(ModelOf(body, passes).plan()), IsError(why)) << body;
    }
  }
}

TEST(RowIndependenceTest, ReadsTheInputs) {
  const auto prove = [](std::string_view inputs) {
    return ProveRowsIndependent(
        TestModel(absl::StrCat("graph(", inputs, ") {\n y = Add(a, b)\n return y\n}"))->plan());
  };
  EXPECT_THAT(prove("a: float32[1,4], b: float32[1,4]"), IsError("no input has a free first size"));
  EXPECT_THAT(prove("a: float32[n,n], b: float32[]"), IsError("as a later size"));
  EXPECT_THAT(prove("a: float32[n,4], b: float32[2,4]"), IsError("may mix"));
  EXPECT_OK(prove("a: float32[n,4], b: float32[m,4]"));
  EXPECT_THAT(prove("a: float32[n,4], b: float32[]")->inputs,
              testing::ElementsAre(0, std::nullopt));
}

}  // namespace

}  // namespace sluice::serving
