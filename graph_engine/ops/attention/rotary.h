// Rotary position embedding: pairs of a head's numbers turn by angles that depend on a position.
#ifndef SLUICE_GRAPH_ENGINE_OPS_ATTENTION_ROTARY_H_
#define SLUICE_GRAPH_ENGINE_OPS_ATTENTION_ROTARY_H_

#include <cstddef>
#include <cstdint>

#include "graph_engine/ops/operator.h"

namespace sluice {

// The tables are input `first` and the next: cosines and sines, with a row for each position and
// a column for each pair.
class Rotary {
 public:
  // `size` is that of a head.
  static absl::Status Check(InputTypes in, size_t first, int64_t rank, const Dim& size);

  // The bytes of the tables that are left when `tokens` rows of each are read.
  static int64_t UnreadBytes(Tensors in, size_t first, int64_t tokens);

  // A pair is two neighbours if `interleaved`, or else one number from each half.
  Rotary(Tensors in, size_t first, bool interleaved);

  // The `count` positions from `first` on must be in the tables.
  absl::Status CheckPositions(int64_t first, int64_t count) const;

  // Numbers after the last pair are copied. `in` may be `out`.
  void Turn(const float* in, int64_t position, float* out, int64_t size) const;

 private:
  const float* cosines_;
  const float* sines_;
  int64_t positions_;
  int64_t pairs_;
  bool interleaved_;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_ATTENTION_ROTARY_H_
