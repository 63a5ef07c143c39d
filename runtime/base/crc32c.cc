// Abseil uses the CPU's instruction only if it was compiled for it, and the locked build was not.
#include "runtime/base/crc32c.h"

#include <algorithm>
#include <cstring>

#include "absl/crc/crc32c.h"

#ifdef __x86_64__
#include <nmmintrin.h>
#endif

namespace sluice {
namespace {

#ifdef __x86_64__
// The instruction has a latency of three, and more streams keep more loads from memory in flight.
constexpr size_t kStreams = 6;
// Below this, joining the streams costs more than they save.
constexpr size_t kSmallestInput = 4096;

// Takes all but the last few bytes.
[[gnu::target("sse4.2")]] absl::crc32c_t ConsumeInStreams(absl::crc32c_t crc,
                                                          std::string_view& bytes) {
  const size_t length = bytes.size() / kStreams / 8 * 8;
  uint64_t states[kStreams];
  std::ranges::fill(states, UINT32_MAX);
  for (size_t at = 0; at < length; at += 8) {
    for (size_t stream = 0; stream < kStreams; ++stream) {
      uint64_t word = 0;
      std::memcpy(&word, &bytes[stream * length + at], 8);
      states[stream] = _mm_crc32_u64(states[stream], word);
    }
  }
  for (const uint64_t state : states) {
    crc = absl::ConcatCrc32c(crc, absl::crc32c_t(~static_cast<uint32_t>(state)), length);
  }
  bytes.remove_prefix(kStreams * length);
  return crc;
}

template <typename T>
T Consume(std::string_view& bytes) {
  T value = 0;
  std::memcpy(&value, &bytes.front(), sizeof(T));
  bytes.remove_prefix(sizeof(T));
  return value;
}

[[gnu::target("sse4.2")]] uint32_t ExtendInOneStream(uint32_t crc, std::string_view bytes) {
  uint64_t wide = ~crc;
  while (bytes.size() >= 8) wide = _mm_crc32_u64(wide, Consume<uint64_t>(bytes));
  auto state = static_cast<uint32_t>(wide);
  if (bytes.size() >= 4) state = _mm_crc32_u32(state, Consume<uint32_t>(bytes));
  if (bytes.size() >= 2) state = _mm_crc32_u16(state, Consume<uint16_t>(bytes));
  if (!bytes.empty()) state = _mm_crc32_u8(state, Consume<uint8_t>(bytes));
  return ~state;
}
#endif

}  // namespace

uint32_t Crc32c(std::string_view bytes, uint32_t before) {
  absl::crc32c_t crc(before);
#ifdef __x86_64__
  if (__builtin_cpu_supports("sse4.2")) {
    if (bytes.size() >= kSmallestInput) crc = ConsumeInStreams(crc, bytes);
    return ExtendInOneStream(static_cast<uint32_t>(crc), bytes);
  }
#endif
  return static_cast<uint32_t>(absl::ExtendCrc32c(crc, bytes));
}

}  // namespace sluice
