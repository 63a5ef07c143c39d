// The input is cut into chunks of 1 KiB, whose hashes are the leaves of a binary tree. The nodes of
// one level are independent, so each lane of a vector works on its own.
#include "runtime/base/blake3.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/base/blake3.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"

#ifndef SLUICE_RUNTIME_BASE_BLAKE3_ONCE_
#define SLUICE_RUNTIME_BASE_BLAKE3_ONCE_
namespace sluice {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr size_t kBlock = 64;
constexpr size_t kChunk = 1024;

constexpr uint32_t kChunkStart = 1, kChunkEnd = 2, kParent = 4, kRoot = 8;

constexpr uint32_t kIv[8] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                             0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};

// For each round, the order in which it takes the words of a block.
constexpr auto kSchedule = [] {
  constexpr uint8_t kPermutation[16] = {2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8};
  std::array<std::array<uint8_t, 16>, 7> schedule{};
  for (size_t round = 0; round < schedule.size(); ++round) {
    for (size_t i = 0; i < 16; ++i) {
      schedule[round][i] = round == 0 ? i : schedule[round - 1][kPermutation[i]];
    }
  }
  return schedule;
}();

using Hash = std::array<uint32_t, 8>;

// Nodes of one size, end to end. The last is followed by zeros up to a whole block.
struct Nodes {
  const void* data;
  size_t count;
  size_t size;
  uint32_t flags = 0;
  uint64_t first_chunk = 0;
};

}  // namespace
}  // namespace sluice
#endif  // SLUICE_RUNTIME_BASE_BLAKE3_ONCE_

HWY_BEFORE_NAMESPACE();
namespace sluice::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<uint32_t, 16>;
using Words = hn::Vec<Tag>;
constexpr size_t kLanes = hn::MaxLanes(Tag());

HWY_INLINE void Mix(Words& a, Words& b, Words& c, Words& d, Words x, Words y) {
  a = hn::Add(hn::Add(a, x), b);
  d = hn::RotateRight<16>(hn::Xor(d, a));
  c = hn::Add(c, d);
  b = hn::RotateRight<12>(hn::Xor(b, c));
  a = hn::Add(hn::Add(a, y), b);
  d = hn::RotateRight<8>(hn::Xor(d, a));
  c = hn::Add(c, d);
  b = hn::RotateRight<7>(hn::Xor(b, c));
}

// The columns of the state, and then its diagonals.
HWY_INLINE void Round(Words* v, const Words* block, const std::array<uint8_t, 16>& order) {
  HWY_UNROLL(8)
  for (size_t i = 0; i < 8; ++i) {
    const size_t turn = i / 4;
    Mix(v[i % 4], v[4 + (i + turn) % 4], v[8 + (i + 2 * turn) % 4], v[12 + (i + 3 * turn) % 4],
        block[order[2 * i]], block[order[2 * i + 1]]);
  }
}

// Transposes kLanes words of each node, by log2(kLanes) perfect shuffles.
HWY_INLINE void LoadWords(const uint8_t* const* nodes, size_t offset, Words* words) {
  const hn::Repartition<uint8_t, Tag> bytes;
  HWY_UNROLL(16)
  for (size_t i = 0; i < kLanes; ++i) {
    words[i] = hn::BitCast(Tag(), hn::LoadU(bytes, nodes[i] + offset));
  }
  HWY_UNROLL(4)
  for (size_t width = 1; width < kLanes; width *= 2) {
    Words next[kLanes];
    HWY_UNROLL(8)
    for (size_t i = 0; i < kLanes / 2; ++i) {
      next[2 * i] = hn::InterleaveWholeLower(Tag(), words[i], words[i + kLanes / 2]);
      next[2 * i + 1] = hn::InterleaveWholeUpper(Tag(), words[i], words[i + kLanes / 2]);
    }
    HWY_UNROLL(16)
    for (size_t i = 0; i < kLanes; ++i) words[i] = next[i];
  }
}

// Lanes past the last node repeat it.
void HashLanes(const Nodes& nodes, size_t first, Hash* out) {
  const Tag d;
  const bool is_chunk = (nodes.flags & kParent) == 0;
  const uint8_t* starts[kLanes];
  uint32_t counters[2][kLanes];
  for (size_t lane = 0; lane < kLanes; ++lane) {
    const size_t node = std::min(first + lane, nodes.count - 1);
    starts[lane] = static_cast<const uint8_t*>(nodes.data) + node * nodes.size;
    const uint64_t counter = is_chunk ? nodes.first_chunk + node : 0;
    counters[0][lane] = counter;
    counters[1][lane] = counter >> 32;
  }
  Words v[16];
  for (size_t i = 0; i < 8; ++i) v[i] = hn::Set(d, kIv[i]);
  for (size_t offset = 0; offset == 0 || offset < nodes.size; offset += kBlock) {
    Words block[16];
    for (size_t i = 0; i < 16; i += kLanes) LoadWords(starts, offset + 4 * i, block + i);
    uint32_t flags = is_chunk && offset == 0 ? kChunkStart : 0;
    if (offset + kBlock >= nodes.size) flags |= nodes.flags | (is_chunk ? kChunkEnd : 0);
    for (size_t i = 0; i < 4; ++i) v[8 + i] = hn::Set(d, kIv[i]);
    v[12] = hn::LoadU(d, counters[0]);
    v[13] = hn::LoadU(d, counters[1]);
    v[14] = hn::Set(d, static_cast<uint32_t>(std::min(kBlock, nodes.size - offset)));
    v[15] = hn::Set(d, flags);
    HWY_UNROLL(7)
    for (const auto& order : kSchedule) Round(v, block, order);
    for (size_t i = 0; i < 8; ++i) v[i] = hn::Xor(v[i], v[8 + i]);
  }
  uint32_t words[8][kLanes];
  for (size_t i = 0; i < 8; ++i) hn::StoreU(v[i], d, words[i]);
  for (size_t lane = 0; lane < std::min(kLanes, nodes.count - first); ++lane) {
    for (size_t i = 0; i < 8; ++i) out[first + lane][i] = words[i][lane];
  }
}

// `out` may be where the nodes are.
void HashNodes(const Nodes& nodes, Hash* out) {
  for (size_t first = 0; first < nodes.count; first += kLanes) HashLanes(nodes, first, out);
}

}  // namespace
}  // namespace sluice::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice {
namespace {

HWY_EXPORT(HashNodes);

}  // namespace

std::string Blake3(std::string_view bytes) {
  const auto hash_nodes = [](const Nodes& nodes, Hash* out) {
    HWY_DYNAMIC_DISPATCH(HashNodes)(nodes, out);
  };
  const bool one_chunk = bytes.size() <= kChunk;
  const size_t whole = one_chunk ? 0 : bytes.size() / kChunk;
  std::vector<Hash> level(whole);
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): `whole` chunks of it are read.
  hash_nodes({bytes.data(), whole, kChunk}, level.data());
  if (const std::string_view rest = bytes.substr(whole * kChunk); one_chunk || !rest.empty()) {
    char padded[kChunk] = {};
    std::ranges::copy(rest, padded);
    hash_nodes({padded, 1, rest.size(), one_chunk ? kRoot : 0, whole}, &level.emplace_back());
  }
  while (level.size() > 1) {
    const size_t pairs = level.size() / 2;
    const Hash last = level.back();
    hash_nodes({level.data(), pairs, kBlock, level.size() == 2 ? kParent | kRoot : kParent},
               level.data());
    // One without a partner moves up as it is.
    if (level.size() % 2 == 1) level[pairs] = last;
    level.resize(level.size() - pairs);
  }
  return {reinterpret_cast<const char*>(level.data()), sizeof(Hash)};
}

}  // namespace sluice
#endif  // HWY_ONCE
