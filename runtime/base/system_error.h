// From errno to a status.
#ifndef SLUICE_RUNTIME_BASE_SYSTEM_ERROR_H_
#define SLUICE_RUNTIME_BASE_SYSTEM_ERROR_H_

#include <cerrno>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace sluice {

// "PATH: cannot ACTION: " and the system's words.
inline absl::Status SystemError(std::string_view path, std::string_view action) {
  const int error = errno;
  return absl::ErrnoToStatus(error, absl::StrCat(path, ": cannot ", action));
}

}  // namespace sluice

#endif  // SLUICE_RUNTIME_BASE_SYSTEM_ERROR_H_
