// Operators that rescale a channel by its statistics over the batch, or by its neighbours.
#include <algorithm>
#include <cmath>

#include "graph_engine/ops/nn/window.h"
#include "graph_engine/ops/real.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"

namespace sluice {
namespace {

class BatchNormalization : public Operator {
 public:
  explicit BatchNormalization(AttributeReader& attributes)
      : epsilon_(attributes.Float("epsilon", 1e-5F)),
        momentum_(attributes.Float("momentum", 0.9F)),
        training_(attributes.Flag("training_mode")),
        spatial_(attributes.Flag("spatial", true)) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    const TensorType& x = in[kX];
    SLUICE_RETURN_IF_ERROR(CheckRank("X", x, 1, INT64_MAX));
    if (!training_ && out.size() > 1) {
      return InvalidArgument("expected 1 output without training_mode, found ", out.size());
    }
    Dims channels = {1};
    if (x.rank() > 1) {
      channels.assign(x.dims->begin() + 1, spatial_ ? x.dims->begin() + 2 : x.dims->end());
    }
    constexpr std::string_view kNames[] = {"scale", "B", "input_mean", "input_var"};
    for (size_t i = 1; i < in.size(); ++i) {
      SLUICE_RETURN_IF_ERROR(CheckDims(kNames[i - 1], in[i], channels));
    }
    for (size_t i = 0; i < out.size(); ++i) out[i].dims = i == 0 ? *x.dims : channels;
    return absl::OkStatus();
  }

  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    return Computing("plain", in[kX].dtype(),
                     {training_ ? kLayerNormOperations : 3, in[kX].size()});
  }

  absl::Status Run(const RunContext& c) const override {
    VisitReal(c.in[kX].dtype(), [&]<typename T>() { Compute<T>(c); });
    return absl::OkStatus();
  }

 private:
  enum Input : size_t { kX, kScale, kBias, kMean, kVariance };

  template <typename T>
  void Compute(const RunContext& c) const {
    const Tensor& x = c.in[kX];
    const int64_t channels = c.in[kScale].size();
    const int64_t count = x.size() / channels;
    const int64_t plane = count / std::max<int64_t>(x.dim(0), 1);
    c.pool.ForRanges(channels, count, [&](Range range, int /*thread*/) {
      for (int64_t channel = range.begin; channel < range.end; ++channel) {
        const auto each = [&](auto visit) {
          for (int64_t start = channel * plane; start < x.size(); start += channels * plane) {
            for (int64_t i = start; i < start + plane; ++i) visit(x.data<T>()[i], i);
          }
        };
        double mean = c.in[kMean].At<double>(channel);
        double variance = c.in[kVariance].At<double>(channel);
        if (training_) {
          double sum = 0;
          each([&](double value, int64_t /*i*/) { sum += value; });
          mean = sum / count;
          double squares = 0;
          each([&](double value, int64_t /*i*/) { squares += (value - mean) * (value - mean); });
          variance = squares / count;
          if (c.out.has(1)) Update(c.in[kMean], channel, mean, c.out[1]);
          if (c.out.has(2)) Update(c.in[kVariance], channel, variance, c.out[2]);
        }
        const T centre = mean;
        const T factor = c.in[kScale].At<double>(channel) / std::sqrt(variance + epsilon_);
        const T bias = c.in[kBias].At<T>(channel);
        T* out = c.out[0].data<T>();
        each([=](T value, int64_t i) { out[i] = (value - centre) * factor + bias; });
      }
    });
  }

  void Update(const Tensor& running, int64_t channel, double current, const Tensor& out) const {
    VisitReal(out.dtype(), [&]<typename T>() {
      out.data<T>()[channel] = running.data<T>()[channel] * momentum_ + current * (1 - momentum_);
    });
  }

  double epsilon_;
  double momentum_;
  bool training_;
  bool spatial_;  // Before operator set 9, each element of an image could have its own statistics.
};

class LocalResponseNormalization : public Operator {
 public:
  explicit LocalResponseNormalization(AttributeReader& attributes)
      : size_(ReadSize(attributes, "size")),
        alpha_(attributes.Float("alpha", 1e-4F)),
        beta_(attributes.Float("beta", 0.75F)),
        bias_(attributes.Float("bias", 1)) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    out[0].dims = in[0].dims;
    return CheckRank("X", in[0], 2, INT64_MAX);
  }

  // A multiply-add for each neighbour; then scale, bias, power and quotient.
  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    return Computing("plain", in[0].dtype(), {2 * size_ + 4, in[0].size()});
  }

  absl::Status Run(const RunContext& c) const override {
    const AxisSplit split(c.in[0].shape(), 1);
    VisitReal(c.in[0].dtype(), [&]<typename T>() {
      c.pool.ForRanges(split.outer * split.size, 8 * split.inner, [&](Range range, int /*thread*/) {
        for (int64_t plane = range.begin; plane < range.end; ++plane) {
          const int64_t offset = plane * split.inner;
          Rescale(split, plane % split.size, c.in[0].data<T>() + offset,
                  c.out[0].data<T>() + offset);
        }
      });
    });
    return absl::OkStatus();
  }

 private:
  template <typename T>
  void Rescale(const AxisSplit& split, int64_t channel, const T* in, T* out) const {
    const int64_t plane = split.inner;
    std::fill_n(out, plane, 0);
    const int64_t last = std::min(size_ / 2, split.size - 1 - channel);
    for (int64_t k = -std::min((size_ - 1) / 2, channel); k <= last; ++k) {
      for (int64_t i = 0; i < plane; ++i) out[i] += in[k * plane + i] * in[k * plane + i];
    }
    const T factor = static_cast<T>(alpha_) / size_;
    for (int64_t i = 0; i < plane; ++i) out[i] = bias_ + factor * out[i];
    // Nearly every model has this exponent, and square roots come in vectors.
    if (beta_ == 0.75F) {
      for (int64_t i = 0; i < plane; ++i) {
        const T root = std::sqrt(out[i]);
        out[i] = in[i] / (root * std::sqrt(root));
      }
    } else {
      for (int64_t i = 0; i < plane; ++i) out[i] = in[i] / std::pow(out[i], static_cast<T>(beta_));
    }
  }

  int64_t size_;
  float alpha_;
  float beta_;
  float bias_;
};

const Registration kOperators[] = {
    Register<BatchNormalization>("BatchNormalization",
                                 "real, real', real', real'', real'' -> real, real''?, real''?"),
    Register<LocalResponseNormalization>("LRN", "real -> real"),
};

}  // namespace
}  // namespace sluice
