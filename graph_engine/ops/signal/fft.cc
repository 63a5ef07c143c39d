#include "graph_engine/ops/signal/fft.h"

#include <algorithm>
#include <bit>
#include <numbers>
#include <utility>

#include "runtime/base/status.h"
#include "runtime/tensor/tensor.h"

namespace sluice {
namespace {

using Complex = Fft::Complex;

// The roots and the chirp take up to half of `padded_` each, and the filter all of it.
constexpr int64_t kTables = 2;

int64_t PaddedLength(uint64_t length) {
  return static_cast<int64_t>(std::has_single_bit(length) ? length : std::bit_ceil(2 * length - 1));
}

// Without the standard operator's slow care for infinities.
Complex Times(Complex a, Complex b) {
  return {a.real() * b.real() - a.imag() * b.imag(), a.real() * b.imag() + a.imag() * b.real()};
}

// exp(-i pi numerator / denominator)
Complex Turn(int64_t numerator, int64_t denominator) {
  return std::polar(
      1.0, -std::numbers::pi * static_cast<double>(numerator) / static_cast<double>(denominator));
}

void ReverseBitOrder(Complex* x, int64_t count) {
  for (int64_t i = 1, reversed = 0; i < count; ++i) {
    int64_t bit = count / 2;
    for (; reversed & bit; bit /= 2) reversed ^= bit;
    reversed |= bit;
    if (i < reversed) std::swap(x[i], x[reversed]);
  }
}

}  // namespace

absl::StatusOr<int64_t> Fft::Bytes(int64_t length, int threads) {
  SLUICE_RETURN_IF_ERROR(ByteSize(DType::kFloat64, Shape{length}).status());
  return ByteSize(DType::kFloat64, Shape{kTables + threads, PaddedLength(length), 2});
}

Fft::Fft(int64_t length, std::byte* memory)
    : length_(length),
      padded_(PaddedLength(length)),
      roots_(reinterpret_cast<Complex*>(memory)),
      chirp_(roots_ + padded_ / 2),
      filter_(roots_ + padded_),
      signals_(roots_ + kTables * padded_) {
  for (int64_t k = 0; k < padded_ / 2; ++k) roots_[k] = Turn(2 * k, padded_);
  if (padded_ == length_) return;
  std::fill_n(filter_, padded_, Complex());
  // The square is kept below a whole turn, so that the angle loses no digits.
  for (int64_t k = 0, square = 0; k < length_; square = (square + 2 * k + 1) % (2 * length_), ++k) {
    chirp_[k] = Turn(square, length_);
    filter_[k] = filter_[(padded_ - k) % padded_] =
        std::conj(chirp_[k]) / static_cast<double>(padded_);
  }
  Forward(filter_);
}

void Fft::Transform(int thread) const {
  Complex* x = signal(thread).data();
  if (padded_ == length_) {
    Forward(x);
    return ReverseBitOrder(x, length_);
  }
  std::transform(x, x + length_, chirp_, x, Times);
  std::fill(x + length_, x + padded_, Complex());
  Forward(x);
  std::transform(x, x + padded_, filter_, x, Times);
  Backward(x);
  std::transform(x, x + length_, chirp_, x, Times);
}

void Fft::Forward(Complex* x) const {
  for (int64_t half = padded_ / 2, step = 1; half > 0; half /= 2, step *= 2) {
    for (Complex* block = x; block < x + padded_; block += 2 * half) {
      for (int64_t k = 0; k < half; ++k) {
        const Complex a = block[k];
        const Complex b = block[half + k];
        block[k] = a + b;
        block[half + k] = Times(a - b, roots_[k * step]);
      }
    }
  }
}

void Fft::Backward(Complex* x) const {
  for (int64_t half = 1, step = padded_ / 2; step > 0; half *= 2, step /= 2) {
    for (Complex* block = x; block < x + padded_; block += 2 * half) {
      for (int64_t k = 0; k < half; ++k) {
        const Complex a = block[k];
        const Complex b = Times(block[half + k], std::conj(roots_[k * step]));
        block[k] = a + b;
        block[half + k] = a - b;
      }
    }
  }
}

}  // namespace sluice
