// Softmax, layer normalisation, and the attention built on them.
#include "runtime/kernels/normalize.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "runtime/kernels/attention.h"
#include "runtime/kernels/testing.h"

namespace sluice::kernels {
namespace {

SLUICE_KERNEL_TEST_SUITE(NormalizeTest);

std::vector<double> PlainSoftmax(std::vector<double> x) {
  const double maximum = std::ranges::max(x);
  for (double& value : x) value = std::exp(value - maximum);
  const double sum = std::reduce(x.begin(), x.end());
  for (double& value : x) value /= sum;
  return x;
}

// Without subtracting the maximum, these offsets would overflow or vanish.
TEST_P(NormalizeTest, SoftmaxMatchesThePlainLoopAtAnyOffset) {
  for (int64_t count : {1, 3, 16, 33, 200}) {
    for (float offset : {0.F, 500.F, -500.F}) {
      std::vector<float> in = random.Floats(count);
      for (float& x : in) x = 4 * x + offset;
      const std::vector<double> exact = PlainSoftmax({in.begin(), in.end()});
      std::vector<float> plain(count);
      std::vector<float> logarithms(count);
      Softmax(in.data(), plain.data(), count);
      LogSoftmax(in.data(), logarithms.data(), count);
      // Rounding a difference of up to 8 costs 4 epsilons, Exp 4, and the sum one a vector.
      const double bound = (12 + count / 4.) * kEpsilon;
      for (int64_t i = 0; i < count; ++i) {
        ASSERT_NEAR(plain[i], exact[i], bound * exact[i]);
        ASSERT_NEAR(logarithms[i], std::log(exact[i]), bound);
      }
    }
  }
}

TEST_P(NormalizeTest, AFullyMaskedRowIsNanUnlessAskedToBeZero) {
  for (bool zero_nan : {false, true}) {
    std::vector<float> row = random.Floats(21);
    const float mask = -kInf;
    MaskedSoftmax(row.data(), row.size(), 1, &mask, 0, zero_nan);
    EXPECT_THAT(row, testing::Each(testing::NanSensitiveFloatEq(zero_nan ? 0 : kNan)));
  }
}

// With a mean of 1000, E[x^2] - E[x]^2 would have no correct digit.
TEST_P(NormalizeTest, LayerNormMatchesThePlainLoopAtAnyMean) {
  for (int64_t count : {7, 16, 384, 771}) {
    for (float offset : {0.F, 1000.F}) {
      std::vector<float> in = random.Floats(count);
      for (float& x : in) x += offset;
      const std::vector<float> scale = random.Floats(count);
      const std::vector<float> bias = random.Floats(count);
      std::vector<float> out(count);
      const RowStatistics statistics =
          LayerNorm(in.data(), scale.data(), bias.data(), 1e-3F, out.data(), count);

      const double mean = std::accumulate(in.begin(), in.end(), 0.) / count;
      double variance = 0;
      for (float x : in) variance += (x - mean) * (x - mean) / count;
      const double factor = 1 / std::sqrt(variance + 1e-3);
      const double bound = 8 * kEpsilon * (1 + offset) * factor;
      EXPECT_NEAR(statistics.mean, mean, bound);
      EXPECT_NEAR(statistics.inverse_deviation, factor, 1e-5 * factor);
      for (int64_t i = 0; i < count; ++i) {
        ASSERT_NEAR(out[i], (in[i] - mean) * factor * scale[i] + bias[i], bound);
      }
    }
  }
}

std::vector<float> Attend(GroupedAttentionProblem problem, const Weighting& weighting,
                          ThreadPool& pool) {
  const AttentionShape& s = problem.shape;
  const AttentionWorkspace workspace(s);
  std::vector<float> out(s.batch * s.queries * s.heads * s.value_size, kNan);
  std::vector<float> scratch(pool.threads() * workspace.rows * workspace.columns, kNan);
  problem.out = Heads::SideBySide(out.data(), s.queries, s.heads * s.value_size, s.value_size);
  Attention(problem, weighting, scratch.data(), pool);
  return out;
}

std::vector<double> PlainWeights(const GroupedAttentionProblem& p, const Weighting& w, int64_t item,
                                 int64_t query, int64_t head) {
  const AttentionShape& s = p.shape;
  const float* q = p.query.Row(item, head, query);
  std::vector<double> scores(s.keys);
  for (int64_t key = 0; key < s.keys; ++key) {
    scores[key] = w.scale * std::inner_product(q, q + s.key_size, p.key.Row(item, head, key), 0.);
    const auto& strides = w.mask_strides;
    if (w.mask) scores[key] += w.mask[item * strides[0] + query * strides[2] + key * strides[3]];
  }
  return PlainSoftmax(scores);
}

TEST_P(NormalizeTest, AttentionMatchesThePlainLoopWithTheSameBitsOnAnyThreads) {
  for (int trial = 0; trial < 30; ++trial) {
    const AttentionShape s = {
        random.Integer(1, 2),  random.Integer(1, 4),  random.Integer(1, trial % 2 ? 60 : 5),
        random.Integer(1, 70), random.Integer(1, 40), random.Integer(1, 90)};
    std::vector<float> q = random.Floats(s.batch * s.queries * s.heads * s.key_size);
    std::vector<float> k = random.Floats(s.batch * s.keys * s.heads * s.key_size);
    std::vector<float> v = random.Floats(s.batch * s.keys * s.heads * s.value_size);
    std::vector<float> mask = random.Floats(s.batch * s.queries * s.keys);
    if (s.keys > 1) mask[0] = -kInf;
    const GroupedAttentionProblem problem = {
        .shape = s,
        .key_heads = s.heads,
        .query = Heads::SideBySide(q.data(), s.queries, s.heads * s.key_size, s.key_size),
        .key = Heads::Stacked(k.data(), s.heads, s.keys, s.key_size),
        .value = Heads::SideBySide(v.data(), s.keys, s.heads * s.value_size, s.value_size)};
    const Weighting weighting = {
        .scale = 0.25F,
        .mask = trial % 3 > 0 ? mask.data() : nullptr,
        .mask_strides = {s.queries * s.keys, 0, trial % 3 == 1 ? s.keys : 0, 1}};
    const std::vector<float> out = Attend(problem, weighting, pool);
    ASSERT_EQ(out, Attend(problem, weighting, ThreadPool::Serial()));

    for (int64_t row = 0; row < s.batch * s.queries * s.heads; ++row) {
      const int64_t item = row / s.heads / s.queries;
      const int64_t head = row % s.heads;
      const std::vector<double> weights =
          PlainWeights(problem, weighting, item, row / s.heads % s.queries, head);
      for (int64_t i = 0; i < s.value_size; ++i) {
        double exact = 0;
        for (int64_t key = 0; key < s.keys; ++key) {
          exact += weights[key] * v[((item * s.keys + key) * s.heads + head) * s.value_size + i];
        }
        // The weights add up to 1, and no value is larger.
        ASSERT_NEAR(out[row * s.value_size + i], exact, (s.key_size + s.keys + 12) * kEpsilon / 2);
      }
    }
  }
}

}  // namespace
}  // namespace sluice::kernels
