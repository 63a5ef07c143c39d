// Products of floats with the transposes, the scale or the activation around them.
#include <algorithm>
#include <string>

#include "graph_engine/ops/quantized/matmul.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "runtime/kernels/arithmetic.h"
#include "runtime/kernels/copy.h"
#include "runtime/kernels/gemm.h"
#include "runtime/kernels/loop_nest.h"

namespace sluice {
namespace {

using kernels::Arithmetic;

// How an operand's axes move before the product.
struct Reordering {
  bool batch;   // First, the first axis goes before the last.
  bool matrix;  // Then the last two change places.

  template <typename List>
  List operator()(List axes) const {
    if (axes.size() < 2) return axes;
    if (batch) std::rotate(axes.begin(), axes.begin() + 1, axes.end() - 1);
    if (matrix) std::swap(axes[axes.size() - 2], axes.back());
    return axes;
  }
};

// An operand's matrices, where they lie.
struct Matrices {
  // A vector is a row on the left, and a column on the right.
  Matrices(const Tensor& tensor, const Reordering& reorder, bool on_left)
      : batch(reorder(tensor.shape())),
        strides(reorder(kernels::BroadcastStrides(tensor.shape(), tensor.rank()))) {
    if (tensor.rank() == 1) {
      batch.insert(batch.begin() + !on_left, 1);
      strides.insert(strides.begin() + !on_left, 0);
    }
    const size_t rank = batch.size() - 2;
    // The stride of an axis of size one is free, and the kernels want one of the two to be 1.
    const auto stride = [&](size_t axis) { return batch[axis] > 1 ? strides[axis] : 1; };
    first = {tensor.data<float>(), batch[rank], batch[rank + 1], stride(rank), stride(rank + 1)};
    batch.resize(rank);
    strides.resize(rank);
  }

  Shape StridesFor(size_t rank) const {
    Shape result = strides;
    result.insert(result.begin(), rank - strides.size(), 0);
    return result;
  }

  Shape batch, strides;
  kernels::StridedMatrix first = {};
};

// alpha * A B
class FusedMatMul : public Operator {
 public:
  explicit FusedMatMul(AttributeReader& attributes)
      : alpha_(attributes.Float("alpha", 1)),
        a_({attributes.Flag("transBatchA"), attributes.Flag("transA")}),
        b_({attributes.Flag("transBatchB"), attributes.Flag("transB")}) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_ASSIGN_OR_RETURN(out[0].dims, MatMulDims(a_(*in[0].dims), b_(*in[1].dims)));
    return absl::OkStatus();
  }

  absl::StatusOr<Tensor> Pack(InputTypes in, size_t input) const override {
    if (input != 1 || in[1].rank() != 2) return Tensor();
    const kernels::StridedMatrix b = Matrices(in[1].value, b_, false).first;
    SLUICE_ASSIGN_OR_RETURN(
        Tensor packed, Tensor::Allocate(DType::kFloat32, {kernels::PackedSize(b.rows, b.columns)}));
    kernels::PackMatrix(b, packed.data<float>());
    return packed;
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    const Matrices a(in[0], a_, true);
    const Matrices b(in[1], b_, false);
    const int64_t copies = a.batch.empty() && b.batch.empty() ? 1 : threads;
    return ByteSize(DType::kFloat32, {{copies, ThreadFloats(a.first, b.first)}});
  }

  absl::Status Run(const RunContext& c) const override {
    const Matrices a(c.in[0], a_, true);
    const Matrices b(c.in[1], b_, false);
    const size_t rank = std::max(a.batch.size(), b.batch.size());
    const auto batch = std::span(c.out[0].shape()).first(rank);
    const kernels::LoopNest<2> nest(batch, {a.StridesFor(rank), b.StridesFor(rank)});
    const int64_t depth = b.first.rows;
    const int64_t columns = b.first.columns;
    const int64_t size = a.first.rows * columns;
    ForEachProduct(NumElements(batch), c.pool, [&](int64_t i, int thread, ThreadPool& pool) {
      const auto [a_start, b_start] = nest.Locate(i);
      float* scratch =
          reinterpret_cast<float*>(c.scratch) + thread * ThreadFloats(a.first, b.first);
      kernels::PackedMatrix right = {c.Packed(1), depth, columns};
      if (!right.data) {
        kernels::StridedMatrix matrix = b.first;
        matrix.data += b_start;
        right = kernels::PackMatrix(matrix, scratch);
      }
      auto left = kernels::RowSource::Matrix(a.first.data + a_start, a.first.rows, depth,
                                             a.first.row_stride);
      if (a.first.column_stride != 1) {
        float* rows = scratch + kernels::PackedSize(depth, columns);
        kernels::Transpose(left.data, a.first.column_stride, rows, depth, depth, a.first.rows);
        left = kernels::RowSource::Matrix(rows, a.first.rows, depth, depth);
      }
      float* y = c.out[0].data<float>() + i * size;
      kernels::Gemm({left, right, y, columns}, pool);
      if (alpha_ != 1) kernels::Calculate(Arithmetic::kMultiply, y, 1, &alpha_, 0, y, size);
    });
    return absl::OkStatus();
  }

 private:
  // B packed, and A transposed if it has to be.
  static int64_t ThreadFloats(const kernels::StridedMatrix& a, const kernels::StridedMatrix& b) {
    return kernels::PackedSize(b.rows, b.columns) +
           (a.column_stride != 1 ? kernels::PackedSize(1, a.rows * a.columns) : 0);
  }

  float alpha_;
  Reordering a_, b_;
};

// activation(alpha * A B + beta * C)
class FusedGemm : public FusedMatMul {
 public:
  explicit FusedGemm(AttributeReader& attributes)
      : FusedMatMul(attributes), beta_(attributes.Float("beta", 1)) {
    using enum kernels::Activation::Kind;
    const std::string name = attributes.String("activation", "");
    if (name == "Relu") {
      activation_.alpha = 0;
    } else if (name == "Tanh" || name == "Sigmoid") {
      activation_.kind = name == "Tanh" ? kTanh : kSigmoid;
    } else if (name == "LeakyRelu") {
      activation_ = {kLeakyRelu, attributes.Float("activation_alpha", 0.01F)};
    } else if (name == "HardSigmoid") {
      activation_ = {kHardSigmoid, attributes.Float("activation_alpha", 0.2F),
                     attributes.Float("activation_beta", 0.5F)};
    } else {
      attributes.Fail(Unimplemented("an activation of '", name, "' is not supported"));
    }
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(CheckRank("A", in[0], 2, 2));
    SLUICE_RETURN_IF_ERROR(CheckRank("B", in[1], 2, 2));
    SLUICE_RETURN_IF_ERROR(FusedMatMul::Infer(in, out));
    return in.has(2) ? CheckBroadcastsTo("C", in[2], *out[0].dims) : absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    SLUICE_RETURN_IF_ERROR(FusedMatMul::Run(c));
    const float* addend = beta_ != 0 ? c.OptionalFloats(2) : nullptr;
    const Shape strides = addend ? kernels::BroadcastStrides(c.in[2].shape(), 2) : Shape();
    const int64_t columns = c.out[0].dim(1);
    c.pool.ForRanges(c.out[0].dim(0), columns, [&](Range rows, int /*thread*/) {
      for (int64_t row = rows.begin; row < rows.end; ++row) {
        float* y = c.out[0].data<float>() + row * columns;
        for (int64_t i = 0; addend && i < columns; ++i) {
          y[i] += beta_ * addend[row * strides[0] + i * strides[1]];
        }
        kernels::Activate(activation_, y, y, columns);
      }
    });
    return absl::OkStatus();
  }

 private:
  float beta_;
  kernels::Activation activation_;
};

const Registration kOperators[] = {
    Register<FusedMatMul>("com.microsoft::FusedMatMul", "float32, float32 -> float32"),
    Register<FusedGemm>("com.microsoft::FusedGemm", "float32, float32, float32? -> float32"),
};

}  // namespace
}  // namespace sluice
