// The memory that spans are written to: a fixed pool of chunks, of which a thread holds one at a
// time. A thread that finds none free drops its span.
#ifndef SLUICE_RUNTIME_SPANS_BUFFERS_H_
#define SLUICE_RUNTIME_SPANS_BUFFERS_H_

#include <chrono>
#include <cstdint>
#include <span>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "runtime/spans/span.h"

namespace sluice::spans_internal {

struct Entry {
  const SpanLabel* label;
  uint64_t begin;
  uint64_t end;
  int64_t value;
};
static_assert(sizeof(Entry) == 32);

// 32 MiB. The lowest free chunk is taken first, so pages that are not needed are never touched.
inline constexpr int kChunks = 4096;
inline constexpr int kEntriesPerChunk = 254;

using EntryReader =
    absl::FunctionRef<void(int64_t thread, std::string_view thread_name, std::span<const Entry>)>;

// Passes on what was written since the last call, and frees the chunks that their threads are done
// with. For one thread at a time.
void Drain(EntryReader read);

// A thread rings as each sixteenth of the pool fills, so that the reader need not keep looking.
void Ring();
uint32_t Rings();
// Returns once Rings() is not `seen`, and at the latest after `timeout`, which is under a second.
void AwaitRing(uint32_t seen, std::chrono::nanoseconds timeout);

// Since the process began.
int64_t DroppedEntries();

// For a forked child, which has only the calling thread.
void ForgetAllChunks();

}  // namespace sluice::spans_internal

#endif  // SLUICE_RUNTIME_SPANS_BUFFERS_H_
