// A part of a tensor, written as in Python: "[0, 1:9:2, :]".
#ifndef SLUICE_DEBUGGER_CORE_SLICE_H_
#define SLUICE_DEBUGGER_CORE_SLICE_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/tensor/tensor.h"

namespace sluice::debugger {

// The indices that a slice takes along one axis.
struct Walk {
  int64_t start = 0;
  int64_t step = 1;
  int64_t count = 1;
  int64_t stride = 0;  // Of the axis, in elements.
};

// A slice as a table. With one range it is a single row.
struct Plane {
  int64_t PlaceOf(int64_t row, int64_t column) const {
    return origin + row * rows.step * rows.stride + column * columns.step * columns.stride;
  }

  int64_t origin = 0;
  Walk rows;
  Walk columns;
};

class Slice {
 public:
  static constexpr int64_t kMaxElements = 100'000;

  struct Selection {
    Shape shape;
    // Of the elements in the whole tensor. Absent if there are more than kMaxElements.
    std::optional<std::vector<int64_t>> places;
  };

  // At most two items are ranges. An empty text is the whole tensor.
  static absl::StatusOr<Slice> Parse(std::string_view text);

  absl::StatusOr<Selection> Of(const Shape& shape) const;
  absl::StatusOr<Plane> PlaneOf(const Shape& shape) const;

 private:
  struct Item {
    bool is_range = true;
    std::optional<int64_t> start, stop, step;
  };

  // One for each axis.
  absl::StatusOr<std::vector<Walk>> WalksOf(const Shape& shape) const;
  bool IsRange(size_t axis) const { return items_.empty() || items_[axis].is_range; }

  std::vector<Item> items_;
};

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_CORE_SLICE_H_
