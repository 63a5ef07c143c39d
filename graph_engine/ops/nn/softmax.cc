// Operators that rescale the values along one axis by a sum over it.
#include <algorithm>
#include <cmath>
#include <utility>

#include "graph_engine/ops/real.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/kernels/copy.h"
#include "runtime/kernels/normalize.h"

namespace sluice {
namespace {

// Calls Rescale on each row along the axis. Rows that are not contiguous are gathered, a block at a
// time.
class RowOperator : public Operator {
 public:
  RowOperator(AttributeReader& attributes, bool flatten)
      : axis_(attributes.Int("axis", -1)), flatten_(flatten) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    out[0].dims = in[0].dims;
    return ResolveAxis(axis_, in[0].rank()).status();
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    const AxisSplit split = Split(in[0]);
    return split.inner == 1 ? 0 : ByteSize(in[0].dtype(), Shape{threads, kBlock, split.size});
  }

  absl::Status Run(const RunContext& c) const override {
    VisitReal(c.in[0].dtype(), [&]<typename T>() { RescaleRows<T>(c); });
    return absl::OkStatus();
  }

 private:
  static constexpr int64_t kBlock = 16;

  // `in` may be `out`.
  virtual void Rescale(const float* in, float* out, int64_t count) const = 0;
  virtual void Rescale(const double* in, double* out, int64_t count) const = 0;

  template <typename T>
  static void Transpose(const T* in, int64_t in_stride, T* out, int64_t out_stride, int64_t rows,
                        int64_t columns) {
    if constexpr (std::is_same_v<T, float>) {
      kernels::Transpose(in, in_stride, out, out_stride, rows, columns);
    } else {
      for (int64_t row = 0; row < rows; ++row) {
        for (int64_t i = 0; i < columns; ++i) out[i * out_stride + row] = in[row * in_stride + i];
      }
    }
  }

  template <typename T>
  void RescaleRows(const RunContext& c) const {
    const AxisSplit split = Split(c.in[0]);
    const int64_t size = split.size;
    const int64_t blocks = CeilDiv(split.inner, kBlock);
    const int64_t cost = 4 * size * std::min(split.inner, kBlock);
    c.pool.ForRanges(split.outer * blocks, cost, [&](Range range, int thread) {
      for (int64_t i = range.begin; i < range.end; ++i) {
        const int64_t first = i % blocks * kBlock;
        const int64_t offset = i / blocks * size * split.inner + first;
        const T* in = c.in[0].data<T>() + offset;
        T* out = c.out[0].data<T>() + offset;
        if (split.inner == 1) {
          Rescale(in, out, size);
          continue;
        }
        T* rows = reinterpret_cast<T*>(c.scratch) + thread * kBlock * size;
        const int64_t count = std::min(kBlock, split.inner - first);
        Transpose(in, split.inner, rows, size, size, count);
        for (T* row = rows; row < rows + count * size; row += size) Rescale(row, row, size);
        Transpose(rows, size, out, split.inner, count, size);
      }
    });
  }

  AxisSplit Split(const Tensor& x) const {
    AxisSplit split(x.shape(), FromFront(axis_, x.rank()));
    if (flatten_) split.size *= std::exchange(split.inner, 1);
    return split;
  }

  int64_t axis_;
  bool flatten_;  // Over `axis` and all after it.
};

// "flatten" gives the meaning before operator set 13.
class Softmax : public RowOperator {
 public:
  Softmax(AttributeReader& attributes, bool logarithm)
      : RowOperator(attributes, attributes.Flag("flatten")), logarithm_(logarithm) {}

 private:
  void Rescale(const float* in, float* out, int64_t count) const override {
    (logarithm_ ? kernels::LogSoftmax : kernels::Softmax)(in, out, count);
  }

  void Rescale(const double* in, double* out, int64_t count) const override {
    const double maximum = *std::max_element(in, in + count);
    double sum = 0;
    for (int64_t i = 0; i < count; ++i) sum += std::exp(in[i] - maximum);
    const double log_sum = std::log(sum);
    for (int64_t i = 0; i < count; ++i) {
      out[i] = logarithm_ ? in[i] - maximum - log_sum : std::exp(in[i] - maximum) / sum;
    }
  }

  bool logarithm_;

  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    return Computing(KernelFor(in[0].dtype(), "vector"), in[0].dtype(),
                     {kSoftmaxOperations, in[0].size()});
  }
};

class LpNormalization : public RowOperator {
 public:
  explicit LpNormalization(AttributeReader& attributes)
      : RowOperator(attributes, false), p_(attributes.Int("p", 2)) {
    if (p_ != 1 && p_ != 2) attributes.Fail(InvalidArgument("p: expected 1 or 2, found ", p_));
  }

  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    return Computing("plain", in[0].dtype(), {3, in[0].size()});
  }

 private:
  void Rescale(const float* in, float* out, int64_t count) const override {
    Divide(in, out, count);
  }
  void Rescale(const double* in, double* out, int64_t count) const override {
    Divide(in, out, count);
  }

  template <typename T>
  void Divide(const T* in, T* out, int64_t count) const {
    double sum = 0;
    for (const double x : std::span(in, count)) sum += p_ == 1 ? std::abs(x) : x * x;
    const double norm = p_ == 1 ? sum : std::sqrt(sum);
    for (int64_t i = 0; i < count; ++i) out[i] = norm == 0 ? 0 : in[i] / norm;
  }

  int64_t p_;
};

const Registration kOperators[] = {
    Register<Softmax>("Softmax", "real -> real", false),
    Register<Softmax>("LogSoftmax", "real -> real", true),
    Register<LpNormalization>("LpNormalization", "real -> real"),
};

}  // namespace
}  // namespace sluice
