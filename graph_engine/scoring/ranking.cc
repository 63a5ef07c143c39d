#include "graph_engine/scoring/ranking.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "runtime/base/status.h"

namespace sluice {
namespace {

// Scores of every type are ordered as doubles, which hold all but the largest 64-bit integers.
std::vector<double> ToDoubles(const Tensor& scores, int64_t begin, int64_t count) {
  if (IsNarrow(scores.dtype())) {
    std::vector<double> line(count);
    for (double& score : line) score = scores.At<double>(begin++);
    return line;
  }
  return VisitDType(scores.dtype(), [&]<typename T>() {
    return std::vector<double>(scores.data<T>() + begin, scores.data<T>() + begin + count);
  });
}

bool ComesBefore(const std::vector<double>& scores, int64_t a, int64_t b) {
  if (std::isnan(scores[a]) != std::isnan(scores[b])) return std::isnan(scores[b]);
  return scores[a] > scores[b] || (!(scores[a] < scores[b]) && a < b);
}

}  // namespace

absl::StatusOr<TopScores> TopK(const Tensor& scores, int64_t k) {
  Shape shape = scores.shape();
  while (shape.size() > 1 && shape.back() == 1) shape.pop_back();
  const int64_t length = shape.back();
  k = shape.back() = std::min(k, length);
  TopScores top;
  SLUICE_ASSIGN_OR_RETURN(top.indices, Tensor::Allocate(DType::kInt64, shape));
  SLUICE_ASSIGN_OR_RETURN(top.values, Tensor::Allocate(scores.dtype(), shape));

  const int64_t width = SizeOf(scores.dtype());
  int64_t* next_index = top.indices.data<int64_t>();
  std::byte* next_value = top.values.bytes();
  for (int64_t begin = 0; begin < scores.size(); begin += length) {
    const std::vector<double> line = ToDoubles(scores, begin, length);
    std::vector<int64_t> order(length);
    std::iota(order.begin(), order.end(), 0);
    std::partial_sort(order.begin(), order.begin() + k, order.end(),
                      [&](int64_t a, int64_t b) { return ComesBefore(line, a, b); });
    for (const int64_t index : std::span(order).first(k)) {
      *next_index++ = index;
      next_value = std::copy_n(scores.bytes() + (begin + index) * width, width, next_value);
    }
  }
  return top;
}

bool IsScoreMap(DType dtype) {
  const Container container = OuterContainer(dtype);
  return (container == Container::kIntMap || container == Container::kStringMap) &&
         IsFloat(ItemType(dtype));
}

absl::StatusOr<Tensor> TopEntries(const Tensor& map, int64_t k) {
  const Tensor& keys = *map.items()[0];
  SLUICE_ASSIGN_OR_RETURN(const TopScores top, TopK(*map.items()[1], k));
  SLUICE_ASSIGN_OR_RETURN(const Tensor top_keys,
                          Tensor::Allocate(keys.dtype(), top.values.shape()));
  const int64_t width = SizeOf(keys.dtype());
  for (std::byte* next = top_keys.bytes(); const int64_t index : top.indices.values<int64_t>()) {
    next = std::copy_n(keys.bytes() + index * width, width, next);
  }
  return Tensor::FromItems(map.dtype(), {top_keys, top.values});
}

int64_t RankOf(const Tensor& scores, int64_t index) {
  const std::vector<double> line = ToDoubles(scores, 0, scores.size());
  if (std::isnan(line[index])) return std::numeric_limits<int64_t>::max();
  int64_t rank = 0;
  for (int64_t other = 0; other < scores.size(); ++other) rank += ComesBefore(line, other, index);
  return rank;
}

}  // namespace sluice
