#include "graph_engine/ops/ml/key_index.h"

#include <bit>
#include <cmath>
#include <limits>

#include "runtime/base/status.h"
#include "runtime/tensor/convert.h"

namespace sluice::ml {

absl::Status KeyIndex::CheckComparable(DType dtype) const {
  const bool of_texts = keys_.dtype() == DType::kString;
  if (of_texts ? dtype == DType::kString : IsPlain(dtype)) return absl::OkStatus();
  return InvalidArgument("expected ", of_texts ? "strings" : "numbers", " to look up, found ",
                         dtype);
}

int64_t KeyIndex::Find(const Tensor& x, int64_t i) const {
  const Places& places = places_.Get([&] { return Index(); });
  const auto find = [](const auto& map, auto key) {
    const auto found = map.find(key);
    return found == map.end() ? kAbsent : found->second;
  };
  if (x.dtype() == DType::kString) return find(places.of_text, x.data<std::string_view>()[i]);
  return find(places.of_number, NumberCode(x, i));
}

KeyIndex::Places KeyIndex::Index() const {
  Places places;
  const int64_t count = keys_.size();
  for (int64_t step = 0; step < count; ++step) {
    const int64_t i = repeats_ == Repeats::kFirst ? step : count - 1 - step;
    if (keys_.dtype() == DType::kString) {
      places.of_text.emplace(keys_.data<std::string_view>()[i], i);
    } else {
      places.of_number.emplace(NumberCode(keys_, i), i);
    }
  }
  return places;
}

int64_t KeyIndex::NumberCode(const Tensor& x, int64_t i) const {
  if (!IsFloat(x.dtype()) && !IsFloat(keys_.dtype())) return x.At<int64_t>(i);
  const auto number = x.At<double>(i);
  if (std::isnan(number)) return std::numeric_limits<int64_t>::min();
  if (!IsFloat(keys_.dtype())) return Convert<int64_t>(number);
  return number == 0 ? 0 : std::bit_cast<int64_t>(number);
}

}  // namespace sluice::ml
