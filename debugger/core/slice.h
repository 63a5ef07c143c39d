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

 private:
  struct Item {
    bool is_range = true;
    std::optional<int64_t> start, stop, step;
  };

  std::vector<Item> items_;
};

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_CORE_SLICE_H_
