// Operators on sequences. An item is copied once, as it goes in, and shared from then on.
#include <algorithm>
#include <numeric>

#include "graph_engine/ops/control/outputs.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/kernels/copy.h"
#include "runtime/kernels/loop_nest.h"

namespace sluice {
namespace {

using kernels::DenseStrides;

absl::StatusOr<const Tensor*> KeepCopy(const RunContext& c, const Tensor& tensor) {
  SLUICE_ASSIGN_OR_RETURN(Tensor copy, tensor.Clone());
  return c.store.Keep(std::move(copy));
}

// Input `input` as a position from the front, at most `last`. If it is left out, that is `last`.
absl::StatusOr<int64_t> Position(const RunContext& c, size_t input, int64_t last) {
  const int64_t size = c.in[0].size();
  const int64_t position = c.in.has(input) ? c.in[input].At<int64_t>(0) : last;
  if (position >= -size && position <= last && last >= 0) return FromFront(position, size);
  return InvalidArgument("position ", position, " is out of range for a sequence of ", size);
}

// The output is a sequence of the first input's type.
class SequenceMaker : public Operator {
 public:
  DType ChosenType(InputTypes in, size_t /*output*/) const override {
    return ContainerOf(Container::kSequence, in[0].dtype);
  }
};

class SequenceEmpty : public Operator {
 public:
  explicit SequenceEmpty(AttributeReader& attributes)
      : item_(attributes.ElementType("dtype").value_or(DType::kFloat32)) {}

  DType ChosenType(InputTypes /*in*/, size_t /*output*/) const override {
    return ContainerOf(Container::kSequence, item_);
  }

  absl::Status Infer(InputTypes /*in*/, OutputTypes out) const override {
    out[0].dims = {0};
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& /*c*/) const override { return absl::OkStatus(); }

 private:
  DType item_;
};

class SequenceConstruct : public SequenceMaker {
 public:
  explicit SequenceConstruct(AttributeReader& /*attributes*/) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    out[0].dims = {static_cast<int64_t>(in.size())};
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    for (size_t i = 0; i < c.in.size(); ++i) {
      SLUICE_ASSIGN_OR_RETURN(c.out[0].items()[i], KeepCopy(c, c.in[i]));
    }
    return absl::OkStatus();
  }
};

class SequenceInsert : public Operator {
 public:
  explicit SequenceInsert(AttributeReader& /*attributes*/) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    if (in[1].dtype != ItemType(in[0].dtype)) {
      return InvalidArgument("cannot put ", in[1].dtype, " in a ", in[0].dtype);
    }
    out[0].dims = {in[0].dim(0) + 1};
    return in.has(2) ? CheckOneElement("position", in[2]) : absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    const auto items = c.in[0].items();
    SLUICE_ASSIGN_OR_RETURN(const int64_t position, Position(c, 2, items.size()));
    auto next = std::ranges::copy(items.first(position), c.out[0].items().begin()).out;
    SLUICE_ASSIGN_OR_RETURN(*next++, KeepCopy(c, c.in[1]));
    std::ranges::copy(items.subspan(position), next);
    return absl::OkStatus();
  }
};

// It sizes its output so as to check the position even when nothing is left.
class SequenceErase : public Operator {
 public:
  explicit SequenceErase(AttributeReader& /*attributes*/) {}

  bool sizes_own_outputs() const override { return true; }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    out[0].dims = UnknownDims(1);
    return in.has(1) ? CheckOneElement("position", in[1]) : absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    const auto items = c.in[0].items();
    SLUICE_ASSIGN_OR_RETURN(const int64_t position, Position(c, 1, std::ssize(items) - 1));
    SLUICE_RETURN_IF_ERROR(c.services->AllocateOutput(0, {std::ssize(items) - 1}));
    const auto next = std::ranges::copy(items.first(position), c.out[0].items().begin()).out;
    std::ranges::copy(items.subspan(position + 1), next);
    return absl::OkStatus();
  }
};

class SequenceLength : public Operator {
 public:
  explicit SequenceLength(AttributeReader& /*attributes*/) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    out[0].dims.emplace();
    out[0].elements = in[0].dims;
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    *c.out[0].data<int64_t>() = c.in[0].size();
    return absl::OkStatus();
  }
};

// The output has the type of the sequence's items, and a shape that is known only from them.
class SequenceReader : public Operator {
 public:
  bool sizes_own_outputs() const override { return true; }

  DType ChosenType(InputTypes in, size_t /*output*/) const override {
    return ItemType(in[0].dtype);
  }

  absl::Status Infer(InputTypes in, OutputTypes /*out*/) const override {
    return in.has(1) ? CheckOneElement("position", in[1]) : absl::OkStatus();
  }

  Work WorkOf(Tensors /*in*/, Tensors out, PackedInputs /*packed*/) const override {
    return {.kernel = "copy", .bytes = 2 * out[0].byte_size()};
  }
};

class SequenceAt : public SequenceReader {
 public:
  explicit SequenceAt(AttributeReader& /*attributes*/) {}

  absl::Status Run(const RunContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(const int64_t position, Position(c, 1, c.in[0].size() - 1));
    return SetOutput(c, 0, *c.in[0].items()[position]);
  }
};

class ConcatFromSequence : public SequenceReader {
 public:
  explicit ConcatFromSequence(AttributeReader& attributes)
      : axis_(attributes.Require<int64_t>("axis")), new_axis_(attributes.Flag("new_axis")) {}

  absl::Status Run(const RunContext& c) const override {
    const auto items = c.in[0].items();
    if (items.empty() || IsContainer(c.out[0].dtype())) {
      return InvalidArgument("expected a sequence of tensors, found ", c.in[0].TypeString());
    }
    SLUICE_ASSIGN_OR_RETURN(const int64_t axis, ResolveAxis(axis_, items[0]->rank() + new_axis_));
    const auto shape_of = [&](const Tensor* item) {
      Shape shape = item->shape();
      if (new_axis_) shape.insert(shape.begin() + axis, 1);
      return shape;
    };
    Shape whole = shape_of(items[0]);
    whole[axis] = 0;
    for (const Tensor* item : items) {
      Shape shape = item->rank() == items[0]->rank() ? shape_of(item) : Shape();
      if (!shape.empty()) shape[axis] = whole[axis] += shape[axis];
      if (shape != whole) {
        return InvalidArgument("cannot join ", items[0]->TypeString(), " and ", item->TypeString(),
                               " along axis ", axis_);
      }
      SLUICE_RETURN_IF_ERROR(ByteSize(item->dtype(), whole).status());
    }
    SLUICE_RETURN_IF_ERROR(c.services->AllocateOutput(0, whole));
    const Shape strides = DenseStrides(whole);
    std::byte* to = c.out[0].bytes();
    for (size_t i = 0; i < items.size() && c.out[0].size() > 0; ++i) {
      const Shape shape = shape_of(items[i]);
      kernels::CopyStrided(items[i]->dtype(), shape, items[i]->bytes(), DenseStrides(shape), to,
                           strides, c.pool);
      to += shape[axis] * strides[axis] * SizeOf(items[i]->dtype());
    }
    return absl::OkStatus();
  }

 private:
  int64_t axis_;
  bool new_axis_;
};

class SplitToSequence : public SequenceMaker {
 public:
  explicit SplitToSequence(AttributeReader& attributes)
      : axis_(attributes.Int("axis", 0)), keep_(attributes.Flag("keepdims", true)) {}

  bool sizes_own_outputs() const override { return true; }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    if (in.has(1)) SLUICE_RETURN_IF_ERROR(CheckRank("split", in[1], 0, 1));
    out[0].dims = UnknownDims(1);
    return ResolveAxis(axis_, in[0].rank()).status();
  }

  absl::Status Run(const RunContext& c) const override {
    const Tensor& x = c.in[0];
    const int64_t axis = FromFront(axis_, x.rank());
    const bool listed = c.in.has(1) && c.in[1].rank() == 1;
    const int64_t each = c.in.has(1) && !listed ? c.in[1].At<int64_t>(0) : 1;
    if (each < 1) return InvalidArgument("split: expected 1 or more, found ", each);
    const int64_t total = x.dim(axis);
    SLUICE_RETURN_IF_ERROR(c.services->AllocateOutput(
        0, {listed ? c.in[1].size() : total / each + (total % each != 0)}));
    const auto mismatch = [&] {
      return InvalidArgument("split: expected sizes that add up to ", total);
    };
    const Shape strides = DenseStrides(x.shape());
    int64_t done = 0;
    for (int64_t i = 0; i < c.out[0].size(); ++i) {
      Shape shape = x.shape();
      shape[axis] = listed ? c.in[1].At<int64_t>(i) : std::min(each, total - done);
      if (shape[axis] < 0 || shape[axis] > total - done) return mismatch();
      SLUICE_ASSIGN_OR_RETURN(Tensor part, Tensor::Allocate(x.dtype(), shape));
      const int64_t offset = x.size() > 0 ? done * strides[axis] * SizeOf(x.dtype()) : 0;
      kernels::CopyStrided(x.dtype(), shape, x.bytes() + offset, strides, part.bytes(),
                           DenseStrides(shape), c.pool);
      done += shape[axis];
      if (!keep_ && !c.in.has(1)) shape.erase(shape.begin() + axis);
      SLUICE_ASSIGN_OR_RETURN(part, x.dtype() == DType::kString ? part.Clone() : part);
      c.out[0].items()[i] = c.store.Keep(part.Reshaped(shape));
    }
    return done == total ? absl::OkStatus() : mismatch();
  }

 private:
  int64_t axis_;
  bool keep_;
};

const Registration kOperators[] = {
    Register<SequenceEmpty>("SequenceEmpty", " -> chosen"),
    Register<SequenceConstruct>("SequenceConstruct", "any... -> chosen"),
    Register<SequenceInsert>("SequenceInsert", "sequence, any, index? -> sequence"),
    Register<SequenceErase>("SequenceErase", "sequence, index? -> sequence"),
    Register<SequenceLength>("SequenceLength", "sequence -> int64"),
    Register<SequenceAt>("SequenceAt", "sequence, index -> chosen"),
    Register<ConcatFromSequence>("ConcatFromSequence", "sequence -> chosen"),
    Register<SplitToSequence>("SplitToSequence", "any, index? -> chosen"),
};

}  // namespace
}  // namespace sluice
