#include "runtime/tensor/difference.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "runtime/tensor/convert.h"

namespace sluice {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr int64_t kPiece = 1024;

void Widen(const Tensor& tensor, int64_t first, int64_t count, double* out) {
  ConvertElements({tensor.dtype(), {count}, tensor.bytes() + first * SizeOf(tensor.dtype())},
                  {DType::kFloat64, {count}, out}, {0, count});
}

}  // namespace

Difference Compare(const Tensor& tensor, const Tensor& reference) {
  if (Identical(tensor, reference)) return {};
  if (tensor.shape() != reference.shape() || IsIndirect(tensor.dtype()) ||
      IsIndirect(reference.dtype())) {
    return {std::max(tensor.size(), reference.size()), kInfinity, 0, kInfinity};
  }
  DifferenceSum sum;
  sum.Add(tensor, reference);
  return sum.Result();
}

void DifferenceSum::Add(const Tensor& piece, const Tensor& reference) {
  std::array<double, kPiece> a, b;
  for (int64_t first = 0; first < piece.size(); first += kPiece) {
    const int64_t count = std::min(kPiece, piece.size() - first);
    Widen(piece, first, count, a.data());
    Widen(reference, first, count, b.data());
    for (int64_t i = 0; i < count; ++i) {
      if (std::isfinite(b[i])) norm_ += b[i] * b[i];
      if (a[i] == b[i] || (std::isnan(a[i]) && std::isnan(b[i]))) continue;
      const double gap = std::isnan(a[i] - b[i]) ? kInfinity : std::abs(a[i] - b[i]);
      error_ += gap * gap;
      ++difference_.elements;
      if (gap > difference_.largest) {
        difference_.largest = gap;
        difference_.largest_at = done_ + first + i;
      }
    }
  }
  done_ += piece.size();
}

Difference DifferenceSum::Result() const {
  Difference result = difference_;
  if (error_ > 0) result.relative = std::isfinite(error_) ? std::sqrt(error_ / norm_) : kInfinity;
  return result;
}

}  // namespace sluice
