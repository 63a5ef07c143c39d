// Products of 8-bit integers, with the conversions before and after them.
#include <array>

#include "graph_engine/ops/math/matrix_product.h"
#include "graph_engine/ops/quantized/dynamic.h"
#include "graph_engine/ops/quantized/matmul.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/kernels/loop_nest.h"

namespace sluice {
namespace {

// A list of A's scales would go with the columns of the result here, and not with its rows.
class MatMulIntegerToFloat : public IntegerMatMul {
 public:
  explicit MatMulIntegerToFloat(AttributeReader& attributes)
      : IntegerMatMul(attributes, {1, {2, 4}, {3, 5}, {}, 6}) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    if (in[2].rank() == 1 && ProvablyDifferent(in[2].dim(0), 1)) {
      return Unimplemented("a list for a_scale is not supported");
    }
    return IntegerMatMul::Infer(in, out);
  }
};

// DynamicQuantizeLinear of A, and then the product. A's parameters become two more inputs.
class DynamicQuantizeMatMul : public IntegerMatMul {
 public:
  explicit DynamicQuantizeMatMul(AttributeReader& attributes)
      : IntegerMatMul(attributes, {1, {5, 6}, {2, 3}, {}, 4}) {}

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    SLUICE_ASSIGN_OR_RETURN(const int64_t bytes, IntegerMatMul::ScratchBytes(in, threads));
    return RoundUp(in[0].size(), kAlignment) + bytes;
  }

  absl::Status Run(const RunContext& c) const override {
    const Tensor a(DType::kUint8, c.in[0].shape(), c.scratch);
    float scale = 0;
    uint8_t zero_point = 0;
    QuantizeDynamically(c.in[0], a.data<uint8_t>(), scale, zero_point, c.pool);
    const Tensor a_scale(DType::kFloat32, {}, &scale);
    const Tensor a_zero_point(DType::kUint8, {}, &zero_point);
    const auto given = [&](size_t i) { return c.in.has(i) ? &c.in[i] : nullptr; };
    const std::array inputs = {&a, given(1), given(2), given(3), given(4), &a_scale, &a_zero_point};
    std::byte* rest = c.scratch + RoundUp(a.size(), kAlignment);
    return IntegerMatMul::Run({inputs, c.out, rest, c.pool, nullptr, c.store, c.packed});
  }
};

// alpha * (A B + C), where C is in the units of the integer product. It is quantised again if the
// output has parameters.
class QGemm : public Operator {
 public:
  explicit QGemm(AttributeReader& attributes)
      : alpha_(attributes.Float("alpha", 1)),
        transpose_a_(attributes.Flag("transA")),
        transpose_b_(attributes.Flag("transB")) {}

  DType ChosenType(InputTypes in, size_t /*output*/) const override {
    return in.has(kOfY.zero_point) ? in[kOfY.zero_point].dtype : DType::kFloat32;
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    const TensorType& a = in[0];
    const TensorType& b = in[kB];
    SLUICE_RETURN_IF_ERROR(CheckRank("A", a, 2, 2));
    SLUICE_RETURN_IF_ERROR(CheckRank("B", b, 2, 2));
    SLUICE_ASSIGN_OR_RETURN(out[0].dims, MatMulDims({a.dim(transpose_a_), a.dim(!transpose_a_)},
                                                    {b.dim(transpose_b_), b.dim(!transpose_b_)}));
    if (in.has(kOfY.scale) != in.has(kOfY.zero_point)) {
      return InvalidArgument("expected both y_scale and y_zero_point or neither, found one");
    }
    SLUICE_RETURN_IF_ERROR(kOfA.Check("A", in));
    SLUICE_RETURN_IF_ERROR(kOfB.Check("B", in, out[0].dim(1)));
    SLUICE_RETURN_IF_ERROR(kOfY.Check("Y", in));
    return in.has(kC) ? CheckBroadcastsTo("C", in[kC], *out[0].dims) : absl::OkStatus();
  }

  absl::StatusOr<Tensor> Pack(InputTypes in, size_t input) const override {
    if (input != kB || in[kB].rank() != 2) return Tensor();
    return PackByteWeights(AsByteMatrix(in[kB].value, transpose_b_), in[kB].dtype);
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    return Arrays(in, nullptr, threads).bytes();
  }

  Work WorkOf(Tensors in, Tensors out, PackedInputs /*packed*/) const override {
    return IntegerGemmWork(out[0].size(), in[0].dim(!transpose_a_));
  }

  absl::Status Run(const RunContext& c) const override {
    const IntegerGemmScratch arrays = Arrays(c.in, c.scratch, c.pool.threads());
    const Tensor& y = c.out[0];
    const float scale = alpha_ * *c.in[kOfA.scale].data<float>();
    kernels::IntegerGemmProblem problem = {.a = AsByteMatrix(c.in[0], transpose_a_),
                                           .a_rows = kOfA.Read(c.in, c.in[0].dtype()),
                                           .b = c.Packed<int8_t>(kB),
                                           .columns = y.dim(1),
                                           .b_columns = kOfB.Read(c.in, c.in[kB].dtype()),
                                           .out = y.bytes(),
                                           .out_stride = y.dim(1),
                                           .out_rows = kOfY.Read(c.in, y.dtype())};
    problem.a_rows.scales = &scale;
    if (!problem.b) {
      kernels::PackBytes(AsByteMatrix(c.in[kB], transpose_b_), c.in[kB].dtype(), arrays.Packed(0));
      problem.b = arrays.Packed(0);
    }
    if (c.in.has(kC)) {
      const Shape strides = kernels::BroadcastStrides(c.in[kC].shape(), 2);
      problem.addend = c.in[kC].data<int32_t>();
      problem.addend_row_step = strides[0];
      problem.addend_column_step = strides[1];
    }
    kernels::IntegerGemm(problem, arrays.Widened(0), c.pool);
    return absl::OkStatus();
  }

 private:
  static constexpr size_t kB = 3;
  static constexpr size_t kC = 6;
  static constexpr Parameters kOfA = {1, 2};
  static constexpr Parameters kOfB = {4, 5};
  static constexpr Parameters kOfY = {7, 8};

  IntegerGemmScratch Arrays(Tensors in, std::byte* memory, int threads) const {
    return {memory, in[kB].dim(transpose_b_), in[kB].dim(!transpose_b_), 1, threads};
  }

  float alpha_;
  bool transpose_a_;
  bool transpose_b_;
};

const Registration kOperators[] = {
    Register<MatMulIntegerToFloat>("com.microsoft::MatMulIntegerToFloat",
                                   "int8|uint8, int8|uint8', float32, float32, int8|uint8?, "
                                   "int8|uint8'?, float32? -> float32"),
    Register<DynamicQuantizeMatMul>(
        "com.microsoft::DynamicQuantizeMatMul",
        "float32, int8|uint8, float32, int8|uint8?, float32? -> float32"),
    Register<QGemm>("com.microsoft::QGemm",
                    "int8|uint8, float32, int8|uint8, int8|uint8', float32, int8|uint8', int32?, "
                    "float32?, int8|uint8''? -> chosen"),
};

}  // namespace
}  // namespace sluice
