// The work that operators state, against counts made by hand.
#include "graph_engine/ops/work/work.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "graph_engine/executor/observer.h"
#include "graph_engine/runner.h"
#include "graph_engine/testing/graphs.h"
#include "graph_engine/testing/operators.h"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

// "KERNEL OPERATIONS", with the arithmetic unless it is float32, and the bytes if they are stated.
struct LastWork : StepObserver {
  void BeforeStep(const Step& /*step*/, Tensors /*inputs*/) override {}

  void AfterStep(const Step& step, Tensors inputs, Tensors outputs) override {
    if (step.op_name == "Transpose" && !text.empty()) return;  // It only restores a layout.
    constexpr const char* kArithmetic[] = {"", " float64", " int16", " int8"};
    const Work work = step.op->WorkOf(inputs, outputs, step.packed);
    text = absl::StrCat(work.kernel, " ", work.operations,
                        kArithmetic[static_cast<int>(work.arithmetic)]);
    if (work.bytes) absl::StrAppend(&text, ", ", *work.bytes, " bytes");
  }

  std::string text;
};

struct Case {
  std::string_view inputs, body, work;
};

void ExpectWork(std::initializer_list<Case> cases) {
  for (const auto& [inputs, body, work] : cases) {
    SCOPED_TRACE(body);
    ASSERT_OK_AND_ASSIGN(const Model model, TestModel(GraphText(inputs, body)));
    Runner runner(model, ThreadPool::Serial());
    LastWork last;
    runner.Observe(&last);
    ASSERT_OK(runner.Run(RandomInputs(model)).status());
    EXPECT_EQ(last.text, work);
  }
}

TEST(WorkTest, Convolutions) {
  // 2 * 4*3*3 results * 2*3*3 terms, or 1*3*3 in each of 2*3*3 results.
  ExpectWork({
      {"x: float32[1,2,5,5]", "w = float32[4,2,3,3] {...} c = Conv(x, w) y = Relu(c)",
       "conv_gemm 1296"},
      {"x: float32[1,2,5,5]", "w = float32[2,1,3,3] {...} y = Conv(x, w) {group=2}",
       "depthwise_conv 324"},
      {"x: float32[1,2,5,5]", "w = float32[4,1,3,3] {...} y = Conv(x, w) {group=2}",
       "conv_gemm 648"},
      {"x: float32[1,2,5,5], w: float32[4,2,3,3]", "y = Conv(x, w)", "patch_gemm 1296"},
      {"x: float64[1,2,5,5], w: float64[4,2,3,3]", "y = Conv(x, w)", "plain 1296 float64"},
      {"x: uint8[1,2,5,5], w: int8[4,2,3,3]", "y = ConvInteger(x, w)", "integer_gemm 1296 int8"},
      {"x: float32[1,4,3,3], w: float32[4,2,3,3]", "y = ConvTranspose(x, w)", "patch_gemm 1296"},
      {"x: float32[1,2,5,1,1]", "w = float32[4,2,3,1,1] {...} y = Conv(x, w)", "planar_conv 144"},
      {"x: float32[0,2,5], w: float32[4,2,3]", "y = Conv(x, w)", "patch_gemm 0"},
  });
}

TEST(WorkTest, Products) {
  // 2 * 3 rows * 5 columns * 4 terms.
  ExpectWork({
      {"a: float32[3,4]", "b = float32[4,5] {...} y = MatMul(a, b)", "gemm 120"},
      {"a: float32[2,3,4], b: float32[4,5]", "y = MatMul(a, b)", "gemm_repacking 240"},
      {"a: float64[4,3], b: float64[5,4]", "y = Gemm(a, b) {transA=1, transB=1}",
       "plain 120 float64"},
      {"a: float32[4,3]",
       R"(b = float32[4,5] {...} y = "com.microsoft::FusedMatMul"(a, b) {transA=1})", "gemm 120"},
      {"a: uint8[3,4], b: int8[4,5]", "y = MatMulInteger(a, b)", "integer_gemm 120 int8"},
      // After 24 additions, which sum out l.
      {"a: float32[3,4,2], b: float32[5,4]", R"(y = Einsum(a, b) {equation="ikl,jk->ij"})",
       "gemm_repacking 144"},
      {"a: float32[3,16], b: uint8[5,1,8], s: float32[5]",
       R"(y = "com.microsoft::MatMulNBits"(a, b, s) {K=16, N=5, block_size=16})",
       "gemm_dequantizing 480"},
      {"x: float32[3,2]", R"(y = "ai.onnx.ml::LinearRegressor"(x) {coefficients=[1.0, 2.0]})",
       "gemm 12, 44 bytes"},
  });
}

TEST(WorkTest, Attention) {
  // 2 * 2 heads * 3 queries * 5 keys * (4 + 6).
  ExpectWork({
      {"q: float32[1,3,2,4], k: float32[1,5,2,4], v: float32[1,5,2,6]",
       "y = sluice.Attention(q, k, v)", "attention 600"},
      {"q: float32[1,2,3,4], k: float32[1,1,5,4], v: float32[1,1,5,6]", "y = Attention(q, k, v)",
       "grouped_attention 600"},
      // 2 * 3*5*24 for the projection, and 2 * 2*3*3 * (4 + 4).
      {"x: float32[1,3,5], w: float32[5,24]",
       R"(y = "com.microsoft::Attention"(x, w) {num_heads=2})", "grouped_attention 1008"},
      // 6 pairs turn. Of each table, 3 rows of 8 bytes are read.
      {"x: float32[1,1,3,4], t: float32[100,2], p: int64[1,3]", "y = RotaryEmbedding(x, t, t, p)",
       "plain 36, 168 bytes"},
  });
}

TEST(WorkTest, RecurrentLayers) {
  // 2 * 5 steps * 3 rows * 8 gates * (4 + 2).
  ExpectWork({
      {"x: float32[5,3,4]", "w = float32[1,8,4] {...} r = float32[1,8,2] {...} y = LSTM(x, w, r)",
       "gemm 1440"},
      {"x: float32[5,3,4], w: float32[2,6,4], r: float32[2,6,2]",
       R"(y = GRU(x, w, r) {direction="bidirectional"})", "gemm_repacking 2160"},
      {"x: float32[5,3,4], w: int8[1,4,8], r: int8[1,2,8], s: float32[1], z: int8[1]",
       R"(y = "com.microsoft::DynamicQuantizeLSTM"(x, w, r, _, _, _, _, _, s, z, s, z))",
       "integer_gemm 1440 int8"},
  });
}

TEST(WorkTest, ElementsRowsAndWindows) {
  constexpr std::string_view kImage = "x: float32[1,2,3,4], g: float32[4], s: float32[]";
  ExpectWork({
      {kImage, "y = Add(x, g)", "vector 24"},
      {kImage, "y = Max(x, g, s)", "plain 48"},
      {"x: float64[5]", "y = Add(x, x)", "plain 5 float64"},
      {kImage, "y = Tanh(x)", "vector 24"},
      {kImage, "y = Sin(x)", "plain 24"},
      {kImage, "y = ReduceSum(x)", "plain 24"},
      {kImage, "y = Softmax(x)", "vector 120"},
      {kImage, "y = LayerNormalization(x, g)", "vector 168"},
      {kImage, "y = RMSNormalization(x, g)", "vector 96"},
      {kImage, "y = MaxPool(x) {kernel_shape=[2,2]}", "channelwise_pool 48"},
      {kImage, "y = LpPool(x) {kernel_shape=[2,2]}", "plain 48"},
      {kImage, "y = GlobalAveragePool(x)", "plain 24"},
      {kImage, "y = QuantizeLinear(x, s)", "vector 48"},
      {kImage, "y = QuantizeLinear(x, s) {output_dtype=5}", "plain 48"},
      {kImage, R"(k = int64[4] {1, 2, 6, 8} y = Resize(x, _, _, k) {mode="linear"})", "plain 768"},
      {"x: float32[3,8,1]", "y = DFT(x)", "fft 360 float64"},
  });
}

TEST(WorkTest, MovesCountOnlyWhatTheyRead) {
  constexpr std::string_view kTable = "t: float32[100,4], i: int64[3]";
  ExpectWork({
      {kTable, "y = Transpose(t)", "copy 0"},
      {kTable, "y = Gather(t, i)", "copy 0, 120 bytes"},
      {"t: float32[2], i: int32[9]", "y = Gather(t, i)", "copy 0, 80 bytes"},
      {kTable, "a = int64[1] {1} b = int64[1] {3} y = Slice(t, a, b)", "copy 0, 80 bytes"},
      {kTable, "e = Exp(t) y = Flatten(e) {axis=0}", "view 0, 0 bytes"},
      {kTable, "y = Identity(t)", "copy 0"},
      {kTable, "n = NonZero(i) y = Shape(n)", "copy 0, 16 bytes"},
      // 3 rows of 16 bytes and a scale, the indices, and 96 floats.
      {"t: uint8[100,16], s: float32[100,1], i: int64[3]",
       R"(y = "com.microsoft::GatherBlockQuantized"(t, i, s) {block_size=32})",
       "plain 192, 468 bytes"},
  });
}

TEST(WorkTest, ACountDoesNotOverflow) {
  EXPECT_EQ(Computing("plain", DType::kFloat32, {INT64_MAX, INT64_MAX}).operations,
            int64_t{1} << 60);
  EXPECT_EQ(Computing("plain", DType::kFloat32, {INT64_MAX, INT64_MAX, 0}).operations, 0);
}

}  // namespace
}  // namespace sluice
