#include "graph_engine/ops/attention/rotary.h"

#include <algorithm>

#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/base/status.h"

namespace sluice {

absl::Status Rotary::Check(InputTypes in, size_t first, int64_t rank, const Dim& size) {
  if (!in.has(first) || !in.has(first + 1)) {
    return InvalidArgument("cos_cache or sin_cache is missing");
  }
  SLUICE_RETURN_IF_ERROR(CheckRank("cos_cache", in[first], rank, rank));
  const Dim turned = in[first].dim(-1) * 2;
  if (turned.is_constant() && size.is_constant() && turned.value() > size.value()) {
    return InvalidArgument("cos_cache: expected at most ", size.value() / 2, " columns, found ",
                           in[first].dim(-1));
  }
  return CheckDims("sin_cache", in[first + 1], *in[first].dims);
}

int64_t Rotary::UnreadBytes(Tensors in, size_t first, int64_t tokens) {
  return 2 * sluice::UnreadBytes(in[first], tokens * in[first].dim(-1));
}

Rotary::Rotary(Tensors in, size_t first, bool interleaved)
    : cosines_(in[first].data<float>()),
      sines_(in[first + 1].data<float>()),
      positions_(AxisSplit(in[first].shape(), in[first].rank() - 1).outer),
      pairs_(in[first].dim(-1)),
      interleaved_(interleaved) {}

absl::Status Rotary::CheckPositions(int64_t first, int64_t count) const {
  if (first >= 0 && first <= positions_ - count) return absl::OkStatus();
  return InvalidArgument("expected positions from 0 to ", positions_ - 1, ", found ",
                         first < 0 ? first : std::max(first, positions_));
}

void Rotary::Turn(const float* in, int64_t position, float* out, int64_t size) const {
  const float* cosines = cosines_ + position * pairs_;
  const float* sines = sines_ + position * pairs_;
  const auto turn = [&, pairs = pairs_](int64_t step, int64_t gap) {
    for (int64_t i = 0; i < pairs; ++i) {
      const float x = in[i * step];
      const float y = in[i * step + gap];
      out[i * step] = x * cosines[i] - y * sines[i];
      out[i * step + gap] = y * cosines[i] + x * sines[i];
    }
  };
  if (interleaved_) {
    turn(2, 1);
  } else {
    turn(1, pairs_);
  }
  if (in != out) std::copy(in + 2 * pairs_, in + size, out + 2 * pairs_);
}

}  // namespace sluice
