// Operators that read a tensor at positions that another one gives.
#include <algorithm>

#include "graph_engine/ops/array/indices.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"

namespace sluice {
namespace {

class Gather : public Operator {
 public:
  explicit Gather(AttributeReader& attributes) : axis_(attributes.Int("axis", 0)) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_ASSIGN_OR_RETURN(const int64_t axis, ResolveAxis(axis_, in[0].rank()));
    Dims& dims = *(out[0].dims = in[0].dims);
    dims.insert(dims.erase(dims.begin() + axis), in[1].dims->begin(), in[1].dims->end());
    SLUICE_RETURN_IF_ERROR(CheckIndicesIfEmpty(out[0], in[1], {&in[0].dim(axis), 1}));
    if (!in[0].elements || in[0].rank() != 1 || !in[1].elements) return absl::OkStatus();
    const int64_t size = std::ssize(*in[0].elements);
    out[0].elements.emplace();
    for (const Dim& index : *in[1].elements) {
      const bool valid = index.is_constant() && IsValidIndex(index.value(), size);
      out[0].elements->push_back(valid ? (*in[0].elements)[FromFront(index.value(), size)]
                                       : Dim::Unknown());
    }
    return absl::OkStatus();
  }

  Work WorkOf(Tensors in, Tensors out, PackedInputs /*packed*/) const override {
    return Reading(out[0].size(), in, out);
  }

  absl::Status Run(const RunContext& c) const override {
    const AxisSplit split(c.in[0].shape(), FromFront(axis_, c.in[0].rank()));
    SLUICE_RETURN_IF_ERROR(CheckIndices(c.in[1], {&split.size, 1}));
    GatherSlices(c.in[0], split, c.in[1], c.out[0], c.pool);
    return absl::OkStatus();
  }

 private:
  int64_t axis_;
};

class GatherElements : public Operator {
 public:
  explicit GatherElements(AttributeReader& attributes) : axis_(attributes.Int("axis", 0)) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    out[0].dims = in[1].dims;
    return CheckElementIndices(in[0], in[1], axis_).status();
  }

  Work WorkOf(Tensors in, Tensors out, PackedInputs /*packed*/) const override {
    return Reading(out[0].size(), in, out);
  }

  absl::Status Run(const RunContext& c) const override {
    const Tensor& data = c.in[0];
    const int64_t axis = FromFront(axis_, data.rank());
    SLUICE_RETURN_IF_ERROR(CheckIndices(c.in[1], {&data.shape()[axis], 1}));
    VisitOpaque(data.dtype(), [&]<typename T>() {
      ForEachIndexedElement(data, c.in[1], axis, c.pool, [&](int64_t to, int64_t from) {
        c.out[0].data<T>()[to] = data.data<T>()[from];
      });
    });
    return absl::OkStatus();
  }

 private:
  int64_t axis_;
};

class GatherNd : public Operator {
 public:
  explicit GatherNd(AttributeReader& attributes) : batch_rank_(attributes.Int("batch_dims", 0)) {
    if (batch_rank_ < 0) {
      attributes.Fail(InvalidArgument("batch_dims: expected at least 0, found ", batch_rank_));
    }
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_ASSIGN_OR_RETURN(out[0].dims, IndexedSliceDims(in[0], in[1], batch_rank_));
    if (!out[0].dims) return absl::OkStatus();
    return CheckIndicesIfEmpty(out[0], in[1],
                               std::span(*in[0].dims).subspan(batch_rank_, in[1].dim(-1).value()));
  }

  Work WorkOf(Tensors in, Tensors out, PackedInputs /*packed*/) const override {
    return Reading(out[0].size(), in, out);
  }

  absl::Status Run(const RunContext& c) const override {
    const Tensor& indices = c.in[1];
    const std::span<const int64_t> shape = c.in[0].shape();
    const auto sizes = shape.subspan(batch_rank_, indices.dim(-1));
    SLUICE_RETURN_IF_ERROR(CheckIndices(indices, sizes));
    const int64_t length = NumElements(shape.subspan(batch_rank_ + sizes.size()));
    const int64_t bytes = length * SizeOf(c.in[0].dtype());
    const int64_t places = c.out[0].size() / length;
    const int64_t places_per_item = places / NumElements(shape.first(batch_rank_));
    const int64_t slices_per_item = NumElements(sizes);
    c.pool.ForRanges(places, length, [&](Range range, int /*thread*/) {
      for (int64_t i = range.begin; i < range.end; ++i) {
        const int64_t from = i / places_per_item * slices_per_item + SliceNumber(indices, i, sizes);
        std::copy_n(c.in[0].bytes() + from * bytes, bytes, c.out[0].bytes() + i * bytes);
      }
    });
    return absl::OkStatus();
  }

 private:
  int64_t batch_rank_;
};

// A condition that is too short is false from there on.
class Compress : public Operator {
 public:
  explicit Compress(AttributeReader& attributes) : axis_(attributes.Find<int64_t>("axis")) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(CheckRank("condition", in[1], 1, 1));
    Dims& dims = *(out[0].dims = axis_ ? *in[0].dims : Dims{Product(*in[0].dims)});
    SLUICE_ASSIGN_OR_RETURN(const int64_t axis, ResolveAxis(axis_.value_or(0), dims.size()));
    const Dim size = std::exchange(dims[axis], Dim::Unknown());
    if (!in[1].value.has_data()) return absl::OkStatus();
    const std::span<const bool> condition = in[1].value.values<bool>();
    for (int64_t i = size.is_constant() ? size.value() : INT64_MAX; i < std::ssize(condition);
         ++i) {
      if (condition[i]) {
        return InvalidArgument("condition: expected nothing chosen past the first ", size,
                               ", found ", i);
      }
    }
    dims[axis] = std::ranges::count(condition, true);
    return absl::OkStatus();
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int /*threads*/) const override {
    return ByteSize(DType::kInt64, in[1].shape());
  }

  Work WorkOf(Tensors in, Tensors out, PackedInputs /*packed*/) const override {
    return Reading(out[0].size(), in, out);
  }

  absl::Status Run(const RunContext& c) const override {
    const int64_t axis = FromFront(axis_.value_or(0), c.out[0].rank());
    const Tensor indices(DType::kInt64, {c.out[0].dim(axis)}, c.scratch);
    auto* next = indices.data<int64_t>();
    const std::span<const bool> condition = c.in[1].values<bool>();
    for (int64_t i = 0; i < std::ssize(condition); ++i) {
      if (condition[i]) *next++ = i;
    }
    const AxisSplit split(axis_ ? c.in[0].shape() : Shape{c.in[0].size()}, axis);
    GatherSlices(c.in[0], split, indices, c.out[0], c.pool);
    return absl::OkStatus();
  }

 private:
  std::optional<int64_t> axis_;
};

const Registration kOperators[] = {
    Register<Gather>("Gather", "any, index -> any"),
    Register<GatherElements>("GatherElements", "any, index -> any"),
    Register<GatherNd>("GatherND", "any, index -> any"),
    Register<Compress>("Compress", "any, bool -> any"),
};

}  // namespace
}  // namespace sluice
