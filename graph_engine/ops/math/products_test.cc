#include <string>
#include <utility>
#include <vector>

#include "graph_engine/testing/graphs.h"
#include "graph_engine/testing/operators.h"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

using testing::HasSubstr;

TEST(MatMulTest, IntegersAreExactAndBatchesBroadcast) {
  EXPECT_EQ(Print("a = int64[2] {9007199254740993, 1} b = int64[2] {1, 2} y = MatMul(a, b)"),
            "int64[] {9007199254740995}");
  EXPECT_EQ(Print("a = int32[1,2] {1, 2} b = int32[2,2,2] {1, 2, 3, 4, 5, 6, 7, 8}"
                  "y = MatMul(a, b)"),
            "int32[2,1,2] {7, 10, 19, 22}");
  EXPECT_EQ(Print("a = float64[2,0] {} b = float64[0,1] {} y = MatMul(a, b)"),
            "float64[2,1] {0, 0}");
}

TEST(GemmTest, TransposesAndScalesOtherTypesThanFloat32) {
  for (const std::string type : {"float64", "uint32"}) {
    EXPECT_EQ(Print(absl::StrCat("a = ", type, "[2,3] {1, 2, 3, 4, 5, 6} b = ", type,
                                 "[2,2] {1, 2, 0, 1} c = ", type, "[2] {1, 2}",
                                 "y = Gemm(a, b, c) {transA=1, transB=1, alpha=2.0, beta=3.0}")),
              type + "[3,2] {21, 14, 27, 16, 33, 18}");
  }
}

std::string Einsum(std::string_view inputs, std::string_view equation) {
  return absl::StrCat("y = Einsum(", inputs, ") {equation=\"", equation, "\"}");
}

TEST(EinsumTest, ComputesEachKindOfEquation) {
  const std::string_view cases[][3] = {
      {"m", "ii", "[] {5}"},
      {"m", "ii->i", "[2] {1, 4}"},
      {"m", "aB", "[2,2] {1, 3, 2, 4}"},
      {"m", "...i->i", "[2] {4, 6}"},
      {"v, v", "i,j", "[2,2] {1, 10, 10, 100}"},
      {"m, v", "ij, k -> j", "[2] {44, 66}"},
      {"m, m", "ij,kj->ki", "[2,2] {5, 11, 11, 25}"},
      {"m, m", "ij,jk->ki", "[2,2] {7, 15, 10, 22}"},
      {"v, m, v", "i,ij,j", "[] {451}"},
      {"v, v, m", "i,j,ij->j", "[2] {31, 420}"},
      {"m, v", "...i,...i", "[2] {21, 43}"},
      {"m, row", "ij,ij->i", "[2] {8, 18}"},
      {"row, m", "ij,ij->j", "[2] {8, 18}"},
      {"none, v", "ij,j->j", "[2] {0, 0}"},
  };
  for (const std::string type : {"float32", "int32"}) {
    const std::string constants =
        absl::StrCat("m = ", type, "[2,2] {1, 2, 3, 4} v = ", type, "[2] {1, 10} row = ", type,
                     "[1,2] {2, 3} none = ", type, "[0,2] {}");
    for (const auto& [inputs, equation, expected] : cases) {
      EXPECT_EQ(Print(constants + Einsum(inputs, equation)), absl::StrCat(type, expected))
          << equation;
    }
  }
}

TEST(EinsumTest, MatchesMatMulOnAnyNumberOfThreads) {
  ASSERT_OK_AND_ASSIGN(const Model model, TestModel(R"(
    graph(q: float32[n,37,4,24], k: float32[n,45,4,24]) {
      y = Einsum(q, k) {equation="bqhd,bkhd->bhqk"}
      rows = Transpose(q) {perm=[0,2,1,3]}
      columns = Transpose(k) {perm=[0,2,3,1]}
      expected = MatMul(rows, columns)
      return y, expected })"));
  for (const int threads : {1, 3}) {
    ASSERT_OK_AND_ASSIGN(const std::vector<Tensor> y, RunOnce(model, RandomInputs(model), threads));
    EXPECT_TRUE(Identical(y[0], y[1])) << threads;
  }
}

TEST(EinsumTest, KeepsSizesFreeAndRefusesWhatDoesNotFit) {
  const std::string_view inputs = "a: float32[n,s,3], b: float32[3,4]";
  EXPECT_EQ(Infer(inputs, Einsum("a, b", "...i,ij")), "float32[n,s,4]");
  const std::string_view cases[][3] = {
      {"a, b", "abc", "expected the equation's 1 inputs"},
      {"a", "ab", "expected 2 dimensions, found float32[n,s,3]"},
      {"b", "ii", "input 0: axis 1: expected size 3, found float32[3,4]"},
      {"b, b", "ij,jk", "input 1: axis 0: expected size 4"},
      {"b", "ij->ii", "distinct letters of the inputs, found 'ii'"},
      {"b", "ij->k", "distinct letters of the inputs, found 'k'"},
      {"b", "i..j", "expected letters and at most one '...', found 'i..j'"},
  };
  for (const auto& [operands, equation, message] : cases) {
    EXPECT_THAT(Infer(inputs, Einsum(operands, equation)), HasSubstr(message));
  }
}

TEST(DetTest, PivotsAndHandlesSingularAndEmptyMatrices) {
  EXPECT_EQ(Print("x = float64[2,2,2] {0, 2, 3, 1, 1, 2, 2, 4} y = Det(x)"), "float64[2] {-6, 0}");
  EXPECT_EQ(Print("x = float32[0,0] {} y = Det(x)"), "float32[] {1}");
  ASSERT_OK_AND_ASSIGN(
      const Tensor y,
      Compute("x = float64[3,3] {1e200, 0, 0, 0, 1e200, 0, 0, 0, 1e-200} y = Det(x)"));
  EXPECT_DOUBLE_EQ(y.At<double>(0), 1e200);
  EXPECT_THAT(Infer("x: float32[2,3]", "y = Det(x)"), HasSubstr("expected square matrices"));
}

}  // namespace
}  // namespace sluice
