// What ONNX's cases leave out of the recurrent layers.
#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "graph_engine/testing/graphs.h"
#include "graph_engine/testing/operators.h"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

using testing::HasSubstr;

// With these weights and Relu, the state of an RNN is the sum of its inputs so far.
constexpr std::string_view kSums = R"(
  x = float32[3,3,1] {1, 10, 7, 2, 20, 7, 4, 40, 7}
  w = float32[1,1,1] {1}
  n = int32[3] {3, 2, 0}
  h = float32[1,3,1] {0, 100, 100} )";

TEST(RecurrentTest, EachRowHasItsOwnLength) {
  const auto run = [](std::string_view outputs, std::string_view direction) {
    return Print(absl::StrCat(kSums, outputs, " = RNN(x, w, w, _, n, h) {activations=[\"Relu\"], ",
                              "direction=\"", direction, "\"}"));
  };
  EXPECT_EQ(run("y", "forward"), "float32[3,1,3,1] {1, 110, 0, 3, 130, 0, 7, 0, 0}");
  EXPECT_EQ(run("y", "reverse"), "float32[3,1,3,1] {7, 130, 0, 6, 120, 0, 4, 0, 0}");
  EXPECT_EQ(run("all, y", "reverse"), "float32[1,3,1] {7, 130, 0}");
}

TEST(RecurrentTest, BatchFirstInBothDirections) {
  EXPECT_EQ(Print(R"(x = float64[2,2,1] {1, 2, 10, 20} w = float64[2,1,1] {1, 1}
                     h = float64[2,2,1] {0, 100, 200, 300}
                     y = RNN(x, w, w, _, _, h)
                         {layout=1, direction="bidirectional", activations=["Relu","Relu"]})"),
            "float64[2,2,2,1] {1, 103, 3, 102, 210, 330, 230, 320}");
}

TEST(RecurrentTest, HasEveryActivation) {
  const std::pair<std::string_view, double> cases[] = {
      {R"(["Relu"])", 0},
      {R"(["tanh"])", std::tanh(-2)},
      {R"(["Sigmoid"])", 1 / (1 + std::exp(2))},
      {R"(["Affine"], activation_alpha=[3.0], activation_beta=[1.0])", -5},
      {R"(["LeakyRelu"])", -0.02},
      {R"(["ThresholdedRelu"], activation_alpha=[-3.0])", -2},
      {R"(["ScaledTanh"], activation_alpha=[3.0], activation_beta=[0.5])", 3 * std::tanh(-1)},
      {R"(["HardSigmoid"])", 0.1},
      {R"(["Elu"])", std::expm1(-2)},
      {R"(["Softsign"])", -2.0 / 3},
      {R"(["Softplus"])", std::log1p(std::exp(-2))},
      {R"(["Affine"], clip=1.5)", -1.5},
  };
  for (const auto& [activations, expected] : cases) {
    for (const char* type : {"float32", "float64"}) {
      const absl::StatusOr<Tensor> y =
          Compute(absl::StrCat("x = ", type, "[1,1,1] {-2} w = ", type, "[1,1,1] {1} ",
                               "y = RNN(x, w, w) {activations=", activations, "}"));
      EXPECT_NEAR(y.value().At<double>(0), expected, 1e-6) << activations;
    }
  }
}

// Every function is the identity, so that each gate's part can be told by hand.
TEST(RecurrentTest, GatesFollowTheirEquations) {
  const std::string lstm = R"(
    x = float32[1,1,1] {1} w = float32[1,4,1] {2, 3, 5, 7} r = float32[1,4,1] {0, 0, 0, 0}
    c = float32[1,1,1] {10} p = float32[1,3] {1, 2, 3}
    y = LSTM(x, w, r, _, _, _, c, p) {activations=["Affine","Affine","Affine"])";
  EXPECT_EQ(Print(lstm + "}"), "float32[1,1,1,1] {378014}");  // c = 35*10 + 12*7; (3 + 2c) c.
  EXPECT_EQ(Print(lstm + ", input_forget=1}"), "float32[1,1,1,1] {1274}");  // c = -11*10 + 12*7.

  const std::string gru = R"(
    x = float32[1,1,1] {1} w = float32[1,3,1] {2, 3, 5} r = float32[1,3,1] {0, 0, 7}
    b = float32[1,6] {0, 0, 0, 0, 0, 100} h = float32[1,1,1] {10}
    y = GRU(x, w, r, b, _, h) {activations=["Affine","Affine"])";
  EXPECT_EQ(Print(gru + "}"), "float32[1,1,1,1] {-295}");  // 2*10 - (5 + 3*10*7 + 100)
  EXPECT_EQ(Print(gru + ", linear_before_reset=1}"), "float32[1,1,1,1] {-495}");
}

TEST(RecurrentTest, PackingAndThreadsChangeNoBit) {
  for (const auto& [op, gates] : {std::pair("RNN", 1), {"GRU", 3}, {"LSTM", 4}}) {
    const std::string attributes = R"( {direction="bidirectional"} )";
    ModelOptions options;
    options.disabled_passes = {"all"};
    const Model model =
        TestModel(absl::StrCat("graph(x: float32[5,13,7]) { w = float32[2,", 19 * gates,
                               ",7] {...} r = float32[2,", 19 * gates, ",19] {...} b = float32[2,",
                               38 * gates, "] {...} v = Identity(w) q = Identity(r) y = ", op,
                               "(x, w, r, b)", attributes, "z = ", op, "(x, v, q, b)", attributes,
                               "return y, z }"),
                  options)
            .value();
    const std::vector<Tensor> inputs = RandomInputs(model);
    const Tensor expected = RunOnce(model, inputs).value()[0];
    const std::vector<Tensor> results = RunOnce(model, inputs, 4).value();
    for (const Tensor& result : results) EXPECT_TRUE(Identical(result, expected)) << op;
  }
}

constexpr std::string_view kQuantizedLstm = R"( = "com.microsoft::DynamicQuantizeLSTM")";

// A lone number is quantised exactly, so this follows GatesFollowTheirEquations.
TEST(QuantizedLstmTest, TakesItsWeightsLessTheirZeroPointsAndScaled) {
  EXPECT_EQ(Print(absl::StrCat(R"(
    x = float32[1,1,1] {255} h = float32[1,1,1] {-255} c = float32[1,1,1] {10}
    w = uint8[1,1,4] {9, 10, 12, 14} w_scale = float32[1] {2} w_zero = uint8[1] {7}
    r = int8[1,1,4] {1, 2, 3, 3} r_scale = float32[1,4] {4, 3, 3, 4} r_zero = int8[1,4] {0, 0, 0, 0}
    b = float32[1,8] {1, 0, 0, 0, 2, 0, 0, 0}
    all, last, y)",
                               kQuantizedLstm,
                               R"((x, w, r, b, _, h, c, _, w_scale, w_zero, r_scale, r_zero)
    {activations=["Affine","Affine","Affine"]})")),
            "float32[1,1,1] {4080}");  // 255*10 + 3*510
}

TEST(QuantizedLstmTest, ARowDependsOnNoOtherNorOnThreadsOrPacking) {
  const std::string rest = R"(, _, _, _, _, _, s, z, s, z) {direction="bidirectional"} )";
  ModelOptions options;
  options.disabled_passes = {"all"};
  const Model model =
      TestModel(absl::StrCat(R"(graph(x: float32[5,13,1]) {
    w = int8[2,1,4] {50, -20, 90, 70, -60, 30, 80, -100} v = Identity(w)
    s = float32[2] {0.01, 0.02} z = int8[2] {0, 3}
    i = int64[1] {7} alone = Gather(x, i) {axis=1}
    y)",
                             kQuantizedLstm, "(x, w, w", rest, "unpacked", kQuantizedLstm,
                             "(x, v, v", rest, "one", kQuantizedLstm, "(alone, w, w", rest,
                             "picked = Gather(y, i) {axis=2} return y, unpacked, one, picked }"),
                options)
          .value();
  const std::vector<Tensor> inputs = RandomInputs(model);
  const std::vector<Tensor> results = RunOnce(model, inputs, 4).value();
  EXPECT_TRUE(Identical(results[0], RunOnce(model, inputs).value()[0]));
  EXPECT_TRUE(Identical(results[0], results[1]));
  EXPECT_TRUE(Identical(results[2], results[3]));
}

TEST(QuantizedLstmTest, ChecksItsOperands) {
  const std::string_view cases[][2] = {
      {"(x, w, r)", "W_scale is missing"},
      {"(x, r, r)", "W: expected shape [1,3,8]"},
      {"(x, w, r, _, _, _, _, _, s, z, x, z)", "R_scale: expected shape [1,8]"},
  };
  for (const auto& [operands, error] : cases) {
    EXPECT_THAT(
        Infer("x: float32[t,n,3], w: int8[1,3,8], r: int8[1,2,8], s: float32[1], z: int8[1]",
              absl::StrCat("y", kQuantizedLstm, operands)),
        HasSubstr(error));
  }
}

TEST(RecurrentTest, TakesAnEmptySequence) {
  EXPECT_EQ(Print("x = float32[0,2,1] {} w = float32[1,1,1] {1} all, y = RNN(x, w, w)"),
            "float32[1,2,1] {0, 0}");
}

TEST(RecurrentTest, ChecksItsOperands) {
  constexpr std::string_view kInputs = "x: float32[t,n,3], w: float32[1,8,3], r: float32[1,8,2]";
  EXPECT_EQ(Infer(kInputs, "y = LSTM(x, w, r)"), "float32[t,1,n,2]");
  const std::string_view cases[][2] = {
      {"y = GRU(x, w, r)", "W: expected shape [1,6,3]"},
      {"y = LSTM(x, w, r) {hidden_size=-2}", "W: expected shape [1,-8,3]"},
      {"y = LSTM(x, w, r, _, _, x)", "initial_h: expected shape [1,n,2]"},
      {R"(y = LSTM(x, w, r) {activations=["Relu"]})", "expected 3 names, found 1"},
      {R"(y = RNN(x, w, r) {activations=["Gelu"]})", "'Gelu' is not one of ONNX's"},
      {"y = LSTM(x, w, r) {clip=-1.0}", "clip: expected a positive number"},
  };
  for (const auto& [body, error] : cases) EXPECT_THAT(Infer(kInputs, body), HasSubstr(error));
  EXPECT_THAT(Print(absl::StrCat(kSums, "m = int32[3] {1, 4, 1} y = RNN(x, w, w, _, m)")),
              HasSubstr("sequence_lens: expected 0 to 3, found 4"));
}

}  // namespace
}  // namespace sluice
