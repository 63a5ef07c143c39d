// Operators that make a tensor from a few numbers.
#include <algorithm>
#include <cmath>
#include <limits>

#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/scalar.h"
#include "graph_engine/ops/shapes.h"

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

  absl::Status Run(const RunContext& c) const override {
    *c.out[0].data<int64_t>() = c.in[0].size();
    return absl::OkStatus();
  }
};

class ConstantOfShape : public Operator {
 public:
  explicit ConstantOfShape(AttributeReader& attributes)
      : value_(attributes.Find<Tensor>("value").value_or(Tensor::From<float>({}, {0}))) {
    attributes.Fail(CheckOneElement("value", TensorType::Of(value_)));
  }

  DType ChosenType(InputTypes /*in*/, size_t /*output*/) const override { return value_.dtype(); }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_ASSIGN_OR_RETURN(out[0].dims, ListElements("shape", in[0]));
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
  explicit Count(AttributeReader& /*attributes*/) {}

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
      long double steps = (at(1) - at(0)) / at(2);
      if (in[0].dtype == DType::kFloat32) steps = static_cast<float>(steps);
      if (in[0].dtype == DType::kFloat64) steps = static_cast<double>(steps);
      return std::max<int64_t>(Convert<int64_t>(std::ceil(steps)), 0);
    }
    if (!in[0].elements || !in[1].elements || in[2].elements != Dims{1}) return Dim::Unknown();
    const Dim length = in[1].elements->front() - in[0].elements->front();
    return length.IsProvablyNonNegative() ? length : Dim::Unknown();
  }
};

const Registration kOperators[] = {
    Register<ShapeOf>("Shape", "any -> int64"),
    Register<Size>("Size", "any -> int64"),
    Register<ConstantOfShape>("ConstantOfShape", "int64 -> chosen"),
    Register<Count>("Range", "number, number, number -> number"),
};

}  // namespace
}  // namespace sluice
