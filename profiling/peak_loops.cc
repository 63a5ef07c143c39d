#include "profiling/peak_loops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "profiling/peak_loops.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::profiling::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Twelve chains cover two units with a latency of six.
constexpr int kChains = 12;

// Makes the compiler produce `vector`, and forget what it holds.
template <typename Vector>
HWY_INLINE void Conceal(Vector& vector) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE2
  asm volatile("" : "+v"(vector.raw));
#elif HWY_ARCH_ARM_A64 && HWY_TARGET <= HWY_NEON_WITHOUT_AES
  asm volatile("" : "+w"(vector.raw));
#else
  asm volatile("" : "+m"(vector.raw));
#endif
}

// Returns the number of lanes that `advance` has advanced.
template <typename T, typename Advance>
HWY_INLINE int64_t RunChains(int64_t rounds, Advance advance) {
  const hn::ScalableTag<T> d;
  hn::Vec<decltype(d)> chains[kChains];
  for (auto& chain : chains) chain = hn::Set(d, T{1});
  for (int64_t round = 0; round < rounds; ++round) {
    HWY_UNROLL(kChains)
    for (auto& chain : chains) {
      Conceal(chain);
      chain = advance(chain);
    }
  }
  for (auto& chain : chains) Conceal(chain);
  return rounds * kChains * hn::Lanes(d);
}

template <typename T>
HWY_INLINE int64_t FloatChains(int64_t rounds) {
  auto half = hn::Set(hn::ScalableTag<T>(), T{0.5});
  Conceal(half);
  return 2 *
         RunChains<T>(rounds, [&](auto chain) HWY_ATTR { return hn::MulAdd(chain, half, half); });
}

// Two products a lane.
HWY_INLINE int64_t ShortChains(int64_t rounds) {
  const hn::ScalableTag<int32_t> d;
  auto factor = hn::Set(hn::ScalableTag<int16_t>(), 1);
  return 4 * RunChains<int32_t>(rounds, [&](auto chain) HWY_ATTR {
           Conceal(factor);
           auto rest = hn::Zero(d);
           chain = hn::ReorderWidenMulAccumulate(d, factor, factor, chain, rest);
           return hn::RearrangeToOddPlusEven(chain, rest);
         });
}

// Four products a lane, where the CPU has an instruction for that.
HWY_INLINE int64_t ByteChains(int64_t rounds) {
#if HWY_ARCH_X86 && HWY_TARGET > HWY_AVX3_DL
  return ShortChains(rounds);
#else
  const hn::ScalableTag<int32_t> d;
  auto left = hn::Set(hn::ScalableTag<uint8_t>(), 1);
  auto right = hn::Set(hn::ScalableTag<int8_t>(), 1);
  return 8 * RunChains<int32_t>(rounds, [&](auto chain) HWY_ATTR {
           Conceal(left);
           Conceal(right);
           return hn::SumOfMulQuadAccumulate(d, left, right, chain);
         });
#endif
}

int64_t MultiplyAddLoop(Arithmetic arithmetic, int64_t rounds) {
  if (arithmetic == Arithmetic::kInt8) return ByteChains(rounds);
  if (arithmetic == Arithmetic::kInt16) return ShortChains(rounds);
  return arithmetic == Arithmetic::kFloat32 ? FloatChains<float>(rounds)
                                            : FloatChains<double>(rounds);
}

void ReadLoop(const uint32_t* words, size_t count, int64_t rounds) {
  const hn::ScalableTag<uint32_t> d;
  for (int64_t round = 0; round < rounds; ++round) {
    HWY_UNROLL(8)
    for (size_t i = 0; i < count; i += hn::Lanes(d)) {
      auto vector = hn::Load(d, words + i);
      Conceal(vector);
    }
  }
}

void AddLoop(uint32_t* words, size_t third, int64_t rounds) {
  const hn::ScalableTag<uint32_t> d;
  for (int64_t round = 0; round < rounds; ++round) {
    HWY_UNROLL(8)
    for (size_t i = 0; i < third; i += hn::Lanes(d)) {
      hn::Store(hn::Add(hn::Load(d, words + third + i), hn::Load(d, words + 2 * third + i)), d,
                words + i);
    }
    asm volatile("" ::: "memory");
  }
}

}  // namespace sluice::profiling::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice::profiling {
namespace {

HWY_EXPORT(MultiplyAddLoop);
HWY_EXPORT(ReadLoop);
HWY_EXPORT(AddLoop);

}  // namespace

int64_t MultiplyAdd(Arithmetic arithmetic, int64_t rounds) {
  return HWY_DYNAMIC_DISPATCH(MultiplyAddLoop)(arithmetic, rounds);
}

int64_t ReadWords(std::span<uint32_t> words, int64_t rounds) {
  HWY_DYNAMIC_DISPATCH(ReadLoop)(words.data(), words.size(), rounds);
  return words.size_bytes() * rounds;
}

int64_t AddWords(std::span<uint32_t> words, int64_t rounds) {
  HWY_DYNAMIC_DISPATCH(AddLoop)(words.data(), words.size() / 3, rounds);
  return words.size_bytes() * rounds;
}

}  // namespace sluice::profiling
#endif  // HWY_ONCE
