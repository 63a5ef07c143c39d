// Operators that change a shape and no element.
#include <algorithm>

#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"

namespace sluice {
namespace {

class View : public Operator {
 public:
  bool is_view() const override { return true; }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_ASSIGN_OR_RETURN(out[0].dims, NewDims(in));
    if (in[0].elements && out[0].StaticShape()) out[0].elements = in[0].elements;
    return absl::OkStatus();
  }

  Work WorkOf(Tensors in, Tensors out, PackedInputs /*packed*/) const override {
    return in[0].bytes() == out[0].bytes() ? Work{.kernel = "view", .bytes = 0} : Work{"copy"};
  }

  absl::Status Run(const RunContext& c) const override {
    if (c.in[0].bytes() != c.out[0].bytes()) {
      std::copy_n(c.in[0].bytes(), c.in[0].byte_size(), c.out[0].bytes());
    }
    return absl::OkStatus();
  }

 private:
  virtual absl::StatusOr<std::optional<Dims>> NewDims(InputTypes in) const = 0;
};

class Identity : public View {
 public:
  explicit Identity(AttributeReader& /*attributes*/) {}

 private:
  absl::StatusOr<std::optional<Dims>> NewDims(InputTypes in) const override { return in[0].dims; }
};

class Reshape : public View {
 public:
  explicit Reshape(AttributeReader& attributes) : allow_zero_(attributes.Flag("allowzero")) {}

 private:
  absl::StatusOr<std::optional<Dims>> NewDims(InputTypes in) const override {
    SLUICE_ASSIGN_OR_RETURN(const std::optional<Dims> target, ListElements("shape", in[1]));
    if (!target) return std::nullopt;
    const auto refusal = [&] {
      return InvalidArgument("cannot reshape ", DimsToString(*in[0].dims), " to ",
                             DimsToString(*target));
    };
    Dims dims = *target;
    Dim* rest = nullptr;
    for (int64_t i = 0; i < std::ssize(dims); ++i) {
      if (dims[i] == 0 && !allow_zero_) {
        if (i >= in[0].rank()) return refusal();
        dims[i] = in[0].dim(i);
      } else if (dims[i] == -1 && !rest) {
        rest = &(dims[i] = 1);
      } else if (!dims[i].IsProvablyNonNegative()) {
        if (dims[i].is_constant()) return refusal();
        dims[i] = Dim::Unknown();
      }
    }
    const Dim size = Product(*in[0].dims);
    if (rest) {
      if (Product(dims) == 0) return refusal();
      *rest = FloorDiv(size, Product(dims));
    }
    if (ProvablyDifferent(size, Product(dims))) return refusal();
    return dims;
  }

  bool allow_zero_;
};

class Flatten : public View {
 public:
  explicit Flatten(AttributeReader& attributes) : axis_(attributes.Int("axis", 1)) {}

 private:
  absl::StatusOr<std::optional<Dims>> NewDims(InputTypes in) const override {
    if (axis_ != in[0].rank()) SLUICE_RETURN_IF_ERROR(ResolveAxis(axis_, in[0].rank()).status());
    const std::span<const Dim> dims = *in[0].dims;
    const int64_t axis = FromFront(axis_, in[0].rank());
    return Dims{Product(dims.first(axis)), Product(dims.subspan(axis))};
  }

  int64_t axis_;
};

class Squeeze : public View {
 public:
  explicit Squeeze(AttributeReader& /*attributes*/) {}

 private:
  absl::StatusOr<std::optional<Dims>> NewDims(InputTypes in) const override {
    const std::optional<Shape> axes = in.has(1) ? in[1].StaticIntegers() : Shape();
    if (!axes || (axes->empty() && !in[0].StaticShape())) return std::nullopt;
    SLUICE_ASSIGN_OR_RETURN(const AxisSet dropped, ResolveAxes(*axes, in[0].rank()));
    Dims dims;
    for (int64_t axis = 0; axis < in[0].rank(); ++axis) {
      const Dim& dim = in[0].dim(axis);
      if (dropped[axis] && ProvablyDifferent(dim, 1)) {
        return InvalidArgument("axis ", axis, ": expected size 1, found ", in[0].ToString());
      }
      if (axes->empty() ? dim != 1 : !dropped[axis]) dims.push_back(dim);
    }
    return dims;
  }
};

class Unsqueeze : public View {
 public:
  explicit Unsqueeze(AttributeReader& /*attributes*/) {}

 private:
  absl::StatusOr<std::optional<Dims>> NewDims(InputTypes in) const override {
    const std::optional<Shape> axes = in[1].StaticIntegers();
    if (!axes) return std::nullopt;
    SLUICE_ASSIGN_OR_RETURN(const AxisSet added, ResolveAxes(*axes, in[0].rank() + axes->size()));
    Dims dims;
    int64_t next = 0;
    for (bool is_new : added) dims.push_back(is_new ? 1 : in[0].dim(next++));
    return dims;
  }
};

const Registration kOperators[] = {
    Register<Identity>("Identity", "value -> value"),
    Register<Reshape>("Reshape", "any, int64 -> any"),
    Register<Flatten>("Flatten", "any -> any"),
    Register<Squeeze>("Squeeze", "any, int64? -> any"),
    Register<Unsqueeze>("Unsqueeze", "any, int64 -> any"),
};

}  // namespace
}  // namespace sluice
