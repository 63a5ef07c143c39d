// Matrix products.
#include "graph_engine/ops/math/activation.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "runtime/kernels/copy.h"
#include "runtime/kernels/gemm.h"
#include "runtime/kernels/loop_nest.h"

namespace sluice {
namespace {

using kernels::PackedSize;
using kernels::PackMatrix;
using kernels::RowSource;

absl::Status CheckDepths(const TensorType& a, const Dim& a_depth, const TensorType& b,
                         const Dim& b_depth) {
  if (!ProvablyDifferent(a_depth, b_depth)) return absl::OkStatus();
  return InvalidArgument("cannot multiply ", DimsToString(*a.dims), " by ", DimsToString(*b.dims),
                         ": the inner sizes are ", a_depth, " and ", b_depth);
}

kernels::StridedMatrix AsMatrix(const Tensor& t, bool transposed) {
  if (transposed) return {t.data<float>(), t.dim(1), t.dim(0), 1, t.dim(1)};
  return {t.data<float>(), t.dim(0), t.dim(1), t.dim(1), 1};
}

// The dimensions before the last two.
template <typename T>
std::span<const T> Batch(std::span<const T> dims) {
  return dims.first(std::max<size_t>(dims.size(), 2) - 2);
}

// NumPy's matmul, for a right operand that is not constant.
class MatMul : public Operator {
 public:
  explicit MatMul(AttributeReader& /*attributes*/) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    const TensorType& a = in[0];
    const TensorType& b = in[1];
    SLUICE_RETURN_IF_ERROR(CheckRank("A", a, 1, INT64_MAX));
    SLUICE_RETURN_IF_ERROR(CheckRank("B", b, 1, INT64_MAX));
    SLUICE_RETURN_IF_ERROR(CheckDepths(a, a.dim(-1), b, b.dim(b.rank() > 1 ? -2 : 0)));
    SLUICE_ASSIGN_OR_RETURN(out[0].dims, BroadcastDims(Batch<Dim>(*a.dims), Batch<Dim>(*b.dims)));
    if (a.rank() > 1) out[0].dims->push_back(a.dim(-2));
    if (b.rank() > 1) out[0].dims->push_back(b.dim(-1));
    return absl::OkStatus();
  }

  // A single right operand is packed once; otherwise each thread packs its own.
  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    const bool single = NumElements(Batch<int64_t>(in[1].shape())) == 1;
    return (single ? 1 : threads) * PackedSize(in[0].dim(-1), Columns(in[1])) * sizeof(float);
  }

  absl::Status Run(const RunContext& c) const override {
    const Tensor& a = c.in[0];
    const Tensor& b = c.in[1];
    const int64_t depth = a.dim(-1);
    const int64_t columns = Columns(b);
    const auto multiply = [&](int64_t a_row, int64_t b_matrix, int64_t out_row, int64_t rows,
                              int thread, ThreadPool& pool) {
      const kernels::PackedMatrix packed =
          PackMatrix({b.data<float>() + b_matrix * depth * columns, depth, columns, columns, 1},
                     reinterpret_cast<float*>(c.scratch) + thread * PackedSize(depth, columns));
      kernels::Gemm({RowSource::Matrix(a.data<float>() + a_row * depth, rows, depth, depth), packed,
                     c.out[0].data<float>() + out_row * columns, columns},
                    pool);
    };
    const auto a_batch = Batch<int64_t>(a.shape());
    const auto b_batch = Batch<int64_t>(b.shape());
    if (NumElements(b_batch) == 1) {
      multiply(0, 0, 0, c.out[0].size() / columns, 0, c.pool);
      return absl::OkStatus();
    }

    const int64_t rows = a.rank() > 1 ? a.dim(-2) : 1;
    const size_t rank = std::max(a_batch.size(), b_batch.size());
    const auto batch = std::span(c.out[0].shape()).first(rank);
    const kernels::LoopNest<2> nest(batch, {kernels::BroadcastStrides(a_batch, rank),
                                            kernels::BroadcastStrides(b_batch, rank)});
    const auto one = [&](int64_t i, int thread, ThreadPool& pool) {
      const auto [a_matrix, b_matrix] = nest.Locate(i);
      multiply(a_matrix * rows, b_matrix, i * rows, rows, thread, pool);
    };
    const int64_t count = NumElements(batch);
    if (count < c.pool.threads()) {
      for (int64_t i = 0; i < count; ++i) one(i, 0, c.pool);
    } else {
      c.pool.ForEach(count, [&](int64_t i, int thread) { one(i, thread, ThreadPool::Serial()); });
    }
    return absl::OkStatus();
  }

 private:
  static int64_t Columns(const Tensor& b) { return b.rank() > 1 ? b.dim(-1) : 1; }
};

// alpha * A B + beta * C, in the cases that sluice.Linear does not cover.
class Gemm : public Operator {
 public:
  explicit Gemm(AttributeReader& attributes)
      : alpha_(attributes.Float("alpha", 1)),
        beta_(attributes.Float("beta", 1)),
        transpose_a_(attributes.Flag("transA")),
        transpose_b_(attributes.Flag("transB")) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(CheckRank("A", in[0], 2, 2));
    SLUICE_RETURN_IF_ERROR(CheckRank("B", in[1], 2, 2));
    SLUICE_RETURN_IF_ERROR(
        CheckDepths(in[0], in[0].dim(!transpose_a_), in[1], in[1].dim(transpose_b_)));
    out[0].dims = {in[0].dim(transpose_a_), in[1].dim(!transpose_b_)};
    return in.has(2) ? CheckBroadcastsTo("C", in[2], *out[0].dims) : absl::OkStatus();
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int /*threads*/) const override {
    const kernels::StridedMatrix b = AsMatrix(in[1], transpose_b_);
    return (PackedSize(b.rows, b.columns) + (transpose_a_ ? in[0].size() : 0)) * sizeof(float);
  }

  absl::Status Run(const RunContext& c) const override {
    auto* scratch = reinterpret_cast<float*>(c.scratch);
    const kernels::PackedMatrix b = PackMatrix(AsMatrix(c.in[1], transpose_b_), scratch);
    const int64_t rows = c.out[0].dim(0);
    float* a = c.in[0].data<float>();
    if (transpose_a_) {
      a = scratch + PackedSize(b.depth, b.columns);
      kernels::Transpose(c.in[0].data<float>(), rows, a, b.depth, b.depth, rows);
    }
    auto* out = c.out[0].data<float>();
    kernels::Gemm({RowSource::Matrix(a, rows, b.depth, b.depth), b, out, b.columns}, c.pool);

    const float* addend = beta_ != 0 ? c.OptionalFloats(2) : nullptr;
    const Shape strides = addend ? kernels::BroadcastStrides(c.in[2].shape(), 2) : Shape();
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t column = 0; column < b.columns; ++column, ++out) {
        *out *= alpha_;
        if (addend) *out += beta_ * addend[row * strides[0] + column * strides[1]];
      }
    }
    return absl::OkStatus();
  }

 private:
  float alpha_;
  float beta_;
  bool transpose_a_;
  bool transpose_b_;
};

// activation(x W + bias + residual), where W is a constant matrix.
class Linear : public Operator {
 public:
  explicit Linear(AttributeReader& attributes)
      : transposed_(attributes.Flag("transB")), activation_(ReadFusedActivation(attributes)) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(CheckRank("A", in[0], 1, INT64_MAX));
    SLUICE_RETURN_IF_ERROR(CheckRank("B", in[1], 2, 2));
    SLUICE_RETURN_IF_ERROR(CheckDepths(in[0], in[0].dim(-1), in[1], in[1].dim(transposed_)));
    Dims& dims = *(out[0].dims = in[0].dims);
    dims.back() = in[1].dim(!transposed_);
    if (in.has(2)) SLUICE_RETURN_IF_ERROR(CheckDims("bias", in[2], {dims.back()}));
    return in.has(3) ? CheckDims("residual", in[3], dims) : absl::OkStatus();
  }

  absl::StatusOr<Tensor> Pack(InputTypes in, size_t input) const override {
    if (input != 1) return Tensor();
    const kernels::StridedMatrix matrix = AsMatrix(in[1].value, transposed_);
    SLUICE_ASSIGN_OR_RETURN(
        Tensor packed,
        Tensor::Allocate(DType::kFloat32, {PackedSize(matrix.rows, matrix.columns)}));
    PackMatrix(matrix, packed.data<float>());
    return packed;
  }

  absl::Status Run(const RunContext& c) const override {
    const kernels::PackedMatrix weights = {c.Packed(1), c.in[0].dim(-1), c.out[0].dim(-1)};
    if (!weights.data) return Internal("the weights are not constant");
    const int64_t rows = c.out[0].size() / weights.columns;
    kernels::Gemm({RowSource::Matrix(c.in[0].data<float>(), rows, weights.depth, weights.depth),
                   weights,
                   c.out[0].data<float>(),
                   weights.columns,
                   {c.OptionalFloats(2), c.OptionalFloats(3), activation_}},
                  c.pool);
    return absl::OkStatus();
  }

 private:
  bool transposed_;
  kernels::Activation activation_;
};

const Registration kOperators[] = {
    Register<MatMul>("MatMul", "float32, float32 -> float32"),
    Register<Gemm>("Gemm", "float32, float32, float32? -> float32"),
    Register<Linear>("sluice.Linear", "float32, float32, float32?, float32? -> float32"),
};

}  // namespace
}  // namespace sluice
