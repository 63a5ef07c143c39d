#include "runtime/batching/rows.h"

#include <algorithm>
#include <memory>
#include <numeric>
#include <string_view>

#include "runtime/base/status.h"

namespace sluice::batching {
namespace {

// An input that all rows share is compared byte for byte, so only a small one allows merging.
constexpr int64_t kMaxSharedBytes = 256;

bool Fits(const TensorSpec& spec, const Tensor& tensor) {
  const auto size_fits = [](int64_t wanted, int64_t found) {
    return wanted < 0 || wanted == found;
  };
  return tensor.dtype() == spec.dtype &&
         (!spec.shape || std::ranges::equal(*spec.shape, tensor.shape(), size_fits));
}

void AppendNumber(int64_t number, std::string& key) {
  key.append(reinterpret_cast<const char*>(&number), sizeof(number));
}

// The bytes from one index of the axis before `axis` to the next.
int64_t BlockBytes(const Tensor& tensor, int axis) {
  return NumElements(std::span(tensor.shape()).subspan(axis)) * SizeOf(tensor.dtype());
}

}  // namespace

absl::Status CheckTensors(std::span<const TensorSpec> specs, std::span<const Tensor> tensors) {
  if (tensors.size() != specs.size()) {
    return InvalidArgument("expected ", specs.size(), " inputs, found ", tensors.size());
  }
  for (size_t i = 0; i < specs.size(); ++i) {
    const TensorSpec& spec = specs[i];
    if (!Fits(spec, tensors[i])) {
      return InvalidArgument("input '", spec.name, "': expected ", spec.dtype,
                             spec.shape ? ShapeToString(*spec.shape) : "", ", found ",
                             tensors[i].TypeString());
    }
    if (!tensors[i].has_data() && tensors[i].size() > 0) {
      return InvalidArgument("input '", spec.name, "' has no data");
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Tensor> Zeros(const TensorSpec& spec, int64_t free_size) {
  if (!spec.shape || IsContainer(spec.dtype)) {
    return InvalidArgument("'", spec.name, "' has no shape to make zeros of");
  }
  Shape shape = *spec.shape;
  std::ranges::replace(shape, -1, free_size);
  SLUICE_ASSIGN_OR_RETURN(Tensor zeros, Tensor::Allocate(spec.dtype, std::move(shape)));
  std::fill_n(zeros.bytes(), zeros.byte_size(), std::byte{});
  return zeros;
}

RowKind KindOfRows(std::span<const TensorSpec> specs, std::span<const Tensor> inputs) {
  std::optional<int64_t> rows;
  RowKind kind = {.can_merge = true};
  for (size_t i = 0; i < specs.size(); ++i) {
    const Tensor& input = inputs[i];
    const int axis = specs[i].batch_axis.value_or(-1);
    AppendNumber(input.rank(), kind.key);
    for (int other = 0; other < input.rank(); ++other) {
      if (other != axis) AppendNumber(input.dim(other), kind.key);
    }
    if (axis >= 0 && axis < input.rank() && !IsContainer(input.dtype())) {
      if (!rows) rows = input.dim(axis);
      kind.can_merge &= *rows == input.dim(axis);
    } else if (axis < 0 && input.byte_size() <= kMaxSharedBytes && !IsIndirect(input.dtype())) {
      kind.key.append(reinterpret_cast<const char*>(input.bytes()), input.byte_size());
    } else {
      kind.can_merge = false;
    }
  }
  kind.can_merge &= rows > 0;
  kind.rows = std::max<int64_t>(rows.value_or(1), 1);
  return kind;
}

absl::StatusOr<Tensor> Concatenate(std::span<const Tensor* const> parts, int axis) {
  Shape shape = parts[0]->shape();
  for (const Tensor* part : parts.subspan(1)) shape[axis] += part->dim(axis);
  SLUICE_ASSIGN_OR_RETURN(Tensor whole, Tensor::Allocate(parts[0]->dtype(), shape));
  std::byte* to = whole.bytes();
  for (int64_t block = 0; to != whole.bytes() + whole.byte_size(); ++block) {
    for (const Tensor* part : parts) {
      const int64_t bytes = BlockBytes(*part, axis);
      to = std::copy_n(part->bytes() + block * bytes, bytes, to);
    }
  }
  return whole;
}

absl::StatusOr<std::vector<Tensor>> SplitRows(const Tensor& whole, int axis,
                                              std::span<const int64_t> counts) {
  const int64_t total = std::reduce(counts.begin(), counts.end());
  if (axis >= whole.rank() || whole.dim(axis) != total) {
    return InvalidArgument("expected ", total, " rows, found ", whole.TypeString());
  }
  const auto owner = std::make_shared<const Tensor>(whole);
  const int64_t stride = BlockBytes(whole, axis);
  std::byte* from = whole.bytes();
  std::vector<Tensor> parts;
  parts.reserve(counts.size());
  for (const int64_t count : counts) {
    Shape shape = whole.shape();
    shape[axis] = count;
    Tensor& part = parts.emplace_back(whole.dtype(), shape, from, owner);
    const int64_t bytes = BlockBytes(part, axis);
    if (part.byte_size() > bytes) {
      SLUICE_ASSIGN_OR_RETURN(part, Tensor::Allocate(whole.dtype(), shape));
      for (int64_t block = 0; block * bytes < part.byte_size(); ++block) {
        std::copy_n(from + block * stride, bytes, part.bytes() + block * bytes);
      }
      if (IsIndirect(part.dtype())) {
        SLUICE_ASSIGN_OR_RETURN(part, part.Clone());
      }
    }
    from += bytes;
  }
  return parts;
}

}  // namespace sluice::batching
