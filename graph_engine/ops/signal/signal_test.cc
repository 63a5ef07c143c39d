#include <complex>
#include <numbers>
#include <string>
#include <vector>

#include "graph_engine/testing/graphs.h"
#include "graph_engine/testing/operators.h"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

TEST(DftTest, MatchesTheDefinitionForAnyLength) {
  for (const int64_t n : {1, 2, 3, 8, 12, 31, 64, 400}) {
    ASSERT_OK_AND_ASSIGN(const Model model,
                         TestModel(GraphText("x: float32[5,n,2]", "y = DFT(x)")));
    const std::vector<Tensor> x = RandomInputs(model, n);
    ASSERT_OK_AND_ASSIGN(const std::vector<Tensor> y, RunOnce(model, x, /*threads=*/3));
    std::vector<float> expected;
    for (int64_t i = 0; i < 5 * n; ++i) {
      const float* row = x[0].data<float>() + i / n * n * 2;
      std::complex<double> sum;
      for (int64_t k = 0; k < n; ++k) {
        const double turns = static_cast<double>(i * k % n) / static_cast<double>(n);
        sum += std::complex<double>(row[2 * k], row[2 * k + 1]) *
               std::polar(1.0, -2 * std::numbers::pi * turns);
      }
      expected.push_back(static_cast<float>(sum.real()));
      expected.push_back(static_cast<float>(sum.imag()));
    }
    EXPECT_LT(RelativeError(y[0], Tensor::From({5, n, 2}, expected)), 1e-7) << n;
  }
}

TEST(DftTest, AOneSidedSpectrumGivesBackThePaddedSignal) {
  ASSERT_OK_AND_ASSIGN(const Tensor y, Compute(R"(
    x = float64[3,1] {1, -2, 4}
    length = int32[] {5}
    spectrum = DFT(x, length) {onesided=1}
    y = DFT(spectrum, length) {onesided=1, inverse=1})"));
  EXPECT_THAT(y.values<double>(),
              testing::Pointwise(testing::DoubleNear(1e-14), std::vector<double>{1, -2, 4, 0, 0}));
}

TEST(StftTest, TakesARealSignalWithoutItsLastAxis) {
  EXPECT_EQ(Print("x = float32[1,5] {1, 2, 4, 8, 16} step = int64[] {2} w = float32[2] {3, 1}"
                  "y = STFT(x, step, w)"),
            "float32[1,2,2,2] {5, 0, 1, 0, 20, 0, 4, 0}");
}

TEST(SignalTest, KeepsSizesFree) {
  EXPECT_EQ(Infer("x: float32[b,n,1]", "y = DFT(x) {onesided=1}"), "float32[b,div(n,2)+1,2]");
  EXPECT_EQ(Infer("x: float32[b,720,1], w: float32[400]", "s = int64[] {160} y = STFT(x, s, w)"),
            "float32[b,3,201,2]");
}

TEST(SignalTest, RefusesBadSizes) {
  const std::string constants = R"(
    x = float32[1,2,1] {1, 2}
    zero = int64[] {0}
    two = int64[] {2}
    eight = int64[] {8}
    low = float32[] {1}
    high = float32[] {100}
  )";
  const std::string_view cases[][2] = {
      {"y = DFT(x, zero)", "dft_length: expected at least 1, found 0"},
      {"y = DFT(x, _, two)", "expected an axis before the last, found 2"},
      {"z = float32[1,3] {1, 2, 3} y = DFT(z)", "expected a last dimension of 1 or 2"},
      {"y = STFT(x, zero)", "frame_step: expected at least 1, found 0"},
      {"y = STFT(x, two, _, eight)", "expected at least 8 samples, found 2"},
      {"w = float32[1] {1} y = STFT(x, two, w, two)", "window: expected shape [2], found [1]"},
      {"y = MelWeightMatrix(two, eight, zero, low, low)", "sample_rate: expected at least 1"},
      {"y = MelWeightMatrix(two, eight, eight, low, high)", "from 0 to 4 Hz, found 1 and 100"},
      {"y = MelWeightMatrix(two, eight, eight, high, low)", "expected edges in order"},
  };
  for (const auto& [body, message] : cases) {
    EXPECT_THAT(Compute(absl::StrCat(constants, body)), IsError(message)) << body;
  }
}

}  // namespace
}  // namespace sluice
