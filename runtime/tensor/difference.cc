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
  Difference result;
  double error = 0;
  double norm = 0;
  std::array<double, kPiece> a, b;
  for (int64_t first = 0; first < tensor.size(); first += kPiece) {
    const int64_t count = std::min(kPiece, tensor.size() - first);
    Widen(tensor, first, count, a.data());
    Widen(reference, first, count, b.data());
    for (int64_t i = 0; i < count; ++i) {
      if (std::isfinite(b[i])) norm += b[i] * b[i];
      if (a[i] == b[i] || (std::isnan(a[i]) && std::isnan(b[i]))) continue;
      const double gap = std::isnan(a[i] - b[i]) ? kInfinity : std::abs(a[i] - b[i]);
      error += gap * gap;
      ++result.elements;
      if (gap > result.largest) {
        result.largest = gap;
        result.largest_at = first + i;
      }
    }
  }
  if (error > 0) result.relative = std::isfinite(error) ? std::sqrt(error / norm) : kInfinity;
  return result;
}

}  // namespace sluice
