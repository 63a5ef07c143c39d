// Numbers held as integers of at most 8 bits: number = (integer - zero point) * scale.
#ifndef SLUICE_RUNTIME_KERNELS_QUANTIZE_H_
#define SLUICE_RUNTIME_KERNELS_QUANTIZE_H_

#include <cstdint>

#include "runtime/tensor/dtype.h"

namespace sluice::kernels {

// Whether a type is an integer that takes one byte.
constexpr bool IsByteInteger(DType dtype) {
  return dtype == DType::kInt8 || dtype == DType::kUint8 ||
         (dtype >= DType::kInt4 && dtype <= DType::kUint2);
}

struct IntegerLimits {
  int32_t lowest;
  int32_t highest;
};

// For an integer of up to 16 bits.
IntegerLimits LimitsOf(DType dtype);

// The parameters along a line of integers. A step is 0 if all share one, or else 1.
struct Quantization {
  DType dtype = DType::kUint8;
  const float* scales = nullptr;  // Null for 1.
  int64_t scale_step = 0;
  const uint8_t* zero_points = nullptr;  // Of `dtype`. Null for 0.
  int64_t zero_step = 0;

  bool is_signed() const {
    return dtype == DType::kInt8 || dtype == DType::kInt4 || dtype == DType::kInt2;
  }
  int32_t Integer(uint8_t byte) const { return is_signed() ? static_cast<int8_t>(byte) : byte; }
  float Scale(int64_t i) const { return scales ? scales[i * scale_step] : 1; }
  int32_t ZeroPoint(int64_t i) const {
    return zero_points ? Integer(zero_points[i * zero_step]) : 0;
  }

  // The same line without its first `i` integers.
  Quantization From(int64_t i) const {
    return {dtype, scales ? scales + i * scale_step : nullptr, scale_step,
            zero_points ? zero_points + i * zero_step : nullptr, zero_step};
  }
};

// Divides, rounds to the nearest even, and saturates. NaN gives the lowest integer.
void Quantize(const float* in, const Quantization& quantization, uint8_t* out, int64_t count);
void Dequantize(const uint8_t* in, const Quantization& quantization, float* out, int64_t count);

struct Extremes {
  float least = 0;
  float greatest = 0;
};

// Of the numbers and zero. NaN is passed over.
Extremes FindExtremes(const float* in, int64_t count);

// Number `index` of those that are packed into bytes from the low bits up. `bits` is 2, 4 or 8.
inline int32_t PackedNumber(const uint8_t* bytes, int bits, int64_t index) {
  return (bytes[index * bits / 8] >> (index * bits % 8)) & ((1 << bits) - 1);
}

// Whole blocks of packed, unsigned numbers, each with one scale and one zero point.
struct PackedBlocks {
  const uint8_t* data;
  int bits;
  int64_t block_size;  // A multiple of 16.
  int64_t count;
  const float* scales;
  // At most one of these is given. With neither, zero is in the middle of the range.
  const uint8_t* packed_zero_points = nullptr;
  const float* zero_points = nullptr;

  float ZeroPoint(int64_t block) const {
    if (zero_points) return zero_points[block];
    return packed_zero_points ? PackedNumber(packed_zero_points, bits, block) : 1 << (bits - 1);
  }
};

void DequantizeBlocks(const PackedBlocks& blocks, float* out);

}  // namespace sluice::kernels

#endif  // SLUICE_RUNTIME_KERNELS_QUANTIZE_H_
