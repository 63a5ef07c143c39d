// Matrix products.
#include "graph_engine/ops/math/activation.h"
#include "graph_engine/ops/math/matrix_product.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/scalar.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/kernels/copy.h"
#include "runtime/kernels/gemm.h"
#include "runtime/kernels/loop_nest.h"
#include "runtime/kernels/short_gemm.h"

namespace sluice {
namespace {

using kernels::RowSource;

Dims MatrixDims(const TensorType& matrix, bool transposed) {
  return {matrix.dim(transposed), matrix.dim(!transposed)};
}

kernels::StridedMatrix AsMatrix(const Tensor& t, bool transposed) {
  if (transposed) return {t.data<float>(), t.dim(1), t.dim(0), 1, t.dim(1)};
  return {t.data<float>(), t.dim(0), t.dim(1), t.dim(1), 1};
}

// NumPy's matmul, in the cases that sluice.Linear does not cover.
class MatMul : public Operator {
 public:
  explicit MatMul(AttributeReader& /*attributes*/) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_ASSIGN_OR_RETURN(out[0].dims, MatMulDims(*in[0].dims, *in[1].dims));
    return absl::OkStatus();
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    return MatrixProduct(in[0], in[1]).ScratchBytes(threads);
  }

  Work WorkOf(Tensors in, Tensors out, PackedInputs /*packed*/) const override {
    return MatrixProduct(in[0], in[1]).WorkOf(out[0]);
  }

  absl::Status Run(const RunContext& c) const override {
    MatrixProduct(c.in[0], c.in[1]).Run(c.out[0], c.scratch, c.pool);
    return absl::OkStatus();
  }
};

// alpha * A B + beta * C, likewise.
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
    SLUICE_ASSIGN_OR_RETURN(
        out[0].dims, MatMulDims(MatrixDims(in[0], transpose_a_), MatrixDims(in[1], transpose_b_)));
    return in.has(2) ? CheckBroadcastsTo("C", in[2], *out[0].dims) : absl::OkStatus();
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    const Tensor a = LeftOperand(in[0], nullptr);
    SLUICE_ASSIGN_OR_RETURN(const int64_t bytes,
                            MatrixProduct(a, in[1], transpose_b_).ScratchBytes(threads));
    return CopyBytes(a) + bytes;
  }

  Work WorkOf(Tensors in, Tensors out, PackedInputs /*packed*/) const override {
    return MatrixProduct(LeftOperand(in[0], nullptr), in[1], transpose_b_).WorkOf(out[0]);
  }

  absl::Status Run(const RunContext& c) const override {
    const Tensor a = LeftOperand(c.in[0], c.scratch);
    if (transpose_a_) {
      kernels::CopyStrided(a.dtype(), a.shape(), c.in[0].bytes(), {1, a.dim(0)}, a.bytes(),
                           {a.dim(1), 1}, c.pool);
    }
    MatrixProduct(a, c.in[1], transpose_b_).Run(c.out[0], c.scratch + CopyBytes(a), c.pool);
    const Tensor* addend = c.in.has(2) && beta_ != 0 ? &c.in[2] : nullptr;
    VisitDType(a.dtype(), [&]<typename T>() { ScaleAndAdd<T>(c.out[0], addend); });
    return absl::OkStatus();
  }

 private:
  // If it is transposed, that is done into `copy`.
  Tensor LeftOperand(const Tensor& a, std::byte* copy) const {
    if (transpose_a_) return {a.dtype(), {a.dim(1), a.dim(0)}, copy};
    return {a.dtype(), a.shape(), a.bytes()};
  }
  int64_t CopyBytes(const Tensor& a) const { return transpose_a_ ? RoundUp(a.byte_size(), 64) : 0; }

  template <typename T>
  void ScaleAndAdd(const Tensor& product, const Tensor* addend) const {
    // A long double holds any int64 exactly.
    using Real = std::conditional_t<std::is_floating_point_v<T>, T, long double>;
    const bool unscaled = alpha_ == 1 && beta_ == 1;
    const Shape strides = addend ? kernels::BroadcastStrides(addend->shape(), 2) : Shape();
    T* out = product.data<T>();
    for (int64_t row = 0; row < product.dim(0); ++row) {
      for (int64_t column = 0; column < product.dim(1); ++column, ++out) {
        const T term = addend ? addend->data<T>()[row * strides[0] + column * strides[1]] : T{0};
        *out = unscaled ? kPlus(*out, term)
                        : Convert<T>(alpha_ * Convert<Real>(*out) + beta_ * Convert<Real>(term));
      }
    }
  }

  float alpha_;
  float beta_;
  bool transpose_a_;
  bool transpose_b_;
};

// activation(x W + bias + residual), where W is a constant matrix.
class Linear : public Operator {
 public:
  explicit Linear(AttributeReader& attributes)
      : transposed_(attributes.Flag("transB")),
        narrow_(attributes.Choice<bool>("method", {"direct", "int16"})),
        activation_(ReadFusedActivation(attributes)) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(CheckRank("B", in[1], 2, 2));
    SLUICE_ASSIGN_OR_RETURN(out[0].dims, MatMulDims(*in[0].dims, MatrixDims(in[1], transposed_)));
    const Dims& dims = *out[0].dims;
    if (in.has(2)) SLUICE_RETURN_IF_ERROR(CheckDims("bias", in[2], {dims.back()}));
    return in.has(3) ? CheckDims("residual", in[3], dims) : absl::OkStatus();
  }

  absl::StatusOr<Tensor> Pack(InputTypes in, size_t input) const override {
    if (input != 1) return Tensor();
    const kernels::StridedMatrix matrix = AsMatrix(in[1].value, transposed_);
    return narrow_ ? kernels::PackShorts(matrix) : PackWeights(matrix);
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    if (!narrow_) return 0;
    return kernels::ShortGemmScratchBytes(in[0].size() / in[0].dim(-1), in[0].dim(-1), threads);
  }

  Work WorkOf(Tensors in, Tensors out, PackedInputs /*packed*/) const override {
    const Work work =
        Computing(GemmKernel(true), DType::kFloat32, {2, out[0].size(), in[0].dim(-1)});
    return narrow_ ? Work{"int16_gemm", work.operations, Work::Arithmetic::kInt16} : work;
  }

  absl::Status Run(const RunContext& c) const override {
    const kernels::PackedMatrix weights = {c.Packed(1), c.in[0].dim(-1), c.out[0].dim(-1)};
    if (!weights.data) return Internal("the weights are not constant");
    const int64_t rows = c.out[0].size() / weights.columns;
    const kernels::GemmProblem problem = {
        RowSource::Matrix(c.in[0].data<float>(), rows, weights.depth, weights.depth),
        weights,
        c.out[0].data<float>(),
        weights.columns,
        {c.OptionalFloats(2), c.OptionalFloats(3), activation_}};
    if (narrow_) {
      kernels::ShortGemm(problem, reinterpret_cast<float*>(c.scratch), c.pool);
    } else {
      kernels::Gemm(problem, c.pool);
    }
    return absl::OkStatus();
  }

 private:
  bool transposed_;
  bool narrow_;
  kernels::Activation activation_;
};

const Registration kOperators[] = {
    Register<MatMul>("MatMul", "number, number -> number"),
    Register<Gemm>("Gemm", "number, number, number? -> number"),
    Register<Linear>("sluice.Linear", "float32, float32, float32?, float32? -> float32"),
};

}  // namespace
}  // namespace sluice
