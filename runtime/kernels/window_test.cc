// Convolution and pooling, on random windows.
#include "runtime/kernels/window.h"

#include <algorithm>
#include <vector>

#include "runtime/kernels/channelwise.h"
#include "runtime/kernels/conv.h"
#include "runtime/kernels/conv_chain.h"
#include "runtime/kernels/testing.h"
#include "runtime/kernels/window_testing.h"

namespace sluice::kernels {
namespace {

SLUICE_KERNEL_TEST_SUITE(WindowTest);

void CheckConvolution(Random& random, ThreadPool& pool, const ImageWindow& w, int64_t groups,
                      int64_t filters) {
  const int64_t inputs = w.channels / groups;
  const int64_t taps = w.y.taps * w.x.taps;
  const std::vector<float> in = random.Floats(InputSize(w));
  const std::vector<float> weights = random.Floats(filters * inputs * taps);
  const std::vector<float> bias = random.Floats(filters);
  const std::vector<float> residual = random.Floats(Pixels(w) * filters);
  const Convolution convolution(Shape{filters, inputs, w.y.taps, w.x.taps}, groups);
  ASSERT_OK_AND_ASSIGN(const Tensor packed, convolution.Pack(weights.data()));
  ASSERT_OK_AND_ASSIGN(const int64_t scratch_bytes, convolution.ScratchBytes(w, pool.threads()));
  std::vector<float> scratch(scratch_bytes / sizeof(float), kNan);
  std::vector<float> out(residual.size(), kNan);
  const bool leaky = random.Integer(0, 1);
  const Activation activation = leaky ? Activation{Activation::Kind::kLeakyRelu, 0.5F}
                                      : Activation{Activation::Kind::kClamp, -1};
  convolution.Run(w, in.data(), packed.data<float>(), {bias.data(), residual.data(), activation},
                  out.data(), scratch.data(), pool);

  for (int64_t i = 0; i < std::ssize(out); ++i) {
    const int64_t filter = i % filters;
    const float* group = in.data() + filter / (filters / groups) * inputs;
    ExactSum sum;
    sum.Add(bias[filter]);
    ForEachTap(w, i / filters, [&](int64_t pixel, int64_t tap) {
      for (int64_t c = 0; c < inputs; ++c) {
        sum.Add(double{group[pixel * w.channels + c]} *
                weights[(filter * inputs + c) * taps + tap]);
      }
    });
    sum.Add(residual[i]);
    ASSERT_NEAR(out[i], std::max(sum.value(), leaky ? sum.value() / 2 : -1), sum.bound()) << i;
  }
}

TEST_P(WindowTest, DenseAndGroupedConvolutionsMatchThePlainLoop) {
  for (int trial = 0; trial < 60; ++trial) {
    SCOPED_TRACE(trial);
    const int64_t groups = random.Integer(1, 3);
    // Every tenth is deep enough for a block of the product to end in the middle of a tap.
    const int64_t inputs = trial % 10 == 0 ? 131 : random.Integer(1, 9);
    const ImageWindow window = RandomWindow(random, groups * inputs);
    CheckConvolution(random, pool, window, groups, groups * random.Integer(2, 20));
  }
}

TEST_P(WindowTest, PointwiseConvolutionsMatchThePlainLoop) {
  for (int64_t stride : {1, 2}) {
    const WindowAxis axis = {.input = 14, .output = 14 / stride, .stride = stride};
    CheckConvolution(random, pool, {2, 24, axis, axis}, 1, 70);
  }
}

TEST_P(WindowTest, DepthwiseConvolutionsMatchThePlainLoop) {
  for (int trial = 0; trial < 150; ++trial) {
    SCOPED_TRACE(trial);
    const ImageWindow window = RandomWindow(random, random.Integer(1, 120));
    CheckConvolution(random, pool, window, window.channels, window.channels);
  }
}

TEST_P(WindowTest, SmallGroupsMatchThePlainLoop) {
  for (int trial = 0; trial < 40; ++trial) {
    SCOPED_TRACE(trial);
    const int64_t size = 2 << (trial % 4);
    const int64_t groups = random.Integer(2, 13);
    CheckConvolution(random, pool, RandomWindow(random, groups * size), groups, groups * size);
  }
}

// Some lines are so wide that a strip has only one or two.
TEST_P(WindowTest, AChainGivesTheBitsOfItsLinks) {
  for (int trial = 0; trial < 40; ++trial) {
    SCOPED_TRACE(trial);
    ImageWindow window = {random.Integer(1, 2),
                          2,
                          {.output = random.Integer(20, 60)},
                          {.output = trial % 2 ? 9 : 150}};
    const std::vector<float> in = random.Floats(Pixels(window) * window.channels);
    std::vector<ChainLink> chain;
    std::vector<Tensor> packed;
    std::vector<float> x = in;
    std::vector<float> residual;
    const std::vector<float> bias = random.Floats(40);
    for (const int64_t filters : {40, 40, 3}) {
      const int64_t groups = filters == window.channels ? filters : 1;
      WindowAxis y = RandomAxis(random, 9);
      const int64_t span = (y.taps - 1) * y.dilation + 1;
      y.input = window.y.output;
      y.pad_after = std::max(y.pad_after, span - y.input);
      y.output = (y.input + y.pad_before + y.pad_after - span) / y.stride + 1;
      window = {window.batch, window.channels, y, {window.x.output, window.x.output}};
      const Shape shape = {filters, window.channels / groups, y.taps, 1};
      const Convolution convolution(shape, groups);
      packed.push_back(*convolution.Pack(random.Floats(NumElements(shape)).data()));
      std::vector<float> out(Pixels(window) * filters);
      if (chain.size() == 2) residual = random.Floats(out.size());
      const ChainLink& link =
          chain.emplace_back(convolution, window, packed.back().data<float>(),
                             Epilogue{bias.data(), residual.data(), {.alpha = -1}});
      std::vector<float> scratch(*convolution.ScratchBytes(window, 1) / sizeof(float));
      convolution.Run(window, x.data(), link.packed, link.epilogue, out.data(), scratch.data(),
                      pool);
      x = out;
      window.channels = filters;
    }
    std::vector<float> out(x.size(), kNan);
    std::vector<float> scratch(*ChainScratchBytes(chain, pool.threads()) / sizeof(float), kNan);
    RunChain(chain, in.data(), out.data(), scratch.data(), pool);
    ASSERT_EQ(out, x);
  }
}

TEST_P(WindowTest, PoolsMatchThePlainLoop) {
  for (int trial = 0; trial < 150; ++trial) {
    const ImageWindow w = RandomWindow(random, random.Integer(1, 120));
    const auto pooling = static_cast<Pooling>(trial % 3);
    const std::vector<float> in = random.Floats(InputSize(w));
    std::vector<float> out(Pixels(w) * w.channels);
    Pool(pooling, w, in.data(), out.data(), pool);
    for (int64_t i = 0; i < std::ssize(out); ++i) {
      float maximum = -kInf;
      ExactSum sum;
      int64_t count = 0;
      ForEachTap(w, i / w.channels, [&](int64_t pixel, int64_t /*tap*/) {
        maximum = std::max(maximum, in[pixel * w.channels + i % w.channels]);
        sum.Add(in[pixel * w.channels + i % w.channels]);
        ++count;
      });
      if (pooling == Pooling::kPaddedAverage) count = w.y.taps * w.x.taps;
      if (pooling == Pooling::kMax) {
        ASSERT_EQ(out[i], maximum) << trial;
      } else if (count > 0) {
        ASSERT_NEAR(out[i], sum.value() / count, sum.bound() / count) << trial;
      }
    }
  }
}

TEST_P(WindowTest, AMaximumKeepsNanWhereverItLies) {
  for (int place = 0; place < 3; ++place) {
    std::vector<float> in = {1, 2, 3};
    in[place] = kNan;
    float out = 0;
    Pool(Pooling::kMax, {.x = {.input = 3, .taps = 3}}, in.data(), &out, pool);
    EXPECT_TRUE(std::isnan(out));
  }
}

}  // namespace
}  // namespace sluice::kernels
