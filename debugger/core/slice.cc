#include "debugger/core/slice.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "debugger/core/fault.h"
#include "runtime/base/status.h"

namespace sluice::debugger {
namespace {

// Beyond any size, and safe to negate and add to.
constexpr int64_t kFar = int64_t{1} << 61;

}  // namespace

absl::StatusOr<Slice> Slice::Parse(std::string_view text) {
  Slice slice;
  text = absl::StripAsciiWhitespace(text);
  if (text.empty() || text == "[]") return slice;
  if (!text.starts_with('[') || !text.ends_with(']')) {
    return Refuse(Fault::kParameter,
                  "Invalid shape. The type of shape should be str and start with ",
                  "`[` and end with `]`. Received: ", text, ".");
  }
  for (const std::string_view written : absl::StrSplit(text.substr(1, text.size() - 2), ',')) {
    const std::vector<std::string_view> parts = absl::StrSplit(written, absl::MaxSplits(':', 2));
    Item& item = slice.items_.emplace_back(parts.size() > 1);
    std::optional<int64_t>* const fields[] = {&item.start, &item.stop, &item.step};
    for (size_t i = 0; i < parts.size(); ++i) {
      const std::string_view part = absl::StripAsciiWhitespace(parts[i]);
      if (part.empty() && item.is_range) continue;
      int64_t number = 0;
      if (!absl::SimpleAtoi(part, &number)) {
        return Refuse(Fault::kParameter,
                      "Invalid shape. Convert int from str failed. input_str: ", part);
      }
      *fields[i] = std::clamp(number, -kFar, kFar);
    }
    if (item.step == 0) return Refuse(Fault::kParameter, "Invalid shape. A step cannot be zero.");
  }
  if (std::ranges::count_if(slice.items_, &Item::is_range) > 2) {
    return Refuse(Fault::kParameter,
                  "Invalid shape. At most 2 dimensions are specified. Received: ", text);
  }
  return slice;
}

absl::StatusOr<std::vector<Walk>> Slice::WalksOf(const Shape& shape) const {
  const auto unmatched = [] { return Refuse(Fault::kValue, "Invalid shape. Shape unmatched."); };
  if (!items_.empty() && items_.size() != shape.size()) return unmatched();
  std::vector<Walk> walks;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const Item item = items_.empty() ? Item() : items_[axis];
    const int64_t size = shape[axis];
    const auto from_front = [&](int64_t index) { return index < 0 ? index + size : index; };
    if (!item.is_range) {
      if (*item.start < -size || *item.start >= size) return unmatched();
      walks.push_back({from_front(*item.start), 1, 1});
      continue;
    }
    const int64_t step = item.step.value_or(1);
    const int64_t low = step > 0 ? 0 : -1, high = size + low;
    const auto bound = [&](std::optional<int64_t> given, int64_t fallback) {
      return given ? std::clamp(from_front(*given), low, high) : fallback;
    };
    const int64_t start = bound(item.start, step > 0 ? low : high);
    const int64_t span = (bound(item.stop, step > 0 ? high : low) - start) * (step > 0 ? 1 : -1);
    walks.push_back({start, step, span > 0 ? (span - 1) / std::abs(step) + 1 : 0});
  }
  return walks;
}

absl::StatusOr<Plane> Slice::PlaneOf(const Shape& shape) const {
  if (items_.empty() && shape.size() > 2)
    return Refuse(Fault::kValue, "Invalid shape. At most 2 dimensions can be shown.");
  SLUICE_ASSIGN_OR_RETURN(std::vector<Walk> walks, WalksOf(shape));
  Plane plane;
  // Beside a size of zero, the others may be too large to multiply.
  int64_t stride = std::ranges::count(shape, 0) > 0 ? 0 : 1;
  Walk* next = &plane.columns;
  for (size_t axis = shape.size(); axis-- > 0; stride *= shape[axis]) {
    walks[axis].stride = stride;
    plane.origin += walks[axis].start * stride;
    if (IsRange(axis)) *std::exchange(next, &plane.rows) = walks[axis];
  }
  return plane;
}

absl::StatusOr<Slice::Selection> Slice::Of(const Shape& shape) const {
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Walk> walks, WalksOf(shape));
  Selection selection;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (IsRange(axis)) selection.shape.push_back(walks[axis].count);
  }
  // Even with no elements, the lists that hold them must not be too many.
  double elements = 1;
  for (const int64_t size : selection.shape) {
    elements *= static_cast<double>(size);
    if (elements > kMaxElements) return selection;
  }
  std::vector<int64_t> places = {0};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    std::vector<int64_t> deeper;
    for (const int64_t place : places) {
      for (int64_t i = 0; i < walks[axis].count; ++i) {
        deeper.push_back(place * shape[axis] + walks[axis].start + i * walks[axis].step);
      }
    }
    places = std::move(deeper);
  }
  selection.places = std::move(places);
  return selection;
}

}  // namespace sluice::debugger
