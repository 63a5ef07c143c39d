#include <string>

#include "graph_engine/ops/microsoft/testing.h"

namespace sluice {
namespace {

TEST(GeluTest, EachFormMatchesItsDefinition) {
  const std::string_view cases[][2] = {
      {"y = ms.Gelu(x)", "y = Gelu(x)"},
      {"y = ms.BiasGelu(x, b)", "s = Add(x, b) y = Gelu(s)"},
      {"y = ms.FastGelu(x, b)", "s = Add(x, b) y = Gelu(s) {approximate=\"tanh\"}"},
      {"y = ms.QuickGelu(x)", "a = float32[] {1.702} m = Mul(x, a) s = Sigmoid(m) y = Mul(x, s)"},
  };
  for (const auto& [fused, plain] : cases) {
    ExpectSame("x: float32[20,2100]", "b = float32[2100] {...}", fused, plain);
  }
}

TEST(LayerNormTest, EachFormMatchesItsDefinition) {
  const std::string_view setup =
      "g = float32[19] {...} beta = float32[19] {...} b = float32[19] {...} s = Sum(x, skip, b) "
      "squares = Mul(s, s) axes = int64[1] {2} mean = ReduceMean(squares, axes) "
      "e = float32[] {0.25} padded = Add(mean, e) root = Sqrt(padded) unit = Div(s, root)";
  const std::string_view cases[][2] = {
      {"y = ms.SkipLayerNormalization(x, skip, g, beta, b) {epsilon=0.25}",
       "y = LayerNormalization(s, g, beta) {epsilon=0.25}"},
      {"o, y = ms.SkipLayerNormalization(x, skip, g, _, b)", "y = ReduceMean(s, axes)"},
      {"o, m, d, y = ms.SkipLayerNormalization(x, skip, g, _, b)", "y = Identity(s)"},
      {"y = ms.SkipSimplifiedLayerNormalization(x, skip, g, b) {epsilon=0.25}", "y = Mul(unit, g)"},
      {"y = SimplifiedLayerNormalization(s, g) {epsilon=0.25}", "y = Mul(unit, g)"},
      {"o, y = SimplifiedLayerNormalization(s, g) {epsilon=0.25}", "y = Reciprocal(root)"},
  };
  for (const auto& [fused, plain] : cases) {
    ExpectSame("x: float32[2,5,19], skip: float32[2,5,19]", setup, fused, plain);
    ExpectSame("x: float32[2,5,19], skip: float32[5,19]", setup, fused, plain);
  }
}

TEST(EmbeddingTest, SumsThreeTablesAndCountsTheMask) {
  const std::string_view inputs = "ids: int32[n,3], segments: int32[n,3], mask: int32[n,3]";
  const std::string setup =
      "w = float32[2,9] {...} p = float32[4,9] {...} s = float32[2,9] {...} g = float32[9] {...} "
      "b = float32[9] {...} at = int32[1,3] {3, 0, 2} first = int32[3] {0, 1, 2} "
      "words = Gather(w, ids) kinds = Gather(s, segments)";
  ExpectSame(inputs, setup, "y = ms.EmbedLayerNormalization(ids, segments, w, p, s, g, b)",
             "places = Gather(p, first) sum = Sum(words, places, kinds) "
             "y = LayerNormalization(sum, g, b) {epsilon=1e-12}");
  const std::string node = " = ms.EmbedLayerNormalization(ids, _, w, p, _, g, b, mask, at)";
  ExpectSame(inputs, setup, "o, m, y" + node, "places = Gather(p, at) y = Add(words, places)");
  ExpectSame(inputs, setup, "o, y" + node,
             "axes = int64[1] {1} y = ReduceSum(mask, axes) {keepdims=0}");
}

TEST(FusedMatMulTest, MatchesTransposesAndAProduct) {
  ExpectSame("a: float32[2,1,7,5], b: float32[3,6,7]", "",
             "y = ms.FusedMatMul(a, b) {transA=1, transB=1, alpha=0.5}",
             "c = Transpose(a) {perm=[0,1,3,2]} d = Transpose(b) {perm=[0,2,1]} p = MatMul(c, d) "
             "half = float32[] {0.5} y = Mul(p, half)");
  ExpectSame(
      "a: float32[5,2,3,7], b: float32[6,2,3,7]", "",
      "y = ms.FusedMatMul(a, b) {transBatchA=1, transBatchB=1, transB=1}",
      "c = Transpose(a) {perm=[1,2,0,3]} d = Transpose(b) {perm=[1,2,3,0]} y = MatMul(c, d)");
  for (const char* inputs : {"a: float32[7]", "a: float32[4,1,7]"}) {
    for (const char* b : {"b = float32[7,20] {...}", "b = float32[7] {...}"}) {
      ExpectSame(inputs, b, "y = ms.FusedMatMul(a, b)", "y = MatMul(a, b)");
    }
  }
}

TEST(FusedGemmTest, MatchesGemmAndAnActivation) {
  ExpectSame("a: float32[4,7]", "b = float32[5,7] {...} c = float32[5] {...}",
             "y = ms.FusedGemm(a, b, c) {transB=1, alpha=2.0, beta=0.5, activation=\"Tanh\"}",
             "p = Gemm(a, b, c) {transB=1, alpha=2.0, beta=0.5} y = Tanh(p)");
}

TEST(FusedGemmTest, PassesAttributesToItsActivation) {
  ExpectSame("a: float32[4,7], b: float32[7,5]", "",
             R"(y = ms.FusedGemm(a, b) {activation="Selu", activation_gamma=3.0})",
             "p = Gemm(a, b) y = Selu(p) {gamma=3.0}");
}

TEST(FusedConvTest, AddsItsResidualBeforeItsActivation) {
  const std::string_view cases[][2] = {
      {R"({activation="Relu"})", "y = Relu(s)"},
      {R"({activation="LeakyRelu", activation_params=[0.25]})", "y = LeakyRelu(s) {alpha=0.25}"},
      {R"({activation="HardSigmoid", activation_params=[0.5, 0.25]})",
       "y = HardSigmoid(s) {alpha=0.5, beta=0.25}"},
      {"", "y = Identity(s)"},
  };
  for (const auto& [attributes, plain] : cases) {
    ExpectSame("x: float32[2,3,9], z: float32[2,4,8]",
               "w = float32[4,3,2] {...} b = float32[4] {...} p = Conv(x, w, b) s = Add(p, z)",
               absl::StrCat("y = ms.FusedConv(x, w, b, z) ", attributes), plain);
  }
}

TEST(CDistTest, MeasuresEachPairOfRows) {
  const std::string_view rows = "a = float64[2,2] {0, 0, 3, 4} b = float64[3,2] {3, 4, 0, 4, 6, 8}";
  ExpectSame("", rows, "y = ms.CDist(a, b)", "y = float64[2,3] {25, 16, 100, 0, 9, 25}");
  ExpectSame("", rows, "y = ms.CDist(a, b) {metric=\"euclidean\"}",
             "y = float64[2,3] {5, 4, 10, 0, 3, 5}");
}

TEST(FloatInferenceTest, BadOrUnsupportedOperandsAreRefused) {
  const char* const cases[][2] = {
      {"y = ms.BiasGelu(x, m)", "bias: expected shape [4]"},
      {"y = ms.SkipLayerNormalization(x, m, g)", "skip: expected shape [3,4]"},
      {"y = ms.SkipLayerNormalization(x, x, g, m)", "beta: expected shape [4]"},
      {"ids = int32[1,2] {0, 2} y = ms.EmbedLayerNormalization(ids, _, m, m, _, g, g)",
       "word_embedding: expected a row from 0 to 1, found 2"},
      {"ids = int32[1,3] {0, 0, 0} y = ms.EmbedLayerNormalization(ids, _, m, m, _, g, g)",
       "position_embedding: expected a row from 0 to 1, found 2"},
      {"ids = int32[1,1] {0} y = ms.EmbedLayerNormalization(ids, ids, m, m, _, g, g)", "both"},
      {"ids = int32[1,1] {0} y = ms.EmbedLayerNormalization(ids, _, m, m)", "gamma is missing"},
      {"y = ms.FusedMatMul(x, m)", "cannot multiply"},
      {"y = ms.FusedGemm(m, m) {transB=1, activation=\"Size\"}", "'Size' is not supported"},
      {R"(y = ms.FusedGemm(m, m) {transB=1, activation="Relu", activation_alpha=1.0})",
       "activation: attribute 'alpha' is not supported"},
      {R"(y = ms.FusedConv(x, x) {activation="Clip"})",
       "activation_params: expected 2 for Clip, found 0"},
      {R"(y = ms.FusedConv(x, x) {activation="Elu"})", "'Elu' is not supported"},
      {"y = ms.CDist(m, m) {metric=\"cosine\"}", "'cosine' is not supported"},
  };
  for (const auto& [body, message] : cases) {
    ExpectRefused("x: float32[2,3,4], m: float32[2,4], g: float32[4]", body, message);
  }
}

}  // namespace
}  // namespace sluice
