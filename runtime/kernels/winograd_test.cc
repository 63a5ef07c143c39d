// Winograd's method against the direct one, which window_test.cc holds to the definition.
#include "runtime/kernels/winograd.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "runtime/kernels/conv.h"
#include "runtime/kernels/testing.h"

namespace sluice::kernels {
namespace {

SLUICE_KERNEL_TEST_SUITE(WinogradTest);

using Floats = std::vector<float>;

struct Variant {
  int64_t side;
  bool compact;
};
constexpr Variant kVariants[] = {{2, false}, {4, false}, {4, true}};

WindowAxis RandomAxis(Random& random, int64_t longest) {
  WindowAxis axis = {
      .taps = 3, .pad_before = random.Integer(0, 3), .pad_after = random.Integer(0, 3)};
  const int64_t padding = axis.pad_before + axis.pad_after;
  axis.input = random.Integer(std::max<int64_t>(3 - padding, 1), longest);
  axis.output = axis.input + padding - 2;
  return axis;
}

struct Layer {
  Layer(Random& random, const ImageWindow& window, int64_t outputs)
      : window(window),
        outputs(outputs),
        in(random.Floats(window.batch * window.y.input * window.x.input * window.channels)),
        weights(random.Floats(outputs * window.channels * 9)),
        bias(random.Floats(outputs)),
        residual(random.Floats(window.batch * window.y.output * window.x.output * outputs)) {}

  Floats Direct(ThreadPool& pool) const {
    const Convolution method(Shape{outputs, window.channels, 3, 3}, 1);
    return Run(method, method.ScratchBytes(window, pool.threads()).value(), pool);
  }

  Floats Winograd(Variant variant, ThreadPool& pool) const {
    const WinogradConvolution method = {variant.side, outputs, window.channels, variant.compact};
    return Run(method, method.ScratchBytes(window, pool.threads()), pool);
  }

  Floats Run(const auto& method, int64_t scratch_bytes, ThreadPool& pool) const {
    const Tensor packed = method.Pack(weights.data()).value();
    Floats scratch(scratch_bytes / sizeof(float), kNan);
    Floats out(residual.size(), kNan);
    method.Run(window, in.data(), packed.data<float>(), {bias.data(), residual.data(), activation},
               out.data(), scratch.data(), pool);
    return out;
  }

  ImageWindow window;
  int64_t outputs;
  Floats in, weights, bias, residual;
  Activation activation;
};

double RelativeError(const Floats& found, const Floats& expected) {
  double error = 0;
  double norm = 0;
  for (size_t i = 0; i < found.size(); ++i) {
    error += std::pow(found[i] - expected[i], 2);
    norm += std::pow(expected[i], 2);
  }
  return std::sqrt(error / norm);
}

TEST_P(WinogradTest, MatchesTheDirectMethod) {
  for (int trial = 0; trial < 40; ++trial) {
    SCOPED_TRACE(trial);
    // Every eighth has weights too large for the cache, and so long blocks.
    const bool large = trial % 8 == 0;
    Layer layer(random,
                {random.Integer(1, 3), large ? 131 : random.Integer(2, 40), RandomAxis(random, 13),
                 RandomAxis(random, 21)},
                large ? 150 : random.Integer(2, 70));
    layer.activation = trial % 2 ? Activation{Activation::Kind::kLeakyRelu, 0.5F}
                                 : Activation{Activation::Kind::kClamp, -1};
    const Floats expected = layer.Direct(pool);
    // A sum of n random terms is off by about the root of n half-epsilons. The transforms of a
    // tile multiply that by up to its side.
    const double error = std::sqrt(9.0 * layer.window.channels) * kEpsilon / 2;
    for (const Variant variant : kVariants) {
      EXPECT_LT(RelativeError(layer.Winograd(variant, pool), expected), variant.side * error)
          << variant.side << " " << variant.compact;
    }
  }
}

TEST_P(WinogradTest, AnImageHasTheSameBitsInAnyBatchOnAnyThreads) {
  const WindowAxis axis = {.input = 19, .output = 19, .taps = 3, .pad_before = 1, .pad_after = 1};
  Layer layer(random, {3, 35, axis, axis}, 70);
  Layer last = layer;
  last.window.batch = 1;
  for (Floats* all : {&last.in, &last.residual}) {
    all->erase(all->begin(), all->end() - std::ssize(*all) / 3);
  }
  // The other images are no part of it.
  std::fill(layer.in.begin(), layer.in.end() - std::ssize(last.in), kNan);
  for (const Variant variant : kVariants) {
    const Floats batch = layer.Winograd(variant, pool);
    const Floats alone = last.Winograd(variant, ThreadPool::Serial());
    EXPECT_TRUE(std::equal(alone.rbegin(), alone.rend(), batch.rbegin()))
        << variant.side << " " << variant.compact;
  }
}

TEST_P(WinogradTest, AnEmptyBatchGivesNothing) {
  const WindowAxis axis = {.input = 7, .output = 5, .taps = 3};
  const Layer layer(random, {0, 3, axis, axis}, 2);
  for (const Variant variant : kVariants) EXPECT_TRUE(layer.Winograd(variant, pool).empty());
}

TEST_P(WinogradTest, WhatIsNotFiniteStaysSoAndStaysWithinItsTiles) {
  const WindowAxis axis = {.input = 16, .output = 16, .taps = 3, .pad_before = 1, .pad_after = 1};
  for (const auto [bad, compact] :
       {std::pair{kNan, false}, {kInf, false}, {kNan, true}, {kInf, true}}) {
    Layer layer(random, {1, 4, axis, axis}, 2);
    layer.in[(5 * 16 + 6) * 4] = bad;
    const Floats direct = layer.Direct(pool);
    const Floats found = layer.Winograd({4, compact}, pool);
    for (size_t i = 0; i < found.size(); ++i) {
      const bool in_tile = i / 2 / 16 / 4 == 1 && i / 2 % 16 / 4 == 1;
      EXPECT_TRUE(std::isfinite(found[i]) ? std::isfinite(direct[i]) : in_tile) << i;
    }
  }
}

}  // namespace
}  // namespace sluice::kernels
