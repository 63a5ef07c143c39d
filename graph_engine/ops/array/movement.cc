// Operators that rearrange, repeat, join or cut whole tensors.
#include <algorithm>
#include <numeric>

#include "graph_engine/ops/array/elements.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/kernels/copy.h"
#include "runtime/kernels/loop_nest.h"

namespace sluice {
namespace {

using kernels::CopyStrided;
using kernels::DenseStrides;

void Fill(const Tensor& out, const Tensor& in, const Shape& in_strides, ThreadPool& pool) {
  CopyStrided(out.dtype(), out.shape(), in.bytes(), in_strides, out.bytes(),
              DenseStrides(out.shape()), pool);
}

class Transpose : public Mover {
 public:
  explicit Transpose(AttributeReader& attributes) : perm_(attributes.Find<Shape>("perm")) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    Shape axes(in[0].rank());
    std::iota(axes.begin(), axes.end(), 0);
    if (perm_ && !std::ranges::is_permutation(*perm_, axes)) {
      return InvalidArgument("perm: expected an order of the axes of ", in[0].ToString(),
                             ", found ", ShapeToString(*perm_));
    }
    out[0].dims.emplace();
    for (int64_t axis : axes) out[0].dims->push_back(in[0].dim(Source(axis, in[0].rank())));
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    const Shape dense = DenseStrides(c.in[0].shape());
    Shape strides(dense.size());
    for (int64_t i = 0; i < c.in[0].rank(); ++i) strides[i] = dense[Source(i, c.in[0].rank())];
    Fill(c.out[0], c.in[0], strides, c.pool);
    return absl::OkStatus();
  }

 private:
  int64_t Source(int64_t axis, int64_t rank) const {
    return perm_ ? (*perm_)[axis] : rank - 1 - axis;
  }

  std::optional<Shape> perm_;
};

class Expand : public Mover {
 public:
  explicit Expand(AttributeReader& /*attributes*/) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_ASSIGN_OR_RETURN(const std::optional<Dims> shape, ListElements("shape", in[1]));
    if (shape) {
      SLUICE_ASSIGN_OR_RETURN(out[0].dims, BroadcastDims(*in[0].dims, *shape));
      if (in[0].elements && in[0].elements->size() == 1)
        RepeatElement(in[0].elements->front(), out[0]);
      // Known elements spare the step its run, and so its check of a shape that is not known.
      if (in[0].dims == out[0].dims && in[1].StaticIntegers()) out[0].elements = in[0].elements;
    }
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    // Where the input's size is not 1, Infer needs no number from the shape, and so checks none.
    const std::span<const int64_t> shape = c.in[1].values<int64_t>();
    if (!std::ranges::equal(
            shape, std::span(c.out[0].shape()).last(shape.size()),
            [](int64_t given, int64_t size) { return given == 1 || given == size; })) {
      return InvalidArgument("shapes ", ShapeToString(c.in[0].shape()), " and ",
                             ShapeToString(shape), " do not broadcast");
    }
    Fill(c.out[0], c.in[0], kernels::BroadcastStrides(c.in[0].shape(), c.out[0].rank()), c.pool);
    return absl::OkStatus();
  }
};

// Calls `copy(part, start, strides)` with the place of each of `parts` in `whole`.
template <typename Copy>
void ForEachPart(const Tensor& whole, Tensors parts, int64_t given_axis, Copy copy) {
  const int64_t axis = FromFront(given_axis, whole.rank());
  const Shape strides = DenseStrides(whole.shape());
  std::byte* start = whole.bytes();
  for (size_t i = 0; i < parts.size(); ++i) {
    copy(parts[i], start, strides);
    start += parts[i].dim(axis) * strides[axis] * SizeOf(whole.dtype());
  }
}

class Concat : public Mover {
 public:
  explicit Concat(AttributeReader& attributes) : axis_(attributes.Require<int64_t>("axis")) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_ASSIGN_OR_RETURN(const int64_t axis, ResolveAxis(axis_, in[0].rank()));
    Dims dims = *in[0].dims;
    Dim total = 0;
    std::optional<Dims> elements = Dims();
    for (size_t i = 0; i < in.size(); ++i) {
      dims[axis] = Dim::Unknown();
      SLUICE_RETURN_IF_ERROR(CheckDims("an input", in[i], dims));
      total = total + in[i].dim(axis);
      for (size_t d = 0; d < dims.size(); ++d) {
        if (in[i].dim(d).is_constant()) dims[d] = in[i].dim(d);
      }
      if (elements && in[i].elements && axis == 0 &&
          total.value() <= TensorType::kMaxTrackedElements) {
        elements->insert(elements->end(), in[i].elements->begin(), in[i].elements->end());
      } else {
        elements.reset();
      }
    }
    dims[axis] = total;
    out[0].dims = std::move(dims);
    out[0].elements = std::move(elements);
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    ForEachPart(c.out[0], c.in, axis_,
                [&](const Tensor& part, std::byte* to, const Shape& strides) {
                  if (part.bytes() == to) return;  // A cache that grows in place.
                  CopyStrided(part.dtype(), part.shape(), part.bytes(), DenseStrides(part.shape()),
                              to, strides, c.pool);
                });
    return absl::OkStatus();
  }

 private:
  int64_t axis_;
};

class Split : public Mover {
 public:
  explicit Split(AttributeReader& attributes) : axis_(attributes.Int("axis", 0)) {
    attributes.Ignore("num_outputs");  // The node has that many.
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_ASSIGN_OR_RETURN(const int64_t axis, ResolveAxis(axis_, in[0].rank()));
    const Dim& total = in[0].dim(axis);
    const auto count = static_cast<int64_t>(out.size());
    // Unless the sizes are given, the last part takes what the others leave.
    Dims sizes(count, FloorDiv(total + (count - 1), count));
    sizes.back() = total - sizes[0] * (count - 1);
    if (in.has(1)) {
      SLUICE_RETURN_IF_ERROR(CheckDims("split", in[1], {count}));
      SLUICE_ASSIGN_OR_RETURN(const std::optional<Dims> given, ListElements("split", in[1]));
      sizes = given.value_or(UnknownDims(count));
    }
    if (ProvablyDifferent(std::accumulate(sizes.begin(), sizes.end(), Dim(0)), total)) {
      return InvalidArgument("split: expected sizes that add up to ", total, ", found ",
                             DimsToString(sizes));
    }
    for (int64_t i = 0; i < count; ++i) {
      out[i].dims = in[0].dims;
      (*out[i].dims)[axis] = sizes[i];
    }
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    ForEachPart(c.in[0], c.out, axis_,
                [&](const Tensor& part, std::byte* from, const Shape& strides) {
                  CopyStrided(part.dtype(), part.shape(), from, strides, part.bytes(),
                              DenseStrides(part.shape()), c.pool);
                });
    return absl::OkStatus();
  }

 private:
  int64_t axis_;
};

const Registration kOperators[] = {
    Register<Transpose>("Transpose", "any -> any"),
    Register<Expand>("Expand", "any, int64 -> any"),
    Register<Concat>("Concat", "any... -> any"),
    Register<Split>("Split", "any, int64? -> any..."),
};

}  // namespace
}  // namespace sluice
