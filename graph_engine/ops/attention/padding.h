// Batches without their padding. A mask of [batch, length] has zeros at the padded positions, and
// a packed tensor has the rows of all items one after another, as [1, rows, ...].
#ifndef SLUICE_GRAPH_ENGINE_OPS_ATTENTION_PADDING_H_
#define SLUICE_GRAPH_ENGINE_OPS_ATTENTION_PADDING_H_

#include <cstdint>

#include "runtime/base/arithmetic.h"
#include "runtime/tensor/tensor.h"

namespace sluice {

// From the first position of `item` that is not padding to its last.
Range KeptPositions(const Tensor& mask, int64_t item);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_ATTENTION_PADDING_H_
