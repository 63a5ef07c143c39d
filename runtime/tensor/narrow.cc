#include "runtime/tensor/narrow.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace sluice {
namespace {

// A sign, an exponent and a fraction. The codes are those of magnitudes.
struct Format {
  static constexpr uint32_t kNone = ~0U;

  int bits;
  int fraction_bits;
  int bias;
  uint32_t largest;
  uint32_t infinity;
  // Where this is the sign bit alone, there is no negative zero. A format with no NaN gives zero.
  uint32_t nan;

  uint32_t sign() const { return 1U << (bits - 1); }
};

const Format& FormatOf(DType dtype) {
  static constexpr Format kFormats[] = {
      {16, 10, 15, 0x7BFF, 0x7C00, 0x7E00},          // float16
      {16, 7, 127, 0x7F7F, 0x7F80, 0x7FC0},          // bfloat16
      {8, 3, 7, 0x7E, Format::kNone, 0x7F},          // float8_e4m3fn
      {8, 3, 8, 0x7F, Format::kNone, 0x80},          // float8_e4m3fnuz
      {8, 2, 15, 0x7B, 0x7C, 0x7E},                  // float8_e5m2
      {8, 2, 16, 0x7F, Format::kNone, 0x80},         // float8_e5m2fnuz
      {},                                            // float8_e8m0fnu has no sign and no zero.
      {4, 1, 1, 0x7, Format::kNone, Format::kNone},  // float4_e2m1fn
  };
  return kFormats[static_cast<int>(dtype) - static_cast<int>(DType::kFloat16)];
}

double PowerOfTwo(int exponent) {
  return std::bit_cast<double>(static_cast<uint64_t>(exponent + 1023) << 52);
}

float Decode(const Format& format, uint32_t code) {
  const uint32_t magnitude = code & (format.sign() - 1);
  if (code == format.nan) return NAN;
  float value = magnitude == format.infinity ? INFINITY : NAN;
  if (magnitude <= format.largest) {
    // The implicit one is what is left of the exponent once all above the least is taken away.
    const int exponent = std::max<int>(magnitude >> format.fraction_bits, 1);
    const uint32_t significand = magnitude - ((exponent - 1) << format.fraction_bits);
    value = significand * PowerOfTwo(exponent - format.bias - format.fraction_bits);
  }
  return code & format.sign() ? -value : value;
}

uint32_t Encode(const Format& format, double value, bool saturate) {
  const uint32_t sign = std::signbit(value) ? format.sign() : 0;
  if (std::isnan(value)) return format.nan == Format::kNone ? format.sign() : format.nan | sign;
  const double magnitude = std::min(std::abs(value), 0x1p200);
  const int exponent =
      std::max(static_cast<int>(std::bit_cast<uint64_t>(magnitude) >> 52) - 1023, 1 - format.bias);
  // A significand that rounds up to two carries into the exponent.
  const uint32_t code =
      ((exponent + format.bias - 1) << format.fraction_bits) +
      static_cast<uint32_t>(std::rint(magnitude * PowerOfTwo(format.fraction_bits - exponent)));
  if (code == 0 && format.nan == format.sign()) return 0;
  if (code <= format.largest) return code | sign;
  if (format.bits < 8 || (format.bits == 8 && saturate)) return format.largest | sign;
  return std::min(format.infinity, format.nan) | sign;
}

constexpr int kE8M0Bias = 127;
constexpr uint32_t kE8M0Nan = 0xFF;

uint32_t EncodeExponent(double value, Narrowing narrowing) {
  if (std::isnan(value)) return kE8M0Nan;
  int exponent = 0;
  const double fraction = std::frexp(std::clamp(std::abs(value), 0x1p-200, 0x1p200), &exponent);
  const bool up = narrowing.exponent == Narrowing::Exponent::kUp
                      ? fraction > 0.5
                      : narrowing.exponent == Narrowing::Exponent::kNearest && fraction >= 0.75;
  const int code = exponent - 1 + up + kE8M0Bias;
  const int clamped = std::clamp<int>(code, 0, kE8M0Nan - 1);
  return code == clamped || narrowing.saturate ? clamped : kE8M0Nan;
}

bool IsSigned(DType dtype) { return dtype == DType::kInt4 || dtype == DType::kInt2; }

uint32_t EncodeInteger(DType dtype, double value) {
  const int spare = 8 - BitWidth(dtype);
  const int low = std::isfinite(value) ? static_cast<int>(std::fmod(value, 256)) : 0;
  const auto high = static_cast<uint8_t>(static_cast<uint32_t>(low) << spare);
  return IsSigned(dtype) ? static_cast<int8_t>(high) >> spare : high >> spare;
}

}  // namespace

int BitWidth(DType dtype) {
  if (dtype == DType::kInt2 || dtype == DType::kUint2) return 2;
  return dtype >= DType::kFloat4E2M1 && dtype <= DType::kUint4 ? 4 : 8 * SizeOf(dtype);
}

float LoadNarrow(DType dtype, const void* array, int64_t index) {
  if (IsHalf(dtype)) return Decode(FormatOf(dtype), static_cast<const uint16_t*>(array)[index]);
  if (IsSigned(dtype)) return static_cast<const int8_t*>(array)[index];
  const uint8_t code = static_cast<const uint8_t*>(array)[index];
  if (dtype == DType::kFloat8E8M0) return code == kE8M0Nan ? NAN : PowerOfTwo(code - kE8M0Bias);
  return IsFloat(dtype) ? Decode(FormatOf(dtype), code) : code;
}

void StoreNarrow(DType dtype, void* array, int64_t index, double value, Narrowing narrowing) {
  const uint32_t code = dtype == DType::kFloat8E8M0 ? EncodeExponent(value, narrowing)
                        : IsFloat(dtype) ? Encode(FormatOf(dtype), value, narrowing.saturate)
                                         : EncodeInteger(dtype, value);
  if (IsHalf(dtype)) {
    static_cast<uint16_t*>(array)[index] = code;
  } else {
    static_cast<uint8_t*>(array)[index] = code;
  }
}

}  // namespace sluice
