#include "runtime/kernels/quantize.h"

#include "runtime/tensor/narrow.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/quantize.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "runtime/kernels/quantize-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::kernels::HWY_NAMESPACE {

void QuantizeLine(const float* in, Quantization q, uint8_t* out, int64_t count) {
  const IntegerLimits limits = LimitsOf(q.dtype);
  ForEachVector(count, [&](int64_t i, auto access) {
    StoreRounded(hn::Div(access.Load(in + i), LoadScales(q, i, access)),
                 LoadZeroPoints(q, i, access), limits, out + i, access);
  });
}

void DequantizeLine(const uint8_t* in, Quantization q, float* out, int64_t count) {
  ForEachVector(count, [&](int64_t i, auto access) {
    const Integers x =
        hn::Sub(LoadBytes(in + i, q.is_signed(), access), LoadZeroPoints(q, i, access));
    access.Store(hn::Mul(hn::ConvertTo(kFloats, x), LoadScales(q, i, access)), out + i);
  });
}

Extremes LineExtremes(const float* in, int64_t count) {
  Vector least = Splat(0);
  Vector greatest = Splat(0);
  ForEachVector(count, [&](int64_t i, auto access) {
    const Vector x = access.Load(in + i);
    least = hn::IfThenElse(hn::Lt(x, least), x, least);
    greatest = hn::IfThenElse(hn::Gt(x, greatest), x, greatest);
  });
  return {hn::ReduceMin(kFloats, least), hn::ReduceMax(kFloats, greatest)};
}

// Each lane picks its byte from a copy of the vector's bytes, and shifts its number down.
template <int kBits>
HWY_INLINE void DequantizeBlocksOf(const PackedBlocks& blocks, float* out) {
  constexpr int64_t kVectorBytes = kLanes * kBits / 8;
  static_assert(kVectorBytes >= 1 && kVectorBytes <= 16);
  const auto first_bits = hn::Mul(hn::Iota(kWords, 0), hn::Set(kWords, kBits));
  const auto picks = hn::ShiftRight<3>(first_bits);
  const auto shifts = hn::And(first_bits, hn::Set(kWords, 7));
  const auto mask = hn::Set(kWords, (1U << kBits) - 1);
  const uint8_t* in = blocks.data;
  for (int64_t block = 0; block < blocks.count; ++block) {
    const Vector scale = Splat(blocks.scales[block]);
    const Vector zero_point = Splat(blocks.ZeroPoint(block));
    for (int64_t left = blocks.block_size; left > 0; left -= kLanes) {
      HWY_ALIGN uint32_t words[4] = {};
      hwy::CopyBytes<kVectorBytes>(in, words);
      const auto bytes = hn::TableLookupBytes(hn::LoadDup128(kWords, words), picks);
      const Integers x = hn::BitCast(kIntegers, hn::And(hn::Shr(bytes, shifts), mask));
      Whole().Store(hn::Mul(hn::Sub(hn::ConvertTo(kFloats, x), zero_point), scale), out);
      in += kVectorBytes;
      out += kLanes;
    }
  }
}

void DequantizeAnyBlocks(PackedBlocks blocks, float* out) {
  if (blocks.bits == 2) return DequantizeBlocksOf<2>(blocks, out);
  if (blocks.bits == 4) return DequantizeBlocksOf<4>(blocks, out);
  DequantizeBlocksOf<8>(blocks, out);
}

}  // namespace sluice::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice::kernels {

HWY_EXPORT(QuantizeLine);
HWY_EXPORT(DequantizeLine);
HWY_EXPORT(LineExtremes);
HWY_EXPORT(DequantizeAnyBlocks);

IntegerLimits LimitsOf(DType dtype) {
  const int32_t count = 1 << BitWidth(dtype);
  const int32_t lowest = dtype == DType::kInt16 || Quantization{dtype}.is_signed() ? -count / 2 : 0;
  return {lowest, lowest + count - 1};
}

void Quantize(const float* in, const Quantization& quantization, uint8_t* out, int64_t count) {
  HWY_DYNAMIC_DISPATCH(QuantizeLine)(in, quantization, out, count);
}

void Dequantize(const uint8_t* in, const Quantization& quantization, float* out, int64_t count) {
  HWY_DYNAMIC_DISPATCH(DequantizeLine)(in, quantization, out, count);
}

Extremes FindExtremes(const float* in, int64_t count) {
  return HWY_DYNAMIC_DISPATCH(LineExtremes)(in, count);
}

void DequantizeBlocks(const PackedBlocks& blocks, float* out) {
  HWY_DYNAMIC_DISPATCH(DequantizeAnyBlocks)(blocks, out);
}

}  // namespace sluice::kernels
#endif  // HWY_ONCE
