// Random graphs over tensors of any shape, empty and rank-0 ones included, must compute the same
// with and without the passes. differential_test.cc goes deeper into the fusions on one shape.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "graph_engine/testing/graphs.h"
#include "runtime/testing/random.h"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

// $y is the result, and $a and $b are earlier ones. The rest suit $a: $B is a shape that broadcasts
// with it, $L its last size, $C its second, $A an axis and $P a permutation. $N is a small size.
constexpr std::string_view kSteps[] = {
    "$y = Add($a, $b)",
    "$y = Mul($a, $b)",
    "$y = Max($a, $b)",
    "$yk = float32[$B] {...} $y = Add($a, $yk)",
    "$yk = float32[$B] {...} $y = Mul($yk, $a)",
    "$yk = float32[$B] {...} $y = PRelu($a, $yk)",
    "$yk = float32[] {4} $y = Div($a, $yk)",
    "$y = Relu($a)",
    "$y = Identity($a)",
    "$y = Dropout($a)",
    "$ys = Sigmoid($a) $y = Mul($a, $ys)",
    "$yh = Cast($a) {to=11} $yt = Tanh($yh) $y = CastLike($yt, $b)",
    "$yw = float32[$L,$N] {...} $y = MatMul($a, $yw)",
    "$yw = float32[$N,$L] {...} $yc = float32[$N] {...} $y = Gemm($a, $yw, $yc) {transB=1}",
    "$y = MatMul($a, $b)",
    "$yt = Transpose($b) {perm=[0,1,3,2]} $ym = MatMul($a, $yt) $yp = Softmax($ym) $y = "
    "MatMul($yp, $b)",
    "$yw = float32[$N,$C,3,3] {...} $yc = float32[$N] {...} $y = Conv($a, $yw, $yc) "
    "{pads=[1,1,1,1]}",
    "$yw = float32[$C,1,1,2] {...} $y = Conv($a, $yw) {group=$C, strides=[2,1]}",
    "$yw = float32[$N,$C,2] {...} $y = Conv($a, $yw) {pads=[1,0]}",
    "$y = MaxPool($a) {kernel_shape=[2,2], pads=[1,0,0,1]}",
    "$y = AveragePool($a) {kernel_shape=[1,3], pads=[0,1,0,1], strides=[2,2]}",
    "$y = GlobalAveragePool($a)",
    "$yk = float32[$C] {...} $yv = Exp($yk) $y = BatchNormalization($a, $yk, $yk, $yk, $yv)",
    "$yk = float32[$L] {...} $y = LayerNormalization($a, $yk) {epsilon=0.5}",
    "$yx = int64[1] {-1} $ye = float32[] {0.5} $ym = ReduceMean($a, $yx) $yd = Sub($a, $ym)"
    " $yq = Mul($yd, $yd) $yv = ReduceMean($yq, $yx) $yp = Add($yv, $ye) $yr = Sqrt($yp)"
    " $y = Div($yd, $yr)",
    "$y = Softmax($a) {axis=$A}",
    "$yx = int64[1] {$A} $y = ReduceSum($a, $yx) {keepdims=0}",
    "$yx = int64[2] {2, 3} $y = ReduceMean($a, $yx)",
    "$y = ReduceSum($a) {keepdims=0}",
    "$y = Transpose($a) {perm=[$P]}",
    "$y = Transpose($a)",
    "$y = Flatten($a) {axis=$A}",
    "$yx = int64[1] {$A} $y = Unsqueeze($a, $yx)",
    "$y = Squeeze($a)",
    "$ys = Shape($b) $y = Reshape($a, $ys)",
    "$ys = Shape($b) $y = Reshape($a, $ys) {allowzero=1}",
    "$ys = Shape($a) {end=1} $yr = int64[1] {-1} $yc = Concat($ys, $yr) {axis=0} $y = Reshape($a, "
    "$yc)",
    "$ys = Shape($b) $y = Expand($a, $ys)",
    "$y = Concat($a, $b) {axis=$A}",
    "$y, $yr = Split($a) {axis=$A}",
    "$yf = int64[1] {1} $yt = int64[1] {$N} $yx = int64[1] {$A} $y = Slice($a, $yf, $yt, $yx)",
    "$yf = int64[1] {0} $yt = Shape($b) {start=-1} $yx = int64[1] {$A} $y = Slice($a, $yf, $yt, "
    "$yx)",
    "$yi = int64[] {-1} $y = Gather($a, $yi) {axis=$A}",
    "$yp = int64[2] {1, $N} $yx = int64[1] {$A} $y = Pad($a, $yp, _, $yx)",
    "$yc = Greater($a, $b) $y = Where($yc, $a, $b)",
    "$ys = Size($a) $yk = int64[] {6} $yc = Less($ys, $yk) $y = If($yc, $a) {"
    "then_branch=graph(x: float32[...]) { t = Neg(x) return t },"
    "else_branch=graph(x: float32[...]) { e = Transpose(x) return e }}",
};

constexpr int64_t kSizes[] = {0, 1, 1, 1, 2, 3, 3, 5, 7, 17};
// The size of the free dimension while a graph is grown.
constexpr int64_t kFreeSize = 3;

absl::StatusOr<std::vector<Tensor>> RunGraph(const std::string& text, int64_t free_size,
                                             bool optimise) {
  ModelOptions options;
  if (!optimise) options.disabled_passes = {"all"};
  SLUICE_ASSIGN_OR_RETURN(const Model model, TestModel(text, options));
  return RunOnce(model, RandomInputs(model, free_size));
}

// Adds steps at random, and keeps those that run.
class Grower {
 public:
  explicit Grower(Random& random) : random_(random) {}

  std::string Grow() {
    const std::string first = InputDims();
    text_ = absl::StrCat("graph(v0: float32[", first, "], v1: float32[", InputDims(), "]) {");
    const std::vector<Tensor> inputs = RunGraph(text_ + "return v0, v1}", kFreeSize, false).value();
    for (const Tensor& input : inputs) shapes_.push_back(input.shape());
    for (int attempt = 0; attempt < 14; ++attempt) {
      const std::string longer = absl::StrCat(text_, "\n", Step());
      const auto results =
          RunGraph(absl::StrCat(longer, " return v", shapes_.size(), "}"), kFreeSize, false);
      if (!results.ok() || results->front().size() > 5000) continue;
      text_ = longer;
      shapes_.push_back(results->front().shape());
    }
    return absl::StrCat(text_, "\nreturn v", shapes_.size() - 1, ", v", Earlier(), "}");
  }

 private:
  int64_t Size() { return kSizes[random_.Integer(0, std::size(kSizes) - 1)]; }

  std::string InputDims() {
    std::vector<std::string> dims(std::min<int64_t>(random_.Integer(0, 5), 4));
    for (std::string& dim : dims) dim = random_.Integer(0, 3) == 0 ? "n" : absl::StrCat(Size());
    return absl::StrJoin(dims, ",");
  }

  int64_t Earlier() {
    const int64_t last = std::ssize(shapes_) - 1;
    return random_.Integer(0, 2) > 0 ? last : random_.Integer(0, last);
  }

  std::string Step() {
    const int64_t a = Earlier();
    const Shape& shape = shapes_[a];
    const int64_t rank = std::ssize(shape);
    Shape broadcast(shape.begin() + random_.Integer(0, rank), shape.end());
    for (int64_t& dim : broadcast) dim = random_.Integer(0, 2) == 0 ? 1 : dim == 1 ? Size() : dim;
    if (random_.Integer(0, 7) == 0) broadcast.insert(broadcast.begin(), 1);
    Shape perm(rank);
    std::iota(perm.begin(), perm.end(), 0);
    for (int64_t i = 0; i < rank; ++i) std::swap(perm[i], perm[random_.Integer(0, i)]);
    const std::vector<std::pair<std::string, std::string>> words = {
        {"$y", absl::StrCat("v", shapes_.size())},
        {"$a", absl::StrCat("v", a)},
        {"$b", absl::StrCat("v", Earlier())},
        {"$B", absl::StrJoin(broadcast, ",")},
        {"$L", absl::StrCat(rank > 0 ? shape.back() : 1)},
        {"$C", absl::StrCat(rank > 1 ? shape[1] : 1)},
        {"$A", absl::StrCat(random_.Integer(-rank, rank))},
        {"$P", absl::StrJoin(perm, ",")},
        {"$N", absl::StrCat(Size())},
    };
    return absl::StrReplaceAll(kSteps[random_.Integer(0, std::size(kSteps) - 1)], words);
  }

  Random& random_;
  std::string text_;
  std::vector<Shape> shapes_;  // Of v0, v1, ...
};

void ExpectClose(const Tensor& actual, const Tensor& expected) {
  ASSERT_EQ(actual.TypeString(), expected.TypeString());
  float largest = 1;
  for (float e : expected.values<float>())
    largest = std::isfinite(e) ? std::max(largest, std::abs(e)) : largest;
  EXPECT_THAT(actual.values<float>(),
              testing::Pointwise(testing::NanSensitiveFloatNear(1e-4F * largest),
                                 expected.values<float>()));
}

TEST(RandomShapesTest, ThePassesKeepEveryResult) {
  Random random;
  int empty = 0;
  int scalars = 0;
  for (int trial = 0; trial < 1500 && !HasFailure(); ++trial) {
    const std::string text = Grower(random).Grow();
    for (const int64_t free_size : {kFreeSize, int64_t{0}, int64_t{1}}) {
      SCOPED_TRACE(absl::StrCat("n = ", free_size, " in ", text));
      const auto expected = RunGraph(text, free_size, false);
      if (!expected.ok() && free_size != kFreeSize) continue;
      ASSERT_OK(expected);
      ASSERT_OK_AND_ASSIGN(const std::vector<Tensor> actual, RunGraph(text, free_size, true));
      for (size_t i = 0; i < actual.size(); ++i) ExpectClose(actual[i], (*expected)[i]);
      empty += actual[0].size() == 0;
      scalars += actual[0].rank() == 0;
    }
  }
  EXPECT_GT(empty, 100);
  EXPECT_GT(scalars, 100);
}

}  // namespace
}  // namespace sluice
