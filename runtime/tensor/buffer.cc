#include "runtime/tensor/buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <new>
#include <span>
#include <utility>

#include "runtime/base/arithmetic.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

constexpr int64_t kHugePage = int64_t{2} << 20;

// Under AddressSanitizer everything stays on the heap, where overruns are caught.
constexpr int64_t kSmallestMapping = __has_feature(address_sanitizer) ? INT64_MAX : 256 << 10;

// The mappings that a thread keeps for ScopedBufferReuse, oldest first.
struct Spares {
  // Only a close fit is taken, as a later buffer is likely to need all of a larger one.
  std::byte* Take(int64_t length) {
    const auto found = std::ranges::find_if(mappings, [&](std::span<std::byte> spare) {
      return std::ssize(spare) >= length && std::ssize(spare) - length <= length / 8;
    });
    if (found == mappings.end()) return nullptr;
    const std::span<std::byte> spare = std::exchange(*found, {});
    std::rotate(mappings.begin(), found, found + 1);
    Unmap(spare.subspan(length));
    return spare.data();
  }

  void Put(std::span<std::byte> mapping) {
    if (scopes > 0) {
      std::ranges::rotate(mappings, mappings.begin() + 1);
      std::swap(mapping, mappings.back());
    }
    Unmap(mapping);
  }

  static void Unmap(std::span<std::byte> mapping) {
    if (!mapping.empty()) munmap(mapping.data(), mapping.size());
  }

  // A transformer's layer has weights of up to three sizes.
  std::array<std::span<std::byte>, 3> mappings;
  int scopes = 0;
};
constinit thread_local Spares spares;

// Maps `size` bytes that start on a huge page. Only whole huge pages inside the mapping are backed
// by one, so the resident size never exceeds `size`.
std::byte* Map(int64_t size) {
  const int64_t length = RoundUp(size, getpagesize());
  if (std::byte* spare = spares.Take(length)) return spare;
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
  if (size >= kSmallestMapping) {
    spares.Put({data, static_cast<size_t>(RoundUp(size, getpagesize()))});
  } else {
    operator delete(data, std::align_val_t{kAlignment});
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

ScopedBufferReuse::ScopedBufferReuse() { ++spares.scopes; }

ScopedBufferReuse::~ScopedBufferReuse() {
  if (--spares.scopes > 0) return;
  for (std::span<std::byte>& spare : spares.mappings) Spares::Unmap(std::exchange(spare, {}));
}

}  // namespace sluice
