#include "graph_engine/scoring/batch_layout.h"

#include <algorithm>

#include "runtime/base/status.h"

namespace sluice {
namespace {

// The items of a sequence may be rows, as in a classifier's one map a row.
Dim FirstDim(const TensorType& type) {
  const Container container = OuterContainer(type.dtype);
  if (container != Container::kNone && container != Container::kSequence) return Dim::Unknown();
  return type.has_rank() && type.rank() > 0 ? type.dim(0) : Dim::Unknown();
}

// The sizes that are known to equal the number of rows. Inputs may each have a name of their own
// for it, and then an output has what they broadcast to.
Dims BatchDims(std::span<const Feed> feeds) {
  Dims dims;
  std::optional<Dim> together = 1;
  for (const Feed& feed : feeds) {
    if (!feed.has_batch_axis()) continue;
    const Dim dim = FirstDim(feed.input().type);
    dims.push_back(dim);
    if (together) together = Broadcast(*together, dim);
    if (together) dims.push_back(*together);
  }
  return dims;
}

absl::Status NotABatch(std::string_view kind, const Port& port, int64_t size) {
  return InvalidArgument("the model takes ", size, " rows at a time, so expected ", kind, " \"",
                         port.name, "\" to have a first axis of ", size, " rows, found ",
                         port.type.ToString());
}

}  // namespace

absl::StatusOr<BatchLayout> FindBatchLayout(std::span<const Feed> feeds,
                                            std::span<const Port> outputs) {
  const Dims batch_dims = BatchDims(feeds);
  const auto fixed = std::ranges::find_if(batch_dims, &Dim::is_constant);
  const int64_t least = fixed != batch_dims.end() ? fixed->value() : 1;
  if (least < 1) return InvalidArgument("expected a batch size of at least 1, found ", least);

  BatchLayout layout;
  bool alone = false;
  for (const Feed& feed : feeds) {
    const bool has_axis = feed.has_batch_axis();
    if (has_axis ? ProvablyDifferent(FirstDim(feed.input().type), least) : least > 1) {
      return NotABatch("input", feed.input(), least);
    }
    layout.input_has_axis.push_back(has_axis);
    alone |= !has_axis;
  }
  for (const Port& output : outputs) {
    const bool has_axis = std::ranges::count(batch_dims, FirstDim(output.type)) > 0;
    if (!has_axis && least > 1) return NotABatch("output", output, least);
    layout.output_has_axis.push_back(has_axis);
    alone |= !has_axis;
  }
  if (alone || fixed != batch_dims.end()) layout.fixed_size = least;
  return layout;
}

absl::StatusOr<Tensor> StackRows(const BatchLayout& layout, size_t input,
                                 std::span<const Tensor* const> parts, Buffer& memory) {
  const int64_t size = layout.fixed_size.value_or(std::ssize(parts));
  const Tensor& first = *parts.front();
  Shape shape = first.shape();
  if (layout.input_has_axis[input]) shape.insert(shape.begin(), size);
  SLUICE_ASSIGN_OR_RETURN(const int64_t bytes, ByteSize(first.dtype(), shape));
  SLUICE_RETURN_IF_ERROR(memory.Reserve(bytes));
  std::byte* next = memory.data();
  // A fixed batch is filled up with its last row: unlike zeros, that is known to be valid input.
  for (int64_t row = 0; row < size && bytes > 0; ++row) {
    const Tensor& part = *parts[std::min(row, std::ssize(parts) - 1)];
    next = std::copy_n(part.bytes(), part.byte_size(), next);
  }
  return Tensor(first.dtype(), std::move(shape), memory.data());
}

TensorType RowType(const TensorType& output, bool has_batch_axis) {
  if (has_batch_axis && IsContainer(output.dtype)) return {ItemType(output.dtype)};
  TensorType row = {output.dtype, output.dims};
  if (has_batch_axis && row.dims) row.dims->erase(row.dims->begin());
  return row;
}

int64_t DefaultBatchSize(std::span<const Feed> feeds) {
  // Small rows share the fixed cost of a run. A large row has work enough by itself, and more of
  // them would only push activations out of the cache.
  constexpr double kElementsPerBatch = 1 << 16;
  constexpr double kMostRows = 64;
  // A free axis is mostly of tokens, each of which the model widens to hundreds of elements.
  constexpr double kFreeAxisElements = 1 << 13;

  double largest = 1;
  for (const Feed& feed : feeds) {
    double elements = 1;
    for (const int64_t dim : feed.row_shape()) {
      elements *= dim == mindrecord::Field::kFreeDim ? kFreeAxisElements : static_cast<double>(dim);
    }
    largest = std::max(largest, elements);
  }
  return static_cast<int64_t>(std::clamp(kElementsPerBatch / largest, 1.0, kMostRows));
}

}  // namespace sluice
