// Rescaling one contiguous row by its root mean square.
#ifndef SLUICE_RUNTIME_KERNELS_RMS_NORM_H_
#define SLUICE_RUNTIME_KERNELS_RMS_NORM_H_

#include <cstdint>

namespace sluice::kernels {

// out = in / sqrt(mean(in^2) + epsilon) * scale. Returns 1 over that root. `in` may be `out`.
float RmsNorm(const float* in, const float* scale, float epsilon, float* out, int64_t count);

}  // namespace sluice::kernels

#endif  // SLUICE_RUNTIME_KERNELS_RMS_NORM_H_
