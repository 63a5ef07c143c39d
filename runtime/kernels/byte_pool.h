// Pooling of 8-bit integers in images laid out as [batch, height, width, channels].
#ifndef SLUICE_RUNTIME_KERNELS_BYTE_POOL_H_
#define SLUICE_RUNTIME_KERNELS_BYTE_POOL_H_

#include <cstdint>

#include "runtime/kernels/window.h"
#include "runtime/threads/thread_pool.h"

namespace sluice::kernels {

// A window that is all padding gives the lowest integer.
void MaxPoolBytes(const ImageWindow& window, bool is_signed, const uint8_t* in, uint8_t* out,
                  ThreadPool& pool);

}  // namespace sluice::kernels

#endif  // SLUICE_RUNTIME_KERNELS_BYTE_POOL_H_
