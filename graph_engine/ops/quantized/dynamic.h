// Quantising with parameters that are chosen from the numbers themselves.
#ifndef SLUICE_GRAPH_ENGINE_OPS_QUANTIZED_DYNAMIC_H_
#define SLUICE_GRAPH_ENGINE_OPS_QUANTIZED_DYNAMIC_H_

#include <cstdint>

#include "runtime/kernels/quantize.h"
#include "runtime/tensor/tensor.h"
#include "runtime/threads/thread_pool.h"

namespace sluice {

// Sets the parameters with which uint8 just covers these numbers.
void Cover(kernels::Extremes extremes, float& scale, uint8_t& zero_point);

// Quantises to uint8 with the parameters that just cover the numbers and zero, and sets those.
void QuantizeDynamically(const Tensor& x, uint8_t* out, float& scale, uint8_t& zero_point,
                         ThreadPool& pool);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_QUANTIZED_DYNAMIC_H_
