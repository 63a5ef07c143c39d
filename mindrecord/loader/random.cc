#include "mindrecord/loader/random.h"

#include <algorithm>
#include <array>
#include <utility>

namespace sluice::mindrecord {
namespace {

// Park and Miller's generator.
class MinimalStandard {
 public:
  explicit MinimalStandard(uint32_t seed) : state_(std::max<uint64_t>(seed % kModulus, 1)) {}

  // Uniform in [0, range).
  uint32_t Draw(uint32_t range) {
    const uint32_t bucket = std::max<uint32_t>((kModulus - 2) / range, 1);
    while (true) {
      state_ = state_ * 16807 % kModulus;
      const uint32_t draw = static_cast<uint32_t>(state_ - 1) / bucket;
      if (draw < range) return draw;
    }
  }

 private:
  static constexpr uint32_t kModulus = (uint32_t{1} << 31) - 1;

  uint64_t state_;
};

// The Mersenne Twister's output i is made of words i, i + 1 and i + kFar of its first state.
constexpr uint32_t kFar = 397;
// Later outputs need words that earlier ones have replaced.
constexpr uint32_t kEarlyOutputs = 624 - kFar;

uint32_t NextWord(uint32_t word, uint32_t index) {
  return 1812433253 * (word ^ (word >> 30)) + index;
}

uint32_t TwisterOutput(uint32_t word, uint32_t next, uint32_t far) {
  const uint32_t joined = (word & 0x80000000) | (next & 0x7fffffff);
  uint32_t y = far ^ (joined >> 1) ^ ((joined & 1) * 0x9908b0df);
  y ^= y >> 11;
  y ^= (y << 7) & 0x9d2c5680;
  y ^= (y << 15) & 0xefc60000;
  return y ^ (y >> 18);
}

// `word` and `far` are words 0 and kFar. An output is rejected less than half the time, so the
// early ones do not run out.
uint32_t TwisterDraw(uint32_t word, uint32_t far, uint32_t range) {
  const uint32_t bucket = UINT32_MAX / range;
  for (uint32_t i = 1; i <= kEarlyOutputs; ++i) {
    const uint32_t next = NextWord(word, i);
    const uint32_t draw = TwisterOutput(word, next, far) / bucket;
    if (draw < range) return draw;
    word = next;
    far = NextWord(far, kFar + i);
  }
  return 0;
}

// The output function of SplitMix64.
uint64_t Mix(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

}  // namespace

void Permute(std::span<uint32_t> items, uint32_t seed) {
  // While the square of the size fits one draw, that draw places two items.
  constexpr uint32_t kMostInPairs = 46340;
  const auto size = static_cast<uint32_t>(items.size());
  MinimalStandard random(seed);
  if (size > kMostInPairs) {
    // Drawing ahead lets the cache misses overlap.
    std::array<uint32_t, 64> others{};
    for (uint32_t first = 1; first < size; first += others.size()) {
      const uint32_t count = std::min<uint32_t>(others.size(), size - first);
      for (uint32_t i = 0; i < count; ++i) {
        others[i] = random.Draw(first + i + 1);
        __builtin_prefetch(&items[others[i]]);
      }
      for (uint32_t i = 0; i < count; ++i) std::swap(items[first + i], items[others[i]]);
    }
    return;
  }
  uint32_t i = 1;
  if (size > 0 && size % 2 == 0) std::swap(items[i++], items[random.Draw(2)]);
  for (; i < size; i += 2) {
    const uint32_t both = random.Draw((i + 1) * (i + 2));
    std::swap(items[i], items[both / (i + 2)]);
    std::swap(items[i + 1], items[both % (i + 2)]);
  }
}

void DrawFromEachSeed(std::span<int64_t> seeds, int64_t range) {
  // Reaching the far word is a chain of multiplications, so many seeds go side by side.
  std::array<uint32_t, 32> far{};
  for (size_t first = 0; first < seeds.size(); first += far.size()) {
    const std::span<int64_t> part =
        seeds.subspan(first, std::min(far.size(), seeds.size() - first));
    std::ranges::transform(part, far.begin(), [](int64_t x) { return static_cast<uint32_t>(x); });
    for (uint32_t index = 1; index <= kFar; ++index) {
      for (uint32_t& word : far) word = NextWord(word, index);
    }
    for (size_t i = 0; i < part.size(); ++i) {
      part[i] = TwisterDraw(static_cast<uint32_t>(part[i]), far[i], static_cast<uint32_t>(range));
    }
  }
}

void ChooseToFront(std::span<uint32_t> items, int64_t count, uint64_t seed) {
  uint64_t state = Mix(seed);
  for (int64_t i = 0; i < count; ++i) {
    state += 0x9e3779b97f4a7c15;
    std::swap(items[i], items[i + Mix(state) % (items.size() - i)]);
  }
}

}  // namespace sluice::mindrecord
