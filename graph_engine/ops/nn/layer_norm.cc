// Operators that rescale each row of a tensor by its own statistics.
#include <algorithm>
#include <cmath>

#include "graph_engine/ops/nn/standardize.h"
#include "graph_engine/ops/real.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/kernels/copy.h"
#include "runtime/kernels/loop_nest.h"
#include "runtime/kernels/rms_norm.h"

namespace sluice {
namespace {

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

  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    return Computing(KernelFor(in[0].dtype(), "vector"), in[0].dtype(),
                     {kLayerNormOperations, in[0].size()});
  }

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

// The result has the type of the scale. A second output has 1 over the root of each row.
class RmsNormalization : public RowNormalization {
 public:
  using RowNormalization::RowNormalization;

  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    const DType dtype = in[0].dtype() == in[1].dtype() ? in[0].dtype() : DType::kFloat64;
    return Computing(KernelFor(dtype, "vector"), dtype, {kRmsNormOperations, in[0].size()});
  }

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
        double factor = 0;
        if constexpr (std::is_same_v<T, float> && std::is_same_v<V, float>) {
          factor = kernels::RmsNorm(in, scale[row], epsilon, out, size);
        } else {
          double squares = 0;
          for (const double x : std::span(in, size)) squares += x * x;
          const double root = std::sqrt(squares / size + epsilon);
          for (int64_t i = 0; i < size; ++i) out[i] = in[i] / root * scale[row][i];
          factor = 1 / root;
        }
        if (c.out.has(1)) Store(c.out[1], row, factor);
      }
    });
  }
};

const Registration kOperators[] = {
    Register<LayerNormalization>("LayerNormalization",
                                 "real, real, real? -> real, chosen?, chosen?"),
    Register<RmsNormalization>("RMSNormalization", "real, real' -> real'"),
    // ONNX Runtime's name for it, which it puts in ONNX's own domain.
    Register<RmsNormalization>("SimplifiedLayerNormalization", "real, real' -> real', chosen?"),
};

}  // namespace
}  // namespace sluice
