// Products with constant 8-bit weights, together with what follows them. kernels::IntegerGemm says
// what they compute.
#include "graph_engine/ops/quantized/fused.h"

#include "graph_engine/ops/math/activation.h"
#include "graph_engine/ops/math/matrix_product.h"
#include "graph_engine/ops/nn/filters.h"
#include "graph_engine/ops/quantized/matmul.h"
#include "graph_engine/ops/registry.h"
#include "runtime/kernels/copy.h"

namespace sluice::fused {
namespace {

class QuantizedProduct : public Operator {
 public:
  explicit QuantizedProduct(AttributeReader& attributes)
      : activation_(ReadFusedActivation(attributes)) {}

  DType ChosenType(InputTypes in, size_t /*output*/) const override {
    return in.has(kOfY.zero_point) ? in[kOfY.zero_point].dtype : DType::kFloat32;
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_ASSIGN_OR_RETURN(out[0].dims, ProductDims(in[kX], in[kWeights]));
    const Dim& columns = out[0].dim(-1);
    if (in.has(kBias)) SLUICE_RETURN_IF_ERROR(CheckDims("B", in[kBias], {columns}));
    SLUICE_RETURN_IF_ERROR(kOfWeights.Check("W", in, columns));
    SLUICE_RETURN_IF_ERROR(kOfX.Check("X", in));
    for (const Parameters of : {kOfY, kOfResidual, kOfProduct}) {
      SLUICE_RETURN_IF_ERROR(of.Check("Y", in));
    }
    if (!in.has(kResidual)) return absl::OkStatus();
    if ((in[kResidual].dtype == DType::kFloat32) != (out[0].dtype == DType::kFloat32)) {
      return InvalidArgument("residual: cannot add ", in[kResidual].dtype, " to ", out[0].dtype);
    }
    return CheckDims("residual", in[kResidual], *out[0].dims);
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    return IntegerGemmScratch(nullptr, Depth(in), 0, 0, threads).bytes();
  }

  Work WorkOf(Tensors in, Tensors out, PackedInputs /*packed*/) const override {
    return IntegerGemmWork(out[0].size(), Depth(in));
  }

 protected:
  absl::Status Multiply(const RunContext& c, const kernels::ImageWindow* window) const {
    if (!c.Packed<int8_t>(kWeights)) return Internal("the weights are not constant");
    const Tensor& y = c.out[0];
    const int64_t depth = Depth(c.in);
    kernels::IntegerGemmProblem problem = {
        .a = {c.in[kX].data<uint8_t>(), y.size() / y.dim(-1), depth, depth},
        .window = window,
        .a_rows = kOfX.Read(c.in, c.in[kX].dtype()),
        .b = c.Packed<int8_t>(kWeights),
        .columns = y.dim(-1),
        .b_columns = kOfWeights.Read(c.in, c.in[kWeights].dtype()),
        .addend_column_step = 1,
        .activation = activation_,
        .out = y.bytes(),
        .out_stride = y.dim(-1),
        .out_rows = kOfY.Read(c.in, y.dtype())};
    if (c.in.has(kBias) && c.in[kBias].dtype() == DType::kInt32) {
      problem.addend = c.in[kBias].data<int32_t>();
    } else {
      problem.bias = c.OptionalFloats(kBias);
    }
    if (y.dtype() == DType::kFloat32) {
      problem.residual = c.OptionalFloats(kResidual);
    } else if (c.in.has(kResidual)) {
      const DType dtype = c.in[kResidual].dtype();
      problem.byte_residual = {c.in[kResidual].data<uint8_t>(), kOfResidual.Read(c.in, dtype),
                               kOfProduct.Read(c.in, dtype)};
    }
    kernels::IntegerGemm(problem, IntegerGemmScratch(c.scratch, depth, 0, 0, 1).Widened(0), c.pool);
    return absl::OkStatus();
  }

 private:
  virtual absl::StatusOr<Dims> ProductDims(const TensorType& x, const TensorType& w) const = 0;
  virtual int64_t Depth(Tensors in) const = 0;

  kernels::Activation activation_;
};

class QuantizedLinear : public QuantizedProduct {
 public:
  explicit QuantizedLinear(AttributeReader& attributes)
      : QuantizedProduct(attributes), transposed_(attributes.Flag("transB")) {}

  absl::StatusOr<Tensor> Pack(InputTypes in, size_t input) const override {
    if (input != kWeights || in[input].rank() != 2) return Tensor();
    return PackByteWeights(AsByteMatrix(in[input].value, transposed_), in[input].dtype);
  }

  absl::Status Run(const RunContext& c) const override { return Multiply(c, nullptr); }

 private:
  absl::StatusOr<Dims> ProductDims(const TensorType& x, const TensorType& w) const override {
    SLUICE_RETURN_IF_ERROR(CheckRank("B", w, 2, 2));
    return MatMulDims(*x.dims, {w.dim(transposed_), w.dim(!transposed_)});
  }

  int64_t Depth(Tensors in) const override { return in[kX].dim(-1); }

  bool transposed_;
};

// Channels come last, and there is one group. W is in ONNX's layout.
class QuantizedConv : public QuantizedProduct {
 public:
  explicit QuantizedConv(AttributeReader& attributes)
      : QuantizedProduct(attributes), window_(attributes), filters_(attributes) {
    if (filters_.groups() != 1) attributes.Fail(Unimplemented("group: expected 1"));
  }

  absl::StatusOr<Tensor> Pack(InputTypes in, size_t input) const override {
    const Tensor& w = in[input].value;
    if (input != kWeights || !filters_.CanPack(w)) return Tensor();
    const int64_t depth = FilterDepth(w);
    const int64_t taps = depth / w.dim(1);
    SLUICE_ASSIGN_OR_RETURN(const Tensor reordered,
                            Tensor::Allocate(w.dtype(), {w.dim(0), taps, w.dim(1)}));
    kernels::CopyStrided(w.dtype(), reordered.shape(), w.bytes(), {depth, 1, taps},
                         reordered.bytes(), {depth, w.dim(1), 1}, ThreadPool::Serial());
    return PackByteWeights(AsByteMatrix(reordered.Reshaped({w.dim(0), depth}), true), w.dtype());
  }

  absl::Status Run(const RunContext& c) const override {
    const kernels::ImageWindow window =
        window_.PlaceChannelsLast(c.in[kX], FilterTaps(c.in[kWeights]));
    return Multiply(c, &window);
  }

 private:
  absl::StatusOr<Dims> ProductDims(const TensorType& x, const TensorType& w) const override {
    return filters_.ConvolvedDims(x, w, window_, Layout::kChannelsLast);
  }

  int64_t Depth(Tensors in) const override { return FilterDepth(in[kWeights]); }

  Window window_;
  Filters filters_;
};

constexpr std::string_view kSignature =
    "int8|uint8, int8|uint8', float32|int32?, float32|int8|uint8?, float32?, int8|uint8?, "
    "float32?, "
    "int8|uint8'?, float32?, int8|uint8''?, float32?, float32|int8|uint8?, float32?, "
    "float32|int8|uint8? -> chosen";

const Registration kOperators[] = {
    Register<QuantizedLinear>("sluice.QuantizedLinear", kSignature),
    Register<QuantizedConv>("sluice.QuantizedConv", kSignature),
};

}  // namespace
}  // namespace sluice::fused
