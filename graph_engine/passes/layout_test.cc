// The passes that choose how products and images are laid out.
#include "graph_engine/passes/testing.h"

namespace sluice {
namespace {

TEST(UseLinearTest, TakesProductsWithAConstantMatrix) {
  EXPECT_EQ(After({UseLinear}, R"(graph(x: float32[n,4]) {
    w = float32[4,4] {...}
    b = float32[1,4] {...}
    a = MatMul(x, w)
    y = Gemm(a, w, b) {transB=1}
    return y })"),
            "sluice.Linear sluice.Linear");
}

TEST(UseLinearTest, DeclinesFactorsAndABiasThatVariesByRow) {
  EXPECT_EQ(After({UseLinear}, R"(graph(x: float32[4,4]) {
    w = float32[4,4] {...}
    column = float32[4,1] {...}
    a = Gemm(x, w) {alpha=2.0}
    b = Gemm(x, w, column)
    c = MatMul(w, x)
    return a, b, c })"),
            "Gemm Gemm MatMul");
}

TEST(UseChannelsLastTest, AResidualBlockIsTransposedOnce) {
  EXPECT_EQ(AfterAll(R"(graph(x: float32[n,3,9,9]) {
    w1 = float32[8,3,3,3] {...}
    w2 = float32[8,1,3,3] {...}
    axes = int64[2] {2, 3}
    a = Conv(x, w1) {pads=[1,1,1,1]}
    b = MaxPool(a) {kernel_shape=[2,2], strides=[2,2], ceil_mode=1}
    c = Conv(b, w2) {group=8, auto_pad="SAME_UPPER"}
    d = Add(c, b)
    e = Relu(d)
    y = ReduceMean(e, axes) {keepdims=0}
    return y })"),
            "Transpose sluice.Conv sluice.MaxPool sluice.Conv sluice.GlobalAveragePool Flatten");
}

TEST(UseChannelsLastTest, TakesSequences) {
  EXPECT_EQ(AfterAll(R"(graph(x: float32[n,3,19]) {
    w = float32[4,3,5] {...}
    scale = float32[4,1] {...}
    axes = int64[1] {-1}
    a = Conv(x, w) {pads=[1,2], strides=[2]}
    b = Mul(a, scale)
    c = MaxPool(b) {kernel_shape=[2]}
    d = Concat(c, b) {axis=2}
    y = ReduceMean(d, axes)
    return y })"),
            "Transpose sluice.Conv sluice.MaxPool Concat sluice.GlobalAveragePool Transpose");
}

TEST(UseChannelsLastTest, GoesThroughPaddingAndGates) {
  EXPECT_EQ(AfterAll(R"(graph(x: float32[n,2,5,4], gates: float32[n,2,1,1]) {
    pads = int64[8] {0, 0, 1, 0, 0, 0, 2, 1}
    a = MaxPool(x) {kernel_shape=[2,2]}
    b = Mul(a, gates)
    c = Pad(b, pads) {mode="reflect"}
    y = AveragePool(c) {kernel_shape=[2,2]}
    return y })"),
            "Transpose sluice.MaxPool Transpose Mul Pad sluice.AveragePool Transpose");
}

TEST(UseChannelsLastTest, ReductionsFollowTheLayout) {
  EXPECT_EQ(AfterAll(R"(graph(x: float32[n,9,5,4]) {
    channels = int64[1] {1}
    pixels = int64[2] {-1, 2}
    a = MaxPool(x) {kernel_shape=[2,2]}
    mean = ReduceMean(a, channels)
    b = Sub(a, mean)
    y = ReduceL2(b, pixels) {keepdims=0}
    return y })"),
            "Transpose sluice.MaxPool ReduceMean Sub ReduceL2");
}

TEST(UseChannelsLastTest, TakesFusedConvolutions) {
  EXPECT_EQ(AfterAll(R"(graph(x: float32[n,3,5,4]) {
    w = float32[3,3,3,3] {...}
    b = float32[3] {...}
    a = "com.microsoft::FusedConv"(x, w, b) {pads=[1,1,1,1], activation="Relu"}
    y = "com.microsoft::FusedConv"(a, w, _, a)
        {pads=[1,1,1,1], activation="Clip", activation_params=[-0.5, 2.0]}
    return y })"),
            "Transpose sluice.Conv sluice.Conv Transpose");
}

TEST(UseChannelsLastTest, DeclinesEmptyWeights) {
  EXPECT_EQ(After({UseChannelsLast}, R"(graph(x: float32[1,0,3,3]) {
    w = float32[2,0,3,3] {}
    b = float32[2] {1, 2}
    y = Conv(x, w, b)
    z = "com.microsoft::FusedConv"(x, w, b)
    return y, z })"),
            "Conv com.microsoft::FusedConv");
}

TEST(UseChannelsLastTest, ConstantsAndAxesFollowTheLayout) {
  EXPECT_EQ(AfterAll(R"(graph(x: float32[n,2,5,4]) {
    by_column = float32[4] {...}
    by_channel = float32[2,1,1] {...}
    a = AveragePool(x) {kernel_shape=[3,3], pads=[1,1,1,1]}
    b = Sub(a, by_column)
    c = PRelu(b, by_channel)
    y = Concat(c, a) {axis=-3}
    return y })"),
            "Transpose sluice.AveragePool Sub PRelu Concat Transpose");
}

TEST(UseChannelsLastTest, DeclinesOtherRanksAndWeightsThatVary) {
  EXPECT_EQ(After({UseChannelsLast}, R"(graph(a: float32[1,2,5,1,1], b: float32[1,2,3,3]) {
    w = float32[3,2,2,1,1] {...}
    y = Conv(a, w)
    z = Conv(b, b)
    return y, z })"),
            "Conv Conv");
}

TEST(ExpandBatchNormTest, FoldsIntoTheConvolutionBefore) {
  EXPECT_EQ(AfterAll(R"(graph(x: float32[n,3,4,4]) {
    w = float32[2,3,3,3] {...}
    b = float32[2] {...}
    scale = float32[2] {...}
    mean = float32[2] {...}
    variance = float32[2] {0.5, 2}
    a = Conv(x, w, b)
    y = BatchNormalization(a, scale, b, mean, variance)
    return y })"),
            "Transpose sluice.Conv Transpose");
}

}  // namespace
}  // namespace sluice
