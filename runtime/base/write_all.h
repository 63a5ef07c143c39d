// Writing to a file descriptor.
#ifndef SLUICE_RUNTIME_BASE_WRITE_ALL_H_
#define SLUICE_RUNTIME_BASE_WRITE_ALL_H_

#include <unistd.h>

#include <string_view>

#include "absl/status/status.h"
#include "runtime/base/system_error.h"

namespace sluice {

// `path` is for the error.
inline absl::Status WriteAll(int descriptor, std::string_view bytes, std::string_view path) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(descriptor, bytes.data(), bytes.size()));
    if (count < 0) return SystemError(path, "write");
    bytes.remove_prefix(count);
  }
  return absl::OkStatus();
}

}  // namespace sluice

#endif  // SLUICE_RUNTIME_BASE_WRITE_ALL_H_
