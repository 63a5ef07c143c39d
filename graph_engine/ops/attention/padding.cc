#include "graph_engine/ops/attention/padding.h"

#include <algorithm>

#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"

namespace sluice {

Range KeptPositions(const Tensor& mask, int64_t item) {
  const auto is_padding = [&](int64_t i) { return !mask.At<bool>(item * mask.dim(1) + i); };
  Range kept = {0, mask.dim(1)};
  while (kept.size() > 0 && is_padding(kept.end - 1)) --kept.end;
  while (kept.size() > 0 && is_padding(kept.begin)) ++kept.begin;
  return kept;
}

namespace {

// Calls `copy(padded, packed, bytes)` with the offsets of each item's kept rows.
template <typename Copy>
void ForEachItem(const Tensor& padded, const Tensor& mask, Copy copy) {
  const int64_t row = padded.byte_size() / mask.size();
  for (int64_t item = 0, packed = 0; item < mask.dim(0); ++item) {
    const Range kept = KeptPositions(mask, item);
    copy((item * mask.dim(1) + kept.begin) * row, packed, kept.size() * row);
    packed += kept.size() * row;
  }
}

Dim KeptRows(const TensorType& mask) {
  if (!mask.value.has_data()) return Product(*mask.dims) == 0 ? 0 : Dim::Unknown();
  int64_t rows = 0;
  for (int64_t item = 0; item < mask.value.dim(0); ++item) {
    rows += KeptPositions(mask.value, item).size();
  }
  return rows;
}

enum class Direction : uint8_t { kPack, kUnpack };

class Repack : public Mover {
 public:
  Repack(AttributeReader& /*attributes*/, Direction direction)
      : packs_(direction == Direction::kPack) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(CheckRank("the mask", in[1], 2, 2));
    SLUICE_RETURN_IF_ERROR(CheckRank("the rows", in[0], 2, in[0].rank()));
    Dims padded = *in[0].dims;
    Dims packed = padded;
    std::ranges::copy(*in[1].dims, padded.begin());
    packed[0] = 1;
    packed[1] = KeptRows(in[1]);
    out[0].dims = packs_ ? packed : padded;
    return CheckDims("the rows", in[0], packs_ ? padded : packed);
  }

  absl::Status Run(const RunContext& c) const override {
    const std::byte* in = c.in[0].bytes();
    std::byte* out = c.out[0].bytes();
    if (!packs_) std::fill_n(out, c.out[0].byte_size(), std::byte{0});
    ForEachItem(
        packs_ ? c.in[0] : c.out[0], c.in[1], [&](int64_t padded, int64_t packed, int64_t bytes) {
          std::copy_n(in + (packs_ ? padded : packed), bytes, out + (packs_ ? packed : padded));
        });
    return absl::OkStatus();
  }

 private:
  bool packs_;
};

const Registration kOperators[] = {
    Register<Repack>("sluice.PackRows", "plain, plain' -> plain", Direction::kPack),
    Register<Repack>("sluice.UnpackRows", "plain, plain' -> plain", Direction::kUnpack),
};

}  // namespace
}  // namespace sluice
