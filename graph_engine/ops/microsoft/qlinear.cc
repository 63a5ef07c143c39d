#include "graph_engine/ops/microsoft/qlinear.h"

#include <algorithm>
#include <array>

#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/kernels/activation.h"
#include "runtime/kernels/arithmetic.h"
#include "runtime/kernels/loop_nest.h"

namespace sluice {

absl::Status CheckScalesAt(InputTypes in, std::initializer_list<size_t> scales) {
  for (const size_t scale : scales) {
    if (!in.has(scale)) return InvalidArgument("input ", scale, " is missing");
    SLUICE_RETURN_IF_ERROR(CheckOneElement("a scale", in[scale]));
    if (in.has(scale + 1)) SLUICE_RETURN_IF_ERROR(CheckOneElement("a zero point", in[scale + 1]));
  }
  return absl::OkStatus();
}

namespace {

// The floats that exist at once, on the stack.
constexpr int64_t kPiece = 512;

// `count` numbers of an input from `first` on. With a step of 0, they are all that one.
void Load(const RunContext& c, size_t input, int64_t first, int64_t step, int64_t count,
          float* to) {
  kernels::Dequantize(c.in[input].data<uint8_t>() + first, ParametersAt(c, input + 1), to,
                      step == 0 ? 1 : count);
  if (step == 0) std::fill(to + 1, to + count, *to);
}

// Makes `length` elements of the output from `first` on, with the scale at input `scale`.
// `compute(i, count, y)` sets y to the numbers of `count` of them, from the ith.
void ForEachPiece(const RunContext& c, size_t scale, int64_t first, int64_t length,
                  absl::FunctionRef<void(int64_t, int64_t, float*)> compute) {
  float y[kPiece];
  for (int64_t i = 0; i < length; i += kPiece) {
    const int64_t count = std::min(kPiece, length - i);
    compute(i, count, y);
    kernels::Quantize(y, ParametersAt(c, scale), c.out[0].data<uint8_t>() + first + i, count);
  }
}

// A walk over some inputs and, last, the output that they broadcast to.
template <size_t kArrays>
kernels::LoopNest<kArrays> Broadcasting(const RunContext& c,
                                        const std::array<size_t, kArrays - 1>& inputs) {
  const Shape& shape = c.out[0].shape();
  std::array<Shape, kArrays> strides;
  for (size_t i = 0; i < inputs.size(); ++i) {
    strides[i] = kernels::BroadcastStrides(c.in[inputs[i]].shape(), shape.size());
  }
  strides.back() = kernels::DenseStrides(shape);
  return {shape, strides};
}

class QLinearActivation : public Operator {
 public:
  QLinearActivation(AttributeReader& attributes, kernels::Activation::Kind kind)
      : activation_({kind}) {
    if (kind == kernels::Activation::Kind::kLeakyRelu) {
      activation_.alpha = attributes.Float("alpha", 0.01F);
    }
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    out[0].dims = in[0].dims;
    return CheckScalesAt(in, {1, 3});
  }

  Work WorkOf(Tensors /*in*/, Tensors out, PackedInputs /*packed*/) const override {
    return Computing("vector", DType::kFloat32, {out[0].size()});
  }

  absl::Status Run(const RunContext& c) const override {
    c.pool.ForRanges(c.in[0].size(), 2, [&](Range range, int /*thread*/) {
      ForEachPiece(c, 3, range.begin, range.size(), [&](int64_t i, int64_t count, float* y) {
        Load(c, 0, range.begin + i, 1, count, y);
        kernels::Activate(activation_, y, y, count);
      });
    });
    return absl::OkStatus();
  }

 private:
  kernels::Activation activation_;
};

class QLinearArithmetic : public Operator {
 public:
  QLinearArithmetic(AttributeReader& /*attributes*/, kernels::Arithmetic operation)
      : operation_(operation) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(CheckScalesAt(in, {1, 4, 6}));
    if (!in.has(3)) return InvalidArgument("input 3 is missing");
    SLUICE_ASSIGN_OR_RETURN(out[0].dims, BroadcastDims(*in[0].dims, *in[3].dims));
    return absl::OkStatus();
  }

  Work WorkOf(Tensors /*in*/, Tensors out, PackedInputs /*packed*/) const override {
    return Computing("vector", DType::kFloat32, {out[0].size()});
  }

  absl::Status Run(const RunContext& c) const override {
    const auto nest = Broadcasting<3>(c, {0, 3});
    nest.ForEachRun(c.pool, [&](const auto& at, int64_t length) {
      const auto& step = nest.inner_steps();
      ForEachPiece(c, 6, at[2], length, [&](int64_t i, int64_t count, float* y) {
        float b[kPiece];
        Load(c, 0, at[0] + i * step[0], step[0], count, y);
        Load(c, 3, at[1] + i * step[1], step[1], count, b);
        kernels::Calculate(operation_, y, 1, b, 1, y, count);
      });
    });
    return absl::OkStatus();
  }

 private:
  kernels::Arithmetic operation_;
};

class QLinearWhere : public Operator {
 public:
  explicit QLinearWhere(AttributeReader& /*attributes*/) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_ASSIGN_OR_RETURN(const Dims dims, BroadcastDims(*in[1].dims, *in[4].dims));
    SLUICE_ASSIGN_OR_RETURN(out[0].dims, BroadcastDims(*in[0].dims, dims));
    return CheckScalesAt(in, {2, 5, 7});
  }

  Work WorkOf(Tensors /*in*/, Tensors out, PackedInputs /*packed*/) const override {
    return Computing("vector", DType::kFloat32, {out[0].size()});
  }

  absl::Status Run(const RunContext& c) const override {
    const auto nest = Broadcasting<4>(c, {0, 1, 4});
    nest.ForEachRun(c.pool, [&](const auto& at, int64_t length) {
      const auto& step = nest.inner_steps();
      ForEachPiece(c, 7, at[3], length, [&](int64_t i, int64_t count, float* y) {
        float otherwise[kPiece];
        Load(c, 1, at[1] + i * step[1], step[1], count, y);
        Load(c, 4, at[2] + i * step[2], step[2], count, otherwise);
        const bool* condition = c.in[0].data<bool>() + at[0] + i * step[0];
        for (int64_t k = 0; k < count; ++k) y[k] = condition[k * step[0]] ? y[k] : otherwise[k];
      });
    });
    return absl::OkStatus();
  }
};

// The output's parameters come first.
class QLinearConcat : public Operator {
 public:
  explicit QLinearConcat(AttributeReader& attributes)
      : axis_(attributes.Require<int64_t>("axis")) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    if (in.size() % 3 != 2) return InvalidArgument("expected 3n+2 inputs, found ", in.size());
    SLUICE_RETURN_IF_ERROR(CheckScalesAt(in, {0}));
    SLUICE_ASSIGN_OR_RETURN(const int64_t axis, ResolveAxis(axis_, in[2].rank()));
    Dims dims = *in[2].dims;
    Dim total = 0;
    for (size_t i = 2; i < in.size(); i += 3) {
      if (in[i].dtype != in[1].dtype || in[i + 1].dtype != DType::kFloat32 ||
          in[i + 2].dtype != in[1].dtype) {
        return InvalidArgument("from input ", i, ": expected ", in[1].dtype, ", float32 and ",
                               in[1].dtype, ", found ", in[i].dtype, ", ", in[i + 1].dtype, " and ",
                               in[i + 2].dtype);
      }
      SLUICE_RETURN_IF_ERROR(CheckScalesAt(in, {i + 1}));
      SLUICE_RETURN_IF_ERROR(CheckRank("a part", in[i], in[2].rank(), in[2].rank()));
      dims[axis] = in[i].dim(axis);
      SLUICE_RETURN_IF_ERROR(CheckDims("a part", in[i], dims));
      total = total + dims[axis];
    }
    dims[axis] = total;
    out[0].dims = dims;
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    const int64_t axis = FromFront(axis_, c.out[0].rank());
    const AxisSplit whole(c.out[0].shape(), axis);
    c.pool.ForRanges(whole.outer, whole.size * whole.inner, [&](Range range, int /*thread*/) {
      int64_t at = range.begin * whole.size * whole.inner;
      for (int64_t outer = range.begin; outer < range.end; ++outer) {
        for (size_t part = 2; part < c.in.size(); part += 3) {
          const int64_t length = c.in[part].dim(axis) * whole.inner;
          ForEachPiece(c, 0, at, length, [&](int64_t i, int64_t count, float* y) {
            Load(c, part, outer * length + i, 1, count, y);
          });
          at += length;
        }
      }
    });
    return absl::OkStatus();
  }

 private:
  int64_t axis_;
};

constexpr std::string_view kBinary =
    "int8|uint8, float32, int8|uint8?, int8|uint8?, float32?, int8|uint8?, float32?, int8|uint8? "
    "-> int8|uint8";

const Registration kOperators[] = {
    Register<QLinearActivation>("com.microsoft::QLinearSigmoid", kUnaryQLinear,
                                kernels::Activation::Kind::kSigmoid),
    Register<QLinearActivation>("com.microsoft::QLinearLeakyRelu", kUnaryQLinear,
                                kernels::Activation::Kind::kLeakyRelu),
    Register<QLinearArithmetic>("com.microsoft::QLinearAdd", kBinary, kernels::Arithmetic::kAdd),
    Register<QLinearArithmetic>("com.microsoft::QLinearMul", kBinary,
                                kernels::Arithmetic::kMultiply),
    Register<QLinearWhere>("com.microsoft::QLinearWhere",
                           "bool, int8|uint8, float32, int8|uint8, int8|uint8, float32, "
                           "int8|uint8, float32, int8|uint8 -> int8|uint8"),
    Register<QLinearConcat>("com.microsoft::QLinearConcat",
                            "float32, int8|uint8, each... -> int8|uint8"),
};

}  // namespace
}  // namespace sluice
