// Using a file's bytes where they lie.
#ifndef SLUICE_RUNTIME_BASE_MAPPED_FILE_H_
#define SLUICE_RUNTIME_BASE_MAPPED_FILE_H_

#include <cstdint>
#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "runtime/base/file.h"

namespace sluice {

// Bytes that last as long as any copy of `owner`.
struct SharedBytes {
  std::string_view view;
  std::shared_ptr<const void> owner;
};

// Maps a part of `file` for reading, with all its pages at once. The mapping outlives `file`, and
// survives the file's removal or replacement by renaming, but not its being written over. The error
// does not name the file.
absl::StatusOr<SharedBytes> MapFile(const InputFile& file, uint64_t offset, uint64_t size);

}  // namespace sluice

#endif  // SLUICE_RUNTIME_BASE_MAPPED_FILE_H_
