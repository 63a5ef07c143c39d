#include "runtime/spans/buffers.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <bit>
#include <climits>

namespace sluice::spans_internal {
namespace {

struct Writer {
  int64_t id = 0;
  std::array<char, 16> name = {};
};

// In a chunk's count: its thread will write no more.
constexpr uint32_t kClosed = 1U << 31;

struct alignas(64) Chunk {
  std::atomic<uint32_t> count = 0;  // Storing it publishes the writer and the entries.
  uint32_t drained = 0;
  Writer writer;
  alignas(64) std::array<Entry, kEntriesPerChunk> entries = {};
};
static_assert(sizeof(Chunk) == 8192);

struct ThreadState {
  Chunk* chunk = nullptr;
  uint32_t count = 0;
  Writer writer;
};

constinit std::array<Chunk, kChunks> chunks;
constinit std::array<std::atomic<uint64_t>, kChunks / 64> taken = {};  // A bit a chunk.
constinit std::atomic<int64_t> dropped = 0;
constinit std::atomic<uint32_t> rings = 0;
constinit thread_local ThreadState self;

void CloseChunk() {
  if (self.chunk) self.chunk->count.store(self.count | kClosed, std::memory_order_release);
  self.chunk = nullptr;
}

// Registering the destructor of a thread_local would lock and allocate. Setting a key does not.
const pthread_key_t kExitKey = [] {
  pthread_key_t key = 0;
  pthread_key_create(&key, [](void*) { CloseChunk(); });
  return key;
}();

Chunk* TakeFreeChunk() {
  for (size_t word = 0; word < taken.size(); ++word) {
    for (uint64_t bits = taken[word].load(std::memory_order_relaxed); ~bits != 0;) {
      const int bit = std::countr_one(bits);
      if (taken[word].compare_exchange_weak(bits, bits | uint64_t{1} << bit,
                                            std::memory_order_acquire)) {
        return &chunks[word * 64 + bit];
      }
    }
  }
  return nullptr;
}

[[gnu::noinline]] bool OpenChunk() {
  self.chunk = TakeFreeChunk();
  if (!self.chunk) {
    dropped.fetch_add(1, std::memory_order_relaxed);
    return false;
  }
  if (const auto index = self.chunk - chunks.data(); (index + 1) % (kChunks / 16) == 0) Ring();
  if (self.writer.id == 0) {
    self.writer.id = syscall(SYS_gettid);
    prctl(PR_GET_NAME, self.writer.name.data());
  }
  pthread_setspecific(kExitKey, &self);
  self.chunk->writer = self.writer;
  self.count = 0;
  return true;
}

void Free(size_t index) {
  chunks[index].count.store(0, std::memory_order_relaxed);
  chunks[index].drained = 0;
  taken[index / 64].fetch_and(~(uint64_t{1} << index % 64), std::memory_order_release);
}

void ForEachTakenChunk(absl::FunctionRef<void(size_t)> visit) {
  for (size_t word = 0; word < taken.size(); ++word) {
    for (uint64_t bits = taken[word].load(std::memory_order_relaxed); bits; bits &= bits - 1) {
      visit(word * 64 + std::countr_zero(bits));
    }
  }
}

}  // namespace

constinit std::atomic<bool> recording = false;

void Append(const SpanLabel& label, uint64_t begin, uint64_t end, int64_t value) {
  ThreadState& state = self;
  if (!state.chunk && !OpenChunk()) return;
  state.chunk->entries[state.count++] = {&label, begin, end, value};
  if (state.count == kEntriesPerChunk) {
    CloseChunk();
  } else {
    state.chunk->count.store(state.count, std::memory_order_release);
  }
}

void Drain(EntryReader read) {
  ForEachTakenChunk([&](size_t index) {
    Chunk& chunk = chunks[index];
    const uint32_t word = chunk.count.load(std::memory_order_acquire);
    if (const uint32_t count = word & ~kClosed; count > chunk.drained) {
      read(chunk.writer.id, chunk.writer.name.data(),
           std::span(chunk.entries).subspan(chunk.drained, count - chunk.drained));
      chunk.drained = count;
    }
    if (word & kClosed) Free(index);
  });
}

void Ring() {
  ++rings;
  syscall(SYS_futex, &rings, FUTEX_WAKE_PRIVATE, INT_MAX);
}

uint32_t Rings() { return rings; }

// std::atomic cannot wait with a timeout.
void AwaitRing(uint32_t seen, std::chrono::nanoseconds timeout) {
  const timespec limit = {.tv_nsec = timeout.count()};
  syscall(SYS_futex, &rings, FUTEX_WAIT_PRIVATE, seen, &limit);
}

int64_t DroppedEntries() { return dropped.load(std::memory_order_relaxed); }

void ForgetAllChunks() {
  ForEachTakenChunk(Free);
  self = {};
}

}  // namespace sluice::spans_internal
