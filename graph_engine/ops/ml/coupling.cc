#include "graph_engine/ops/ml/coupling.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sluice::ml {

// Minimises p'Qp over the p that add up to 1. At the minimum, each element of Qp equals p'Qp.
void CoupleProbabilities(const float* pairs, std::span<float> out, float* scratch) {
  constexpr int kMaxSweeps = 100;
  constexpr float kLeastChance = 1e-7F;
  const int64_t classes = std::ssize(out);
  const float tolerance = 0.005F / static_cast<float>(classes);
  const auto q = [&](int64_t i) { return scratch + i * classes; };
  const std::span slopes(q(classes), classes);

  for (int64_t i = 0; i < classes; ++i) q(i)[i] = 0;
  for (int64_t i = 0; i < classes; ++i) {
    for (int64_t j = i + 1; j < classes; ++j) {
      const float wins = std::clamp(*pairs++, kLeastChance, 1 - kLeastChance);
      const float loses = 1 - wins;
      q(i)[i] += loses * loses;
      q(j)[j] += wins * wins;
      q(i)[j] = q(j)[i] = -wins * loses;
    }
  }

  std::ranges::fill(out, 1 / static_cast<float>(classes));
  const auto times_p = [&](const float* v) {
    return std::inner_product(out.begin(), out.end(), v, 0.0F);
  };
  for (int sweep = 0; sweep < kMaxSweeps; ++sweep) {
    for (int64_t i = 0; i < classes; ++i) slopes[i] = times_p(q(i));
    float level = times_p(slopes.data());
    if (std::ranges::none_of(slopes, [&](float s) { return std::abs(s - level) >= tolerance; })) {
      return;
    }
    // Moves one class to its best value, and scales all back to a sum of 1.
    for (int64_t i = 0; i < classes; ++i) {
      const float move = (level - slopes[i]) / q(i)[i];
      const float sum = 1 + move;
      out[i] += move;
      level = (level + move * (move * q(i)[i] + 2 * slopes[i])) / sum / sum;
      for (int64_t j = 0; j < classes; ++j) {
        slopes[j] = (slopes[j] + move * q(i)[j]) / sum;
        out[j] /= sum;
      }
    }
  }
}

}  // namespace sluice::ml
