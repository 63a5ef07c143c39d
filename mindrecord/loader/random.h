// The random numbers behind MindSpore's orders. They are those of libstdc++, spelled out so that
// no C++ library can change them.
#ifndef SLUICE_MINDRECORD_LOADER_RANDOM_H_
#define SLUICE_MINDRECORD_LOADER_RANDOM_H_

#include <cstdint>
#include <span>

namespace sluice::mindrecord {

// As many values as the generator of Permute has.
inline constexpr int64_t kMaxPermuted = (int64_t{1} << 31) - 2;

// std::shuffle with a fresh std::minstd_rand0, on at most kMaxPermuted items.
void Permute(std::span<uint32_t> items, uint32_t seed);

// Replaces each of `seeds`, modulo 2^32, with one uniform draw from [0, range) by a fresh
// std::mt19937 of that seed. `range` is from 1 to kMaxPermuted.
void DrawFromEachSeed(std::span<int64_t> seeds, int64_t range);

// Moves a uniform choice of `count` items, in random order, to the front. Unlike the two above, it
// is Sluice's own, and neighbouring seeds have nothing in common.
void ChooseToFront(std::span<uint32_t> items, int64_t count, uint64_t seed);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_LOADER_RANDOM_H_
