// Turning floats into quantised numbers, and back.
#include "runtime/kernels/quantize.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "graph_engine/ops/quantized/parameters.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/tensor/narrow.h"

namespace sluice {
namespace {

constexpr Parameters kParameters = {1, 2};

// Whose definition an operator follows. Those of com.microsoft always divide in float32.
enum class Domain : uint8_t { kOnnx, kMicrosoft };

bool IsQuantizedType(DType dtype) {
  if (IsNarrow(dtype)) return !IsHalf(dtype) && dtype != DType::kFloat8E8M0;
  return dtype != DType::kBool && SizeOf(dtype) <= 2;
}

// The nearest number of a float type. Any other type leaves it as it is.
double RoundTo(DType dtype, double x) {
  if (dtype == DType::kFloat32) return static_cast<float>(x);
  if (!IsHalf(dtype)) return x;
  uint16_t bits = 0;
  StoreNarrow(dtype, &bits, 0, x);
  return LoadNarrow(dtype, &bits, 0);
}

// Parameters go with the whole tensor, with each position on an axis, or with blocks along one.
class LinearBase : public Operator {
 public:
  explicit LinearBase(AttributeReader& attributes)
      : output_type(attributes.ElementType("output_dtype")),
        axis_(attributes.Int("axis", 1)),
        block_size_(attributes.Int("block_size", 0)) {
    if (block_size_ < 0) {
      attributes.Fail(InvalidArgument("block_size: expected 0 or more, found ", block_size_));
    }
  }

  Work WorkOf(Tensors in, Tensors out, PackedInputs /*packed*/) const override {
    return Computing(IsVectorised(in, out[0]) ? "vector" : "plain", DType::kFloat32,
                     {2, in[0].size()});
  }

 protected:
  absl::Status InferDims(InputTypes in, OutputTypes out) const {
    const TensorType& x = in[0];
    const TensorType& scale = in[1];
    out[0].dims = x.dims;
    const Dim scales = Product(*scale.dims);
    if (scales == 1) return kParameters.Check("x", in);
    if (!scales.is_constant()) return absl::OkStatus();
    SLUICE_ASSIGN_OR_RETURN(const int64_t axis, ResolveAxis(axis_, x.rank()));
    Dims expected = {x.dim(axis)};
    if (block_size_ > 0) {
      expected = *x.dims;
      expected[axis] = FloorDiv(x.dim(axis) - 1, block_size_) + 1;
    }
    SLUICE_RETURN_IF_ERROR(CheckDims("the scale", scale, expected));
    return in.has(2) ? CheckDims("the zero point", in[2], expected) : absl::OkStatus();
  }

  void ForEachRun(const RunContext& c, absl::FunctionRef<void(const ParameterRun&)> work) const {
    c.pool.ForRanges(c.in[0].size(), 1, [&](Range range, int /*thread*/) {
      for (int64_t first = range.begin; first < range.end;) {
        ParameterRun run = RunAt(c.in, first);
        run.count = std::min(run.count, range.end - first);
        work(run);
        first += run.count;
      }
    });
  }

  static kernels::Quantization ForBytes(Tensors in, DType dtype, const ParameterRun& run) {
    kernels::Quantization quantization = kParameters.Read(in, dtype).From(run.parameter);
    quantization.scale_step = quantization.zero_step = run.step;
    return quantization;
  }

  const std::optional<DType> output_type;

 private:
  virtual bool IsVectorised(Tensors in, const Tensor& y) const = 0;

  ParameterRun RunAt(Tensors in, int64_t first) const {
    if (in[1].size() == 1) return {first, INT64_MAX, 0, 0};
    return FindParameterRun({in[0].shape(), FromFront(axis_, in[0].rank())}, block_size_, first);
  }

  int64_t axis_;
  int64_t block_size_;
};

class QuantizeLinear : public LinearBase {
 public:
  QuantizeLinear(AttributeReader& attributes, Domain domain)
      : LinearBase(attributes),
        precision_(domain == Domain::kOnnx ? attributes.ElementType("precision") : DType::kFloat32),
        narrowing_({.saturate = attributes.Flag("saturate", true)}) {
    if (precision_ && !(IsFloat(*precision_) && SizeOf(*precision_) > 1)) {
      attributes.Fail(
          Unimplemented("precision: expected a float of 16 bits or more, found ", *precision_));
    }
  }

  DType ChosenType(InputTypes in, size_t /*output*/) const override {
    return output_type.value_or(in.has(2) ? in[2].dtype : DType::kUint8);
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    if (!IsQuantizedType(out[0].dtype)) {
      return InvalidArgument("expected to make a quantised type, found ", out[0].dtype);
    }
    if (in.has(2) && in[2].dtype != out[0].dtype) {
      return InvalidArgument("the zero point: expected ", out[0].dtype, ", found ", in[2].dtype);
    }
    return InferDims(in, out);
  }

  absl::Status Run(const RunContext& c) const override {
    const Tensor& x = c.in[0];
    const Tensor& y = c.out[0];
    const DType precision = Precision(c.in);
    const bool vectorised = IsVectorised(c.in, y);
    ForEachRun(c, [&](const ParameterRun& s) {
      if (vectorised) {
        kernels::Quantize(x.data<float>() + s.first, ForBytes(c.in, y.dtype(), s),
                          y.data<uint8_t>() + s.first, s.count);
        return;
      }
      for (int64_t i = 0; i < s.count; ++i) {
        const int64_t parameter = s.parameter + i * s.step;
        const double quotient = RoundTo(precision, x.At<double>(s.first + i)) /
                                RoundTo(precision, c.in[1].At<double>(parameter));
        Store(RoundTo(precision, quotient), c.in.has(2) ? c.in[2].At<double>(parameter) : 0, y,
              s.first + i);
      }
    });
    return absl::OkStatus();
  }

 private:
  DType Precision(Tensors in) const { return precision_.value_or(in[1].dtype()); }

  bool IsVectorised(Tensors in, const Tensor& y) const override {
    return in[0].dtype() == DType::kFloat32 && in[1].dtype() == DType::kFloat32 &&
           Precision(in) == DType::kFloat32 && kernels::IsByteInteger(y.dtype());
  }

  void Store(double quotient, double zero_point, const Tensor& y, int64_t index) const {
    if (IsFloat(y.dtype())) {
      // Adding zero would lose the sign of -0.
      StoreNarrow(y.dtype(), y.bytes(), index, zero_point == 0 ? quotient : quotient + zero_point,
                  narrowing_);
      return;
    }
    const auto [lowest, highest] = kernels::LimitsOf(y.dtype());
    const auto integer = static_cast<int32_t>(
        std::fmin(std::fmax(std::rint(quotient) + zero_point, lowest), highest));
    if (SizeOf(y.dtype()) == 2) {
      y.data<uint16_t>()[index] = integer;
    } else {
      y.data<uint8_t>()[index] = integer;
    }
  }

  std::optional<DType> precision_;
  Narrowing narrowing_;
};

class DequantizeLinear : public LinearBase {
 public:
  using LinearBase::LinearBase;

  DType ChosenType(InputTypes in, size_t /*output*/) const override {
    return output_type.value_or(in[1].dtype);
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    if (!IsQuantizedType(in[0].dtype) && in[0].dtype != DType::kInt32) {
      return InvalidArgument("x: expected a quantised type, found ", in[0].dtype);
    }
    if (out[0].dtype != DType::kFloat32 && !IsHalf(out[0].dtype)) {
      return InvalidArgument("expected to make float32, float16 or bfloat16, found ", out[0].dtype);
    }
    return InferDims(in, out);
  }

  absl::Status Run(const RunContext& c) const override {
    const Tensor& x = c.in[0];
    const Tensor& y = c.out[0];
    const bool vectorised = IsVectorised(c.in, y);
    ForEachRun(c, [&](const ParameterRun& s) {
      if (vectorised) {
        kernels::Dequantize(x.data<uint8_t>() + s.first, ForBytes(c.in, x.dtype(), s),
                            y.data<float>() + s.first, s.count);
        return;
      }
      for (int64_t i = 0; i < s.count; ++i) {
        const int64_t parameter = s.parameter + i * s.step;
        const double zero_point = c.in.has(2) ? c.in[2].At<double>(parameter) : 0;
        const float value = static_cast<float>(x.At<double>(s.first + i) - zero_point) *
                            c.in[1].At<float>(parameter);
        if (IsHalf(y.dtype())) {
          StoreNarrow(y.dtype(), y.bytes(), s.first + i, value);
        } else {
          y.data<float>()[s.first + i] = value;
        }
      }
    });
    return absl::OkStatus();
  }

 private:
  bool IsVectorised(Tensors in, const Tensor& y) const override {
    return kernels::IsByteInteger(in[0].dtype()) && in[1].dtype() == DType::kFloat32 &&
           y.dtype() == DType::kFloat32;
  }
};

constexpr std::string_view kQuantize =
    "float32|float16|bfloat16|int32, float32|float16|bfloat16|int32|float8_e8m0fnu, "
    "integer|narrow? -> chosen";
constexpr std::string_view kDequantize =
    "integer|narrow, float32|float16|bfloat16|float8_e8m0fnu, integer|narrow? -> chosen";

const Registration kOperators[] = {
    Register<QuantizeLinear>("QuantizeLinear", kQuantize, Domain::kOnnx),
    Register<QuantizeLinear>("com.microsoft::QuantizeLinear", kQuantize, Domain::kMicrosoft),
    Register<DequantizeLinear>("DequantizeLinear", kDequantize),
    Register<DequantizeLinear>("com.microsoft::DequantizeLinear", kDequantize),
};

}  // namespace
}  // namespace sluice
