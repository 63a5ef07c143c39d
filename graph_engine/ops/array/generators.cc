// Operators that make a tensor from a few numbers.
#include <algorithm>
#include <cmath>
#include <limits>

#include "graph_engine/ops/array/elements.h"
#include "graph_engine/ops/array/indices.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/scalar.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"

namespace sluice {
namespace {

class ShapeOf : public Operator {
 public:
  explicit ShapeOf(AttributeReader& attributes)
      : start_(attributes.Int("start", 0)),
        end_(attributes.Int("end", std::numeric_limits<int64_t>::max())) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    const Range axes = Axes(in[0].rank());
    out[0].dims = {axes.size()};
    out[0].elements.emplace(in[0].dims->begin() + axes.begin, in[0].dims->begin() + axes.end);
    return absl::OkStatus();
  }

  Work WorkOf(Tensors in, Tensors out, PackedInputs /*packed*/) const override {
    return Reading(0, in, out);
  }

  absl::Status Run(const RunContext& c) const override {
    const Range axes = Axes(c.in[0].rank());
    std::copy_n(c.in[0].shape().begin() + axes.begin, axes.size(), c.out[0].data<int64_t>());
    return absl::OkStatus();
  }

 private:
  Range Axes(int64_t rank) const {
    const int64_t begin = std::clamp<int64_t>(FromFront(start_, rank), 0, rank);
    return {begin, std::clamp(FromFront(end_, rank), begin, rank)};
  }

  int64_t start_;
  int64_t end_;
};

class Size : public Operator {
 public:
  explicit Size(AttributeReader& /*attributes*/) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    out[0].dims.emplace();
    out[0].elements = {Product(*in[0].dims)};
    return absl::OkStatus();
  }

  Work WorkOf(Tensors in, Tensors out, PackedInputs /*packed*/) const override {
    return Reading(0, in, out);
  }

  absl::Status Run(const RunContext& c) const override {
    *c.out[0].data<int64_t>() = c.in[0].size();
    return absl::OkStatus();
  }
};

class ConstantOfShape : public Mover {
 public:
  explicit ConstantOfShape(AttributeReader& attributes)
      : value_(attributes.Find<Tensor>("value").value_or(Tensor::From<float>({}, {0}))) {
    attributes.Fail(CheckOneElement("value", TensorType::Of(value_)));
  }

  DType ChosenType(InputTypes /*in*/, size_t /*output*/) const override { return value_.dtype(); }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_ASSIGN_OR_RETURN(out[0].dims, ListElements("shape", in[0]));
    if (value_.dtype() == DType::kInt64) RepeatElement(value_.At<int64_t>(0), out[0]);
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    VisitOpaque(value_.dtype(),
                [&]<typename T>() { std::ranges::fill(c.out[0].values<T>(), *value_.data<T>()); });
    return absl::OkStatus();
  }

 private:
  Tensor value_;
};

class Count : public Operator {
 public:
  explicit Count(AttributeReader& attributes) {
    if (attributes.Int("stash_type", 1) != 1) {
      attributes.Fail(Unimplemented("a stash_type other than float32 is not supported"));
    }
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(CheckOneElement("start", in[0]));
    SLUICE_RETURN_IF_ERROR(CheckOneElement("limit", in[1]));
    SLUICE_RETURN_IF_ERROR(CheckOneElement("delta", in[2]));
    SLUICE_ASSIGN_OR_RETURN(const Dim length, Length(in));
    out[0].dims = {length};
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    VisitDType(c.out[0].dtype(), [&]<typename T>() {
      const T start = *c.in[0].data<T>();
      const T delta = *c.in[2].data<T>();
      int64_t i = 0;
      for (T& value : c.out[0].values<T>())
        value = kPlus(start, kTimes(static_cast<T>(i++), delta));
    });
    return absl::OkStatus();
  }

 private:
  static absl::StatusOr<Dim> Length(InputTypes in) {
    if (in[0].value.has_data() && in[1].value.has_data() && in[2].value.has_data()) {
      // A long double holds any int64 exactly.
      const auto at = [&](size_t i) { return in[i].value.At<long double>(0); };
      if (at(2) == 0) return InvalidArgument("delta is zero");
      // Floats are counted in float64, as in ONNX Runtime and NumPy.
      const long double steps =
          IsFloat(in[0].dtype) ? static_cast<double>(at(1) - at(0)) / static_cast<double>(at(2))
                               : (at(1) - at(0)) / at(2);
      return std::max<int64_t>(Convert<int64_t>(std::ceil(steps)), 0);
    }
    if (!in[0].elements || !in[1].elements || in[2].elements != Dims{1}) return Dim::Unknown();
    const Dim length = in[1].elements->front() - in[0].elements->front();
    return length.IsProvablyNonNegative() ? length : Dim::Unknown();
  }
};

class EyeLike : public Operator {
 public:
  explicit EyeLike(AttributeReader& attributes)
      : dtype_(attributes.ElementType("dtype")), shift_(attributes.Int("k", 0)) {
    if (dtype_ == DType::kString) {
      attributes.Fail(InvalidArgument("dtype: expected a number, found string"));
    }
  }

  DType ChosenType(InputTypes in, size_t /*output*/) const override {
    return dtype_.value_or(in[0].dtype);
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    out[0].dims = in[0].dims;
    return CheckRank("input", in[0], 2, 2);
  }

  Work WorkOf(Tensors in, Tensors out, PackedInputs /*packed*/) const override {
    return Reading(0, in, out);
  }

  absl::Status Run(const RunContext& c) const override {
    const Tensor& out = c.out[0];
    const int64_t columns = out.dim(1);
    const int64_t shift = std::clamp(shift_, -out.dim(0), columns);
    std::fill_n(out.bytes(), out.byte_size(), std::byte{0});
    float one = 1;
    for (int64_t row = std::max<int64_t>(-shift, 0); row < std::min(out.dim(0), columns - shift);
         ++row) {
      std::byte* element = out.bytes() + (row * columns + row + shift) * SizeOf(out.dtype());
      ConvertElements(Tensor(DType::kFloat32, {}, &one), Tensor(out.dtype(), {}, element), {0, 1});
    }
    return absl::OkStatus();
  }

 private:
  std::optional<DType> dtype_;
  int64_t shift_;
};

// An index that is out of range turns nothing on.
class OneHot : public Operator {
 public:
  explicit OneHot(AttributeReader& attributes) : axis_(attributes.Int("axis", -1)) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_ASSIGN_OR_RETURN(const int64_t axis, ResolveAxis(axis_, in[0].rank() + 1));
    SLUICE_ASSIGN_OR_RETURN(const Dim depth, ScalarElement("depth", in[1]));
    SLUICE_RETURN_IF_ERROR(CheckDims("values", in[2], {2}));
    Dims& dims = *(out[0].dims = in[0].dims);
    dims.insert(dims.begin() + axis, depth);
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    const Tensor& out = c.out[0];
    const AxisSplit split(out.shape(), FromFront(axis_, out.rank()));
    VisitOpaque(out.dtype(), [&]<typename T>() {
      const T* values = c.in[2].data<T>();
      std::ranges::fill(out.values<T>(), values[0]);
      for (int64_t i = 0; i < split.outer * split.inner; ++i) {
        const int64_t index = SaturatedInteger(c.in[0], i);
        if (!IsValidIndex(index, split.size)) continue;
        const int64_t slice = i / split.inner * split.size + FromFront(index, split.size);
        out.data<T>()[slice * split.inner + i % split.inner] = values[1];
      }
    });
    return absl::OkStatus();
  }

 private:
  int64_t axis_;
};

const Registration kOperators[] = {
    Register<ShapeOf>("Shape", "any -> int64"),
    Register<Size>("Size", "any -> int64"),
    Register<ConstantOfShape>("ConstantOfShape", "int64 -> chosen"),
    Register<Count>("Range", "number, number, number -> number"),
    Register<EyeLike>("EyeLike", "plain|narrow -> chosen"),
    Register<OneHot>("OneHot", "number, number', any -> any"),
};

}  // namespace
}  // namespace sluice
