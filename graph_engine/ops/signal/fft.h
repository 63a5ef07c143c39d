// The discrete Fourier transform, in O(n log n) for any length.
#ifndef SLUICE_GRAPH_ENGINE_OPS_SIGNAL_FFT_H_
#define SLUICE_GRAPH_ENGINE_OPS_SIGNAL_FFT_H_

#include <complex>
#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/status/statusor.h"

namespace sluice {

// A power of two takes radix-2 steps. Any other length becomes a convolution with a chirp
// (Bluestein's method), which two transforms of a power of two compute.
class Fft {
 public:
  using Complex = std::complex<double>;

  // The memory for the tables, and for a signal of each thread. `length` is positive.
  static absl::StatusOr<int64_t> Bytes(int64_t length, int threads);

  Fft(int64_t length, std::byte* memory);

  // The caller fills this, and Transform replaces it with its spectrum.
  std::span<Complex> signal(int thread) const {
    return {signals_ + thread * padded_, static_cast<size_t>(length_)};
  }
  void Transform(int thread) const;

 private:
  // On `padded_` numbers. The first leaves its result in bit-reversed order. The second takes that
  // order and undoes the first, but for a factor of `padded_`.
  void Forward(Complex* x) const;
  void Backward(Complex* x) const;

  int64_t length_;
  int64_t padded_;
  Complex* roots_;   // Half of the roots of unity of order `padded_`.
  Complex* chirp_;   // exp(-i pi k^2 / length_), for each k below `length_`.
  Complex* filter_;  // Forward of the conjugate chirp, over `padded_`.
  Complex* signals_;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_SIGNAL_FFT_H_
