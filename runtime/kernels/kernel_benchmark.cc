// The main kernels on one core, on shapes from real models, for each instruction set:
//
//   tools/bazel run //runtime/kernels:kernel_benchmark -- --benchmark_filter=AVX2
//
// "%peak" is the share of what a loop of nothing but multiply-adds reaches on that instruction set.
// Kernels that memory bounds give bytes a second.
#include <functional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "benchmark/benchmark.h"
#include "runtime/base/stopwatch.h"
#include "runtime/kernels/attention.h"
#include "runtime/kernels/channelwise.h"
#include "runtime/kernels/conv.h"
#include "runtime/kernels/gemm.h"
#include "runtime/kernels/instruction_set.h"
#include "runtime/kernels/normalize.h"
#include "runtime/testing/random.h"
#include "runtime/threads/float_mode.h"

namespace sluice::kernels {
namespace {

// Aligned as the engine's arrays are.
class Array {
 public:
  explicit Array(int64_t size) : tensor_(Tensor::Allocate(DType::kFloat32, {size}).value()) {
    Random().Fill(tensor_.values<float>());
  }
  float* data() const { return tensor_.data<float>(); }
  const Tensor& tensor() const { return tensor_; }

 private:
  Tensor tensor_;
};

void TimeArithmetic(benchmark::State& state, int64_t multiply_adds,
                    const std::function<void()>& run) {
  const Stopwatch watch;
  while (state.KeepRunning()) run();
  const double seconds = watch.seconds();
  const double flops = 2. * multiply_adds * state.iterations() / seconds;
  state.counters["GFLOP/s"] = flops / 1e9;
  state.counters["%peak"] = 100 * flops / MeasurePeakFlopsPerSecond();
}

void TimeMemory(benchmark::State& state, int64_t floats, const std::function<void()>& run) {
  while (state.KeepRunning()) run();
  state.SetBytesProcessed(state.iterations() * floats * sizeof(float));
}

void TimeGemm(benchmark::State& state, int64_t rows, int64_t depth, int64_t columns) {
  const Array a(rows * depth), b(depth * columns), out(rows * columns);
  const Array storage(PackedSize(depth, columns));
  const GemmProblem problem = {RowSource::Matrix(a.data(), rows, depth, depth),
                               PackMatrix({b.data(), depth, columns, columns, 1}, storage.data()),
                               out.data(), columns};
  TimeArithmetic(state, rows * depth * columns, [&] { Gemm(problem, ThreadPool::Serial()); });
}

ImageWindow Square(int64_t size, int64_t channels, int64_t taps, int64_t stride) {
  const WindowAxis axis = {size, size / stride, taps, stride, 1, taps / 2, taps / 2};
  return {1, channels, axis, axis};
}

void TimeConv(benchmark::State& state, const ImageWindow& w, int64_t filters, int64_t groups) {
  const Shape shape = {filters, w.channels / groups, w.y.taps, w.x.taps};
  const Array weights(NumElements(shape));
  const Convolution conv(shape, groups);
  const Tensor packed = conv.Pack(weights.data()).value();
  const int64_t pixels = w.y.output * w.x.output;
  const Array in(w.y.input * w.x.input * w.channels), out(pixels * filters), bias(filters);
  const Array scratch(conv.ScratchBytes(w, 1).value() / sizeof(float));
  TimeArithmetic(state, pixels * NumElements(shape), [&] {
    conv.Run(w, in.data(), packed.data<float>(), {.bias = bias.data(), .activation = {.alpha = 0}},
             out.data(), scratch.data(), ThreadPool::Serial());
  });
}

void TimeAttention(benchmark::State& state, int64_t tokens, int64_t heads, int64_t size) {
  const AttentionShape shape = {1, heads, tokens, tokens, size, size};
  const int64_t count = tokens * heads * size;
  const Array q(count), k(count), v(count), out(count);
  const Array scratch(AttentionWorkspace(shape).rows * AttentionWorkspace(shape).columns);
  const auto of = [&](const Array& a) {
    return Heads::SideBySide(a.data(), tokens, heads * size, size);
  };
  TimeArithmetic(state, 2 * tokens * count, [&] {
    Attention({shape, heads, of(q), of(k), of(v), of(out)}, {}, scratch.data(),
              ThreadPool::Serial());
  });
}

void TimeMaxPool(benchmark::State& state, const ImageWindow& w) {
  const Array in(w.y.input * w.x.input * w.channels), out(w.y.output * w.x.output * w.channels);
  TimeMemory(state, in.tensor().size() + out.tensor().size(),
             [&] { Pool(Pooling::kMax, w, in.data(), out.data(), ThreadPool::Serial()); });
}

// On the 197 rows of 768 that ViT-B/16 has.
void TimeRows(benchmark::State& state, void (*kernel)(const float*, float*, int64_t)) {
  constexpr int64_t kRows = 197;
  constexpr int64_t kSize = 768;
  const Array in(kRows * kSize), out(kRows * kSize);
  TimeMemory(state, 2 * kRows * kSize, [&] {
    for (int64_t i = 0; i < kRows; ++i)
      kernel(in.data() + i * kSize, out.data() + i * kSize, kSize);
  });
}

void Gelu(const float* in, float* out, int64_t count) {
  Activate({Activation::Kind::kGelu}, in, out, count);
}

void Normalize(const float* in, float* out, int64_t count) {
  LayerNorm(in, in, in, 1e-5F, out, count);
}

void RegisterAll(std::string_view instruction_set) {
  const auto add = [&](std::string_view name, auto time, auto... arguments) {
    benchmark::RegisterBenchmark(absl::StrCat(instruction_set, "/", name),
                                 [=](benchmark::State& state) {
                                   UseInstructionSet(instruction_set);
                                   time(state, arguments...);
                                 })
        ->Unit(benchmark::kMicrosecond);
  };
  add("gemm/128x384x1536", TimeGemm, 128, 384, 1536);
  add("gemm/197x3072x768", TimeGemm, 197, 3072, 768);
  add("conv1x1/28x28x512_to_128", TimeConv, Square(28, 512, 1, 1), 128, 1);
  add("conv3x3/56x56x64", TimeConv, Square(56, 64, 3, 1), 64, 1);
  add("conv3x3/7x7x512", TimeConv, Square(7, 512, 3, 1), 512, 1);
  add("conv7x7/224x224x3_to_64", TimeConv, Square(224, 3, 7, 2), 64, 1);
  add("depthwise3x3/28x28x192", TimeConv, Square(28, 192, 3, 1), 192, 192);
  add("attention/197x12x64", TimeAttention, 197, 12, 64);
  add("max_pool/112x112x64", TimeMaxPool, Square(112, 64, 3, 2));
  add("softmax", TimeRows, Softmax);
  add("layer_norm", TimeRows, Normalize);
  add("gelu", TimeRows, Gelu);
}

}  // namespace
}  // namespace sluice::kernels

int main(int argc, char** argv) {
  const sluice::ScopedFloatMode float_mode;
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  for (std::string_view name : sluice::kernels::AvailableInstructionSets()) {
    sluice::kernels::RegisterAll(name);
  }
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
  return 0;
}
