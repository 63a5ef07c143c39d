// The passes that only remove work: dead nodes, constants, duplicates and shapes.
#include "graph_engine/passes/testing.h"

namespace sluice {
namespace {

TEST(RemoveDeadNodesTest, RemovesAWholeUnusedChain) {
  EXPECT_EQ(After({RemoveDeadNodes}, R"(graph(x: float32[n]) {
    a = Neg(x)
    b = Abs(a)
    y = Relu(x)
    c = Add(b, y)
    return y })"),
            "Relu");
}

TEST(RemoveDeadNodesTest, KeepsANodeWithOneOutputInUse) {
  EXPECT_EQ(After({RemoveDeadNodes}, "graph(x: float32[4]) { a, b = Split(x) return b }"), "Split");
}

TEST(FoldConstantsTest, FoldsChainsAndSeveralOutputs) {
  EXPECT_EQ(After({FoldConstants}, R"(graph(x: float32[2]) {
    c = float32[4] {...}
    d = Exp(c)
    a, b = Split(d)
    e = Mul(a, x)
    y = Add(e, b)
    return y, d })"),
            "Mul Add");
}

TEST(FoldConstantsTest, FoldsTheFixedPartOfAShapeOnly) {
  EXPECT_EQ(After({FoldConstants}, R"(graph(x: float32[n,7]) {
    zero = int64[] {0}
    one = int64[] {1}
    shape = Shape(x)
    rows = Gather(shape, zero)
    columns = Gather(shape, one)
    return rows, columns })"),
            "Shape Gather");
}

TEST(FoldConstantsTest, LeavesALargeResultToTheRun) {
  EXPECT_EQ(After({FoldConstants}, R"(graph() {
    c = float32[] {2}
    shape = int64[2] {300, 300}
    y = Expand(c, shape)
    return y })"),
            "Expand");
}

TEST(MergeDuplicatesTest, MergesChainsWithEqualConstants) {
  EXPECT_EQ(After({MergeDuplicates}, R"(graph(x: float32[n]) {
    two = float32[] {2}
    also_two = float32[] {2}
    a = Mul(x, two)
    b = Mul(x, also_two)
    c = Exp(a)
    d = Exp(b)
    return c, d })"),
            "Mul Exp");
}

TEST(MergeDuplicatesTest, KeepsNodesThatDifferInAnAttributeOrAnOrder) {
  EXPECT_EQ(After({MergeDuplicates}, R"(graph(x: float32[n], y: float32[n]) {
    a = LeakyRelu(x) {alpha=0.1}
    b = LeakyRelu(x) {alpha=0.10000001}
    c = Sub(x, y)
    d = Sub(y, x)
    return a, b, c, d })"),
            "LeakyRelu LeakyRelu Sub Sub");
}

TEST(SimplifyShapesTest, RemovesWhatDoesNothing) {
  EXPECT_EQ(After({SimplifyShapes}, R"(graph(x: float32[n,2]) {
    same = int64[2] {0, 2}
    a = Identity(x)
    b = Cast(a) {to=1}
    c = Dropout(b)
    d = Reshape(c, same)
    e = Transpose(d)
    f = Transpose(e)
    return f })"),
            "");
}

TEST(SimplifyShapesTest, RemovesAnExpandToTheSameShape) {
  EXPECT_EQ(After({SimplifyShapes}, R"(graph(x: float32[n,2]) {
    rows = Shape(x) {end=1}
    one = int64[1] {1}
    shape = Concat(rows, one) {axis=0}
    y = Expand(x, shape)
    return y })"),
            "");
}

TEST(SimplifyShapesTest, ComposesTransposesInTheRightOrder) {
  EXPECT_EQ(After({SimplifyShapes}, R"(graph(x: float32[2,3,4]) {
    a = Transpose(x) {perm=[1,0,2]}
    b = Transpose(a) {perm=[0,2,1]}
    return b })"),
            "Transpose");
}

TEST(SimplifyShapesTest, ReplacesAComputedShape) {
  EXPECT_EQ(After({SimplifyShapes}, R"(graph(x: float32[n,k,6]) {
    heads = int64[2] {2, 3}
    front = Shape(x) {end=2}
    shape = Concat(front, heads) {axis=0}
    y = Reshape(x, shape)
    return y })"),
            "Reshape");
}

TEST(SimplifyShapesTest, KeepsAShapeThatSwapsFreeSizes) {
  EXPECT_EQ(After({SimplifyShapes}, R"(graph(x: float32[n,k]) {
    order = int64[2] {1, 0}
    old = Shape(x)
    shape = Gather(old, order)
    y = Reshape(x, shape)
    return y })"),
            "Shape Gather Reshape");
}

}  // namespace
}  // namespace sluice
