// Operators that rescale each contiguous part of a tensor by its own statistics.
#include <algorithm>
#include <cmath>
#include <optional>

#include "graph_engine/ops/nn/window.h"
#include "graph_engine/ops/real.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "runtime/kernels/copy.h"
#include "runtime/kernels/loop_nest.h"
#include "runtime/kernels/normalize.h"
#include "runtime/kernels/rms_norm.h"

namespace sluice {
namespace {

// Statistics are computed in float32 or in the input's own float64, whatever this type is.
DType ReadStashType(AttributeReader& attributes) {
  const DType dtype = attributes.ElementType("stash_type").value_or(DType::kFloat32);
  if (dtype > DType::kFloat64 && !IsHalf(dtype)) {
    attributes.Fail(
        InvalidArgument("stash_type: expected a float of 16 bits or more, found ", dtype));
  }
  return dtype;
}

struct Statistics {
  double mean;
  double inverse_deviation;
};

// kernels::LayerNorm, for either type.
template <typename T>
Statistics Standardize(const T* in, const T* scale, const T* bias, float epsilon, T* out,
                       int64_t count) {
  if constexpr (std::is_same_v<T, float>) {
    const auto [mean, factor] = kernels::LayerNorm(in, scale, bias, epsilon, out, count);
    return {mean, factor};
  } else {
    double sum = 0;
    for (const double x : std::span(in, count)) sum += x;
    const double mean = sum / count;
    double squares = 0;
    for (const double x : std::span(in, count)) squares += (x - mean) * (x - mean);
    const double factor = 1 / std::sqrt(squares / count + epsilon);
    for (int64_t i = 0; i < count; ++i) {
      out[i] = (in[i] - mean) * factor * (scale ? scale[i] : 1) + (bias ? bias[i] : 0);
    }
    return {mean, factor};
  }
}

void Store(const Tensor& tensor, int64_t index, double value) {
  if (IsNarrow(tensor.dtype())) return StoreNarrow(tensor.dtype(), tensor.bytes(), index, value);
  VisitReal(tensor.dtype(), [&]<typename T>() { tensor.data<T>()[index] = value; });
}

// A row is `axis` and all after it. The inputs after the first are broadcast to that one.
class RowNormalization : public Operator {
 public:
  explicit RowNormalization(AttributeReader& attributes)
      : epsilon(attributes.Float("epsilon", 1e-5F)),
        axis_(attributes.Int("axis", -1)),
        stash_type_(ReadStashType(attributes)) {}

  DType ChosenType(InputTypes /*in*/, size_t /*output*/) const override { return stash_type_; }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_ASSIGN_OR_RETURN(const int64_t axis, ResolveAxis(axis_, in[0].rank()));
    for (size_t i = 1; i < in.size(); ++i) {
      if (!in.has(i)) continue;
      SLUICE_RETURN_IF_ERROR(CheckBroadcastsTo(i == 1 ? "Scale" : "B", in[i], *in[0].dims));
    }
    for (size_t i = 0; i < out.size(); ++i) {
      out[i].dims = in[0].dims;
      if (i > 0) std::fill(out[i].dims->begin() + axis, out[i].dims->end(), 1);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int /*threads*/) const override {
    return SpreadBytes(in, 1) + SpreadBytes(in, 2);
  }

 protected:
  // The scale or the bias of each row.
  template <typename T>
  struct Factors {
    const T* data = nullptr;
    int64_t stride = 0;

    const T* operator[](int64_t row) const { return data + row * stride; }
  };

  int64_t Rows(const Tensor& x) const { return AxisSplit(x.shape(), Axis(x)).outer; }

  template <typename T>
  Factors<T> Spread(const RunContext& c, size_t input) const {
    if (!c.in.has(input)) return {};
    const Tensor& given = c.in[input];
    const std::span<const int64_t> shape = SpreadShape(c.in[0], given);
    const bool shared = std::ssize(shape) == c.in[0].rank() - Axis(c.in[0]);
    const int64_t stride = shared ? 0 : c.in[0].size() / Rows(c.in[0]);
    if (SpreadBytes(c.in, input) == 0) return {given.data<T>(), stride};
    std::byte* spread = c.scratch + (input == 1 ? 0 : SpreadBytes(c.in, 1));
    const auto dims = std::span(given.shape()).last(std::min<size_t>(given.rank(), shape.size()));
    kernels::CopyStrided(given.dtype(), shape, given.bytes(),
                         kernels::BroadcastStrides(dims, shape.size()), spread,
                         kernels::DenseStrides(shape), c.pool);
    return {reinterpret_cast<T*>(spread), stride};
  }

  const float epsilon;

 private:
  int64_t Axis(const Tensor& x) const { return FromFront(axis_, x.rank()); }

  // That of one row if all rows have the same factors, or else that of `x`.
  std::span<const int64_t> SpreadShape(const Tensor& x, const Tensor& factors) const {
    const int64_t row_rank = x.rank() - Axis(x);
    const auto outer =
        std::span(factors.shape()).first(std::max<int64_t>(factors.rank() - row_rank, 0));
    return std::span(x.shape()).last(NumElements(outer) == 1 ? row_rank : x.rank());
  }

  // Nothing for factors that have that shape already.
  int64_t SpreadBytes(Tensors in, size_t input) const {
    if (!in.has(input) || in[0].size() == 0) return 0;
    const int64_t size = NumElements(SpreadShape(in[0], in[input]));
    return size == in[input].size() ? 0 : size * SizeOf(in[input].dtype());
  }

  int64_t axis_;
  DType stash_type_;
};

class LayerNormalization : public RowNormalization {
 public:
  using RowNormalization::RowNormalization;

  absl::Status Run(const RunContext& c) const override {
    const int64_t rows = Rows(c.in[0]);
    const int64_t size = c.in[0].size() / rows;
    VisitReal(c.in[0].dtype(), [&]<typename T>() {
      const Factors<T> scale = Spread<T>(c, 1);
      const Factors<T> bias = Spread<T>(c, 2);
      c.pool.ForRanges(rows, size, [&](Range range, int /*thread*/) {
        for (int64_t row = range.begin; row < range.end; ++row) {
          const Statistics statistics =
              Standardize(c.in[0].data<T>() + row * size, scale[row], bias[row], epsilon,
                          c.out[0].data<T>() + row * size, size);
          if (c.out.has(1)) Store(c.out[1], row, statistics.mean);
          if (c.out.has(2)) Store(c.out[2], row, statistics.inverse_deviation);
        }
      });
    });
    return absl::OkStatus();
  }
};

// The result has the type of the scale.
class RmsNormalization : public RowNormalization {
 public:
  using RowNormalization::RowNormalization;

  absl::Status Run(const RunContext& c) const override {
    VisitReal(c.in[0].dtype(), [&]<typename T>() {
      VisitReal(c.in[1].dtype(), [&]<typename V>() { Compute<T, V>(c); });
    });
    return absl::OkStatus();
  }

 private:
  template <typename T, typename V>
  void Compute(const RunContext& c) const {
    const int64_t rows = Rows(c.in[0]);
    const int64_t size = c.in[0].size() / rows;
    const Factors<V> scale = Spread<V>(c, 1);
    c.pool.ForRanges(rows, size, [&](Range range, int /*thread*/) {
      for (int64_t row = range.begin; row < range.end; ++row) {
        const T* in = c.in[0].data<T>() + row * size;
        V* out = c.out[0].data<V>() + row * size;
        if constexpr (std::is_same_v<T, float> && std::is_same_v<V, float>) {
          kernels::RmsNorm(in, scale[row], epsilon, out, size);
        } else {
          double squares = 0;
          for (const double x : std::span(in, size)) squares += x * x;
          const double root = std::sqrt(squares / size + epsilon);
          for (int64_t i = 0; i < size; ++i) out[i] = in[i] / root * scale[row][i];
        }
      }
    });
  }
};

// The statistics are those of a group of channels in one image; scale and bias are by channel.
class GroupNormalization : public Operator {
 public:
  // If not `grouped`, each channel is by itself.
  GroupNormalization(AttributeReader& attributes, bool grouped)
      : epsilon_(attributes.Float("epsilon", 1e-5F)) {
    if (!grouped) return;
    groups_ = ReadSize(attributes, "num_groups");
    ReadStashType(attributes);
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(CheckRank("X", in[0], 2, INT64_MAX));
    const Dim& channels = in[0].dim(1);
    if (groups_ && channels.is_constant() && channels.value() % *groups_ != 0) {
      return InvalidArgument("X: ", channels, " channels do not make ", *groups_, " groups");
    }
    out[0].dims = in[0].dims;
    SLUICE_RETURN_IF_ERROR(CheckDims("scale", in[1], {channels}));
    return CheckDims("bias", in[2], {channels});
  }

  absl::Status Run(const RunContext& c) const override {
    const AxisSplit split(c.in[0].shape(), 1);
    const int64_t groups = groups_.value_or(split.size);
    const int64_t channels = split.size / groups;
    const int64_t size = channels * split.inner;
    VisitReal(c.in[0].dtype(), [&]<typename T>() {
      c.pool.ForRanges(split.outer * groups, size, [&](Range range, int /*thread*/) {
        for (int64_t group = range.begin; group < range.end; ++group) {
          T* out = c.out[0].data<T>() + group * size;
          Standardize<T>(c.in[0].data<T>() + group * size, nullptr, nullptr, epsilon_, out, size);
          for (int64_t i = 0; i < channels; ++i) {
            const T scale = c.in[1].data<T>()[group % groups * channels + i];
            const T bias = c.in[2].data<T>()[group % groups * channels + i];
            for (T& y : std::span(out + i * split.inner, split.inner)) y = y * scale + bias;
          }
        }
      });
    });
    return absl::OkStatus();
  }

 private:
  float epsilon_;
  std::optional<int64_t> groups_;
};

const Registration kOperators[] = {
    Register<LayerNormalization>("LayerNormalization",
                                 "real, real, real? -> real, chosen?, chosen?"),
    Register<RmsNormalization>("RMSNormalization", "real, real' -> real'"),
    Register<GroupNormalization>("GroupNormalization", "real, real, real -> real", true),
    Register<GroupNormalization>("InstanceNormalization", "real, real, real -> real", false),
};

}  // namespace
}  // namespace sluice
