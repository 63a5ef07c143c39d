#include "runtime/tensor/buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <map>
#include <new>
#include <utility>

#include "runtime/base/arithmetic.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

constexpr int64_t kHugePage = int64_t{2} << 20;

// Under AddressSanitizer everything stays on the heap, where overruns are caught.
constexpr int64_t kSmallestMapping = __has_feature(address_sanitizer) ? INT64_MAX : 256 << 10;

// The pages that a thread keeps for ScopedBufferReuse.
class Spares {
 public:
  Spares() = default;
  Spares(const Spares&) = delete;
  Spares& operator=(const Spares&) = delete;
  ~Spares() { Release(); }

  // From the shortest run that will do. If none does they all go, before any new page is touched.
  std::byte* Take(int64_t length) {
    auto best = runs_.end();
    for (auto run = runs_.begin(); run != runs_.end(); ++run) {
      if (run->second >= length && (best == runs_.end() || run->second < best->second)) best = run;
    }
    if (best == runs_.end()) {
      Release();
      return nullptr;
    }
    const auto [start, size] = *best;
    runs_.erase(best);
    if (size > length) runs_[start + length] = size - length;
    return start;
  }

  void Put(std::byte* start, int64_t length) {
    if (const auto after = runs_.extract(start + length)) length += after.mapped();
    if (auto before = runs_.lower_bound(start); before != runs_.begin()) {
      if (--before; before->first + before->second == start) {
        before->second += length;
        return;
      }
    }
    runs_[start] = length;
  }

  int scopes = 0;

 private:
  void Release() {
    for (const auto [start, length] : runs_) munmap(start, length);
    runs_.clear();
  }

  std::map<std::byte*, int64_t> runs_;  // The length of each, by its start. No two adjoin.
};
constinit thread_local Spares* spares = nullptr;

// Maps `size` bytes that start on a huge page. Only whole huge pages inside the mapping are backed
// by one, so the resident size never exceeds `size`.
std::byte* Map(int64_t size) {
  const int64_t length = RoundUp(size, getpagesize());
  if (std::byte* spare = spares ? spares->Take(length) : nullptr) return spare;
  void* region =
      mmap(nullptr, length + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (region == MAP_FAILED) return nullptr;
  const auto address = reinterpret_cast<intptr_t>(region);
  const int64_t head = RoundUp(address, kHugePage) - address;
  std::byte* data = static_cast<std::byte*>(region) + head;
  if (head > 0) munmap(region, head);
  munmap(data + length, kHugePage - head);
  madvise(data, length, MADV_HUGEPAGE);
  return data;
}

}  // namespace

void Buffer::Free::operator()(std::byte* data) const {
  if (size < kSmallestMapping) {
    operator delete(data, std::align_val_t{kAlignment});
  } else if (spares) {
    spares->Put(data, RoundUp(size, getpagesize()));
  } else {
    munmap(data, size);
  }
}

absl::StatusOr<Buffer> Buffer::Allocate(int64_t size) {
  static const int64_t physical_memory = sysconf(_SC_PHYS_PAGES) * getpagesize();
  std::byte* data = nullptr;
  if (size <= physical_memory) {
    data = size >= kSmallestMapping ? Map(size)
                                    : static_cast<std::byte*>(operator new(
                                          size, std::align_val_t{kAlignment}, std::nothrow));
  }
  if (data == nullptr) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "cannot allocate ", size, " bytes on a machine with ", physical_memory >> 20, " MiB"));
  }
  Buffer buffer;
  buffer.data_ = {data, Free{size}};
  return buffer;
}

absl::Status Buffer::Reserve(int64_t size) {
  if (data_ && size <= this->size()) return absl::OkStatus();
  data_.reset();
  SLUICE_ASSIGN_OR_RETURN(*this, Allocate(size));
  return absl::OkStatus();
}

ScopedBufferReuse::ScopedBufferReuse() {
  if (!spares) spares = new Spares;
  ++spares->scopes;
}

ScopedBufferReuse::~ScopedBufferReuse() {
  if (--spares->scopes == 0) delete std::exchange(spares, nullptr);
}

}  // namespace sluice
