// Operators that copy a tensor and write into the copy at positions that another one gives. They
// apply their updates one at a time, in order, so of two for one position the later wins.
#include <algorithm>

#include "graph_engine/ops/array/indices.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/scalar.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"

namespace sluice {
namespace {

class Scatter : public Operator {
 public:
  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    return Computing("plain", in[0].dtype(), {reduction_ == Reduction::kNone ? 0 : in[2].size()});
  }

 protected:
  explicit Scatter(AttributeReader& attributes)
      : reduction_(
            attributes.Choice<Reduction>("reduction", {"none", "add", "mul", "max", "min"})) {}

  absl::Status InferCopy(const TensorType& data, TensorType& out) const {
    out.dims = data.dims;
    if (reduction_ == Reduction::kNone || data.dtype != DType::kString) return absl::OkStatus();
    return Unimplemented("a reduction of strings is not supported");
  }

  // Merges `count` elements of `updates` into `out`.
  void Update(const Tensor& updates, int64_t from, const Tensor& out, int64_t to,
              int64_t count) const {
    const DType dtype = out.dtype();
    if (reduction_ == Reduction::kNone) {
      const int64_t size = SizeOf(dtype);
      std::copy_n(updates.bytes() + from * size, count * size, out.bytes() + to * size);
    } else if (IsNarrow(dtype)) {
      for (int64_t i = 0; i < count; ++i) {
        StoreNarrow(dtype, out.bytes(), to + i,
                    Reduce(out.At<double>(to + i), updates.At<double>(from + i)));
      }
    } else {
      VisitDType(dtype, [&]<typename T>() {
        T* target = out.data<T>() + to;
        const T* source = updates.data<T>() + from;
        for (int64_t i = 0; i < count; ++i) target[i] = Reduce(target[i], source[i]);
      });
    }
  }

 private:
  enum class Reduction : uint8_t { kNone, kAdd, kMultiply, kMaximum, kMinimum };

  template <typename T>
  T Reduce(T old, T update) const {
    if (reduction_ == Reduction::kAdd) return kPlus(old, update);
    if (reduction_ == Reduction::kMultiply) return kTimes(old, update);
    return reduction_ == Reduction::kMaximum ? kMax(old, update) : kMin(old, update);
  }

  Reduction reduction_;
};

class ScatterElements : public Scatter {
 public:
  explicit ScatterElements(AttributeReader& attributes)
      : Scatter(attributes), axis_(attributes.Int("axis", 0)) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_ASSIGN_OR_RETURN(const int64_t axis, CheckElementIndices(in[0], in[1], axis_));
    SLUICE_RETURN_IF_ERROR(CheckDims("updates", in[2], *in[1].dims));
    SLUICE_RETURN_IF_ERROR(InferCopy(in[0], out[0]));
    return CheckIndicesIfEmpty(out[0], in[1], {&in[0].dim(axis), 1});
  }

  absl::Status Run(const RunContext& c) const override {
    const Tensor& out = c.out[0];
    const int64_t axis = FromFront(axis_, out.rank());
    SLUICE_RETURN_IF_ERROR(CheckIndices(c.in[1], {&out.shape()[axis], 1}));
    std::copy_n(c.in[0].bytes(), out.byte_size(), out.bytes());
    if (c.in[1].size() == 0) return absl::OkStatus();
    ForEachIndexedElement(out, c.in[1], axis, ThreadPool::Serial(),
                          [&](int64_t from, int64_t to) { Update(c.in[2], from, out, to, 1); });
    return absl::OkStatus();
  }

 private:
  int64_t axis_;
};

class ScatterNd : public Scatter {
 public:
  explicit ScatterNd(AttributeReader& attributes) : Scatter(attributes) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(InferCopy(in[0], out[0]));
    SLUICE_ASSIGN_OR_RETURN(const std::optional<Dims> slices, IndexedSliceDims(in[0], in[1], 0));
    if (!slices) return absl::OkStatus();
    SLUICE_RETURN_IF_ERROR(CheckDims("updates", in[2], *slices));
    return CheckIndicesIfEmpty(out[0], in[1], std::span(*in[0].dims).first(in[1].dim(-1).value()));
  }

  absl::Status Run(const RunContext& c) const override {
    const Tensor& out = c.out[0];
    const auto sizes = std::span(out.shape()).first(c.in[1].dim(-1));
    SLUICE_RETURN_IF_ERROR(CheckIndices(c.in[1], sizes));
    std::copy_n(c.in[0].bytes(), out.byte_size(), out.bytes());
    const int64_t length = out.size() / NumElements(sizes);
    const int64_t places = c.in[2].size() / length;
    for (int64_t i = 0; i < places; ++i) {
      Update(c.in[2], i * length, out, SliceNumber(c.in[1], i, sizes) * length, length);
    }
    return absl::OkStatus();
  }
};

// Writes a stretch of each sequence of a cache.
class TensorScatter : public Mover {
 public:
  explicit TensorScatter(AttributeReader& attributes)
      : axis_(attributes.Int("axis", -2)),
        circular_(attributes.Choice<int>("mode", {"linear", "circular"}) == 1) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_ASSIGN_OR_RETURN(const int64_t axis, ResolveAxis(axis_, in[0].rank()));
    if (axis == 0) return InvalidArgument("expected an axis after the batch, found ", axis_);
    Dims dims = *(out[0].dims = in[0].dims);
    dims[axis] = Dim::Unknown();
    SLUICE_RETURN_IF_ERROR(CheckDims("update", in[1], dims));
    if ((in[1].dim(axis) - in[0].dim(axis) - 1).IsProvablyNonNegative()) {
      return InvalidArgument("update: expected at most ", in[0].dim(axis), " along axis ", axis,
                             ", found ", in[1].ToString());
    }
    return in.has(2) ? CheckDims("write_indices", in[2], {dims[0]}) : absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    const Tensor& out = c.out[0];
    const AxisSplit cache(out.shape(), FromFront(axis_, out.rank()));
    const int64_t length = c.in[1].dim(axis_);
    const int64_t bytes = cache.inner * SizeOf(out.dtype());
    std::copy_n(c.in[0].bytes(), out.byte_size(), out.bytes());
    for (int64_t i = 0; i < cache.outer; ++i) {
      int64_t start = c.in.has(2) ? c.in[2].data<int64_t>()[i / (cache.outer / out.dim(0))] : 0;
      if (circular_) {
        start = FromFront(start % cache.size, cache.size);
      } else if (start < 0 || start > cache.size - length) {
        return InvalidArgument("write_indices: expected 0 to ", cache.size - length, ", found ",
                               start);
      }
      const std::byte* from = c.in[1].bytes() + i * length * bytes;
      std::byte* to = out.bytes() + i * cache.size * bytes;
      const int64_t unwrapped = std::min(length, cache.size - start);
      std::copy_n(from, unwrapped * bytes, to + start * bytes);
      std::copy_n(from + unwrapped * bytes, (length - unwrapped) * bytes, to);
    }
    return absl::OkStatus();
  }

 private:
  int64_t axis_;
  bool circular_;
};

const Registration kOperators[] = {
    Register<ScatterElements>("ScatterElements", "any, index, any -> any"),
    Register<ScatterNd>("ScatterND", "any, index, any -> any"),
    Register<TensorScatter>("TensorScatter", "any, any, int64? -> any"),
};

}  // namespace
}  // namespace sluice
