// Loops that do nothing but arithmetic, or nothing but touch memory, with the CPU's best vectors.
#ifndef SLUICE_PROFILING_PEAK_LOOPS_H_
#define SLUICE_PROFILING_PEAK_LOOPS_H_

#include <cstdint>
#include <span>

#include "profiling/profile.h"

namespace sluice::profiling {

// Returns the number of operations done. A multiply-add counts as two.
int64_t MultiplyAdd(Arithmetic arithmetic, int64_t rounds);

// `words` is aligned to 64 bytes, and its size is a multiple of this.
inline constexpr int64_t kWordsPerBlock = 384;

// Each returns the number of bytes that it read and wrote. The second adds two thirds into the
// rest.
int64_t ReadWords(std::span<uint32_t> words, int64_t rounds);
int64_t AddWords(std::span<uint32_t> words, int64_t rounds);

}  // namespace sluice::profiling

#endif  // SLUICE_PROFILING_PEAK_LOOPS_H_
