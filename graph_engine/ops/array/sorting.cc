// Operators that put elements in order. NaN comes after every number, and equals itself.
#include <algorithm>
#include <bit>
#include <cmath>
#include <compare>
#include <numeric>
#include <utility>

#include "graph_engine/ops/array/elements.h"
#include "graph_engine/ops/array/indices.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/tensor/convert.h"

namespace sluice {
namespace {

// An integer that sorts as `x` does, so that one sort serves all types.
template <typename T>
uint64_t SortKey(T x) {
  constexpr uint64_t kSign = uint64_t{1} << 63;
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(x)) return UINT64_MAX;
    const auto bits = std::bit_cast<uint64_t>(x + 0.0);  // The sum turns -0 into 0.
    return bits & kSign ? ~bits : bits | kSign;
  } else {
    return Convert<uint64_t>(x) ^ (std::is_signed_v<T> ? kSign : 0);
  }
}

// Of equal elements, the earlier comes first.
class TopK : public Operator {
 public:
  explicit TopK(AttributeReader& attributes)
      : axis_(attributes.Int("axis", -1)), largest_(attributes.Flag("largest", true)) {
    attributes.Ignore("sorted");  // Without it, any order will do.
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_ASSIGN_OR_RETURN(const int64_t axis, ResolveAxis(axis_, in[0].rank()));
    SLUICE_ASSIGN_OR_RETURN(const Dim k, ScalarElement("K", in[1]));
    if ((k.is_constant() && k.value() < 0) || (k - in[0].dim(axis) - 1).IsProvablyNonNegative()) {
      return InvalidArgument("K: expected 0 to ", in[0].dim(axis), ", found ", k);
    }
    (*(out[0].dims = in[0].dims))[axis] = k;
    out[1].dims = out[0].dims;
    return absl::OkStatus();
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    if (in[0].size() == 0) return 0;
    return ByteSize(DType::kUint8, Shape{threads, in[0].dim(axis_), sizeof(Entry)});
  }

  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    return Computing("plain", in[0].dtype(), {in[0].size()});
  }

  absl::Status Run(const RunContext& c) const override {
    const AxisSplit split(c.in[0].shape(), FromFront(axis_, c.in[0].rank()));
    const int64_t k = c.out[0].dim(axis_);
    const uint64_t flip = largest_ ? UINT64_MAX : 0;
    c.pool.ForRanges(split.outer * split.inner, 4 * split.size, [&](Range range, int thread) {
      Entry* entries = reinterpret_cast<Entry*>(c.scratch) + thread * split.size;
      VisitDType(c.in[0].dtype(), [&]<typename T>() {
        for (int64_t line = range.begin; line < range.end; ++line) {
          const int64_t outer = line / split.inner * split.inner;
          const T* x = c.in[0].data<T>() + outer * split.size + line % split.inner;
          for (int64_t i = 0; i < split.size; ++i)
            entries[i] = {SortKey(x[i * split.inner]) ^ flip, i};
          std::partial_sort(entries, entries + k, entries + split.size);
          for (int64_t i = 0; i < k; ++i) {
            const int64_t to = outer * k + i * split.inner + line % split.inner;
            c.out[0].data<T>()[to] = x[entries[i].second * split.inner];
            c.out[1].data<int64_t>()[to] = entries[i].second;
          }
        }
      });
    });
    return absl::OkStatus();
  }

 private:
  using Entry = std::pair<uint64_t, int64_t>;  // A key and a position.

  int64_t axis_;
  bool largest_;
};

// The distinct slices along an axis, or without one the distinct elements.
class Unique : public Operator {
 public:
  explicit Unique(AttributeReader& attributes)
      : axis_(attributes.Find<int64_t>("axis")), sorted_(attributes.Flag("sorted", true)) {}

  bool sizes_own_outputs() const override { return true; }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    Dims& dims = *(out[0].dims = axis_ ? *in[0].dims : Dims{Product(*in[0].dims)});
    SLUICE_ASSIGN_OR_RETURN(const int64_t axis, ResolveAxis(axis_.value_or(0), dims.size()));
    const Dim size = std::exchange(dims[axis], Dim::Unknown());
    for (size_t i = 1; i < out.size(); ++i) out[i].dims = {i == kInverse ? size : Dim::Unknown()};
    return absl::OkStatus();
  }

  // Three lists with a place for each slice, and the keys.
  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int /*threads*/) const override {
    const int64_t slices = axis_ ? in[0].dim(*axis_) : in[0].size();
    return ByteSize(DType::kInt64, Shape{3 * slices + in[0].size()});
  }

  absl::Status Run(const RunContext& c) const override {
    Shape shape = axis_ ? c.in[0].shape() : Shape{c.in[0].size()};
    const int64_t axis = FromFront(axis_.value_or(0), shape.size());
    const AxisSplit split(shape, axis);
    auto* scratch = reinterpret_cast<int64_t*>(c.scratch);
    const std::span order(scratch, split.size);
    const std::span first_equal(scratch + split.size, split.size);
    const std::span numbers(scratch + 2 * split.size, split.size);
    FindEqualSlices(c.in[0], split, reinterpret_cast<uint64_t*>(scratch + 3 * split.size), order,
                    first_equal);

    const auto repeats =
        std::ranges::remove_if(order, [&](int64_t i) { return first_equal[i] != i; });
    const std::span distinct(order.begin(), repeats.begin());
    if (!sorted_) std::ranges::sort(distinct);
    const int64_t count = shape[axis] = std::ssize(distinct);
    for (int64_t i = 0; i < count; ++i) numbers[distinct[i]] = i;

    SLUICE_RETURN_IF_ERROR(c.services->AllocateOutput(0, shape));
    for (size_t i = 1; i < c.out.size(); ++i) {
      SLUICE_RETURN_IF_ERROR(c.services->AllocateOutput(i, {i == kInverse ? split.size : count}));
    }
    GatherSlices(c.in[0], split, Tensor(DType::kInt64, {count}, scratch), c.out[0], c.pool);
    if (c.out.has(kIndices)) std::ranges::copy(distinct, c.out[kIndices].data<int64_t>());
    if (c.out.has(kCounts)) std::ranges::fill(c.out[kCounts].values<int64_t>(), 0);
    for (int64_t i = 0; i < split.size; ++i) {
      const int64_t number = numbers[first_equal[i]];
      if (c.out.has(kInverse)) c.out[kInverse].data<int64_t>()[i] = number;
      if (c.out.has(kCounts)) ++c.out[kCounts].data<int64_t>()[number];
    }
    return absl::OkStatus();
  }

 private:
  static constexpr size_t kIndices = 1;
  static constexpr size_t kInverse = 2;
  static constexpr size_t kCounts = 3;

  // Sets `order` to the slices in order, and `first_equal` to the first occurrence of each.
  static void FindEqualSlices(const Tensor& x, const AxisSplit& split, uint64_t* keys,
                              std::span<int64_t> order, std::span<int64_t> first_equal) {
    const bool is_text = x.dtype() == DType::kString;
    if (!is_text) {
      VisitDType(x.dtype(),
                 [&]<typename T>() { std::ranges::transform(x.values<T>(), keys, SortKey<T>); });
    }
    const int64_t size = x.size();
    const auto compare = [&](int64_t a, int64_t b) {
      for (int64_t block = 0; block < size; block += split.size * split.inner) {
        for (int64_t i = block; i < block + split.inner; ++i) {
          const int64_t left = i + a * split.inner;
          const int64_t right = i + b * split.inner;
          const std::strong_ordering result =
              is_text ? x.data<std::string_view>()[left] <=> x.data<std::string_view>()[right]
                      : keys[left] <=> keys[right];
          if (std::is_neq(result)) return result;
        }
      }
      return std::strong_ordering::equal;
    };
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, [&](int64_t a, int64_t b) {
      const std::strong_ordering result = compare(a, b);
      return std::is_eq(result) ? a < b : std::is_lt(result);
    });
    for (size_t i = 0; i < order.size(); ++i) {
      const bool repeats = i > 0 && std::is_eq(compare(order[i - 1], order[i]));
      first_equal[order[i]] = repeats ? first_equal[order[i - 1]] : order[i];
    }
  }

  std::optional<int64_t> axis_;
  bool sorted_;
};

const Registration kOperators[] = {
    Register<TopK>("TopK", "number, int64 -> number, int64"),
    Register<Unique>("Unique", "plain|string -> plain|string, int64?, int64?, int64?"),
};

}  // namespace
}  // namespace sluice
