// A file that rows are added to, and that can outlast the job that writes it.
#ifndef SLUICE_TOOLS_CLI_RUN_SPOOL_H_
#define SLUICE_TOOLS_CLI_RUN_SPOOL_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace sluice::cli {

// Until Keep it is a partial file, which is removed as an AtomicFile's is.
class Spool {
 public:
  // It is the partial file of `path`.
  static absl::StatusOr<Spool> Create(const std::string& path);
  // Of a kept file, what lies past `size` is dropped.
  static absl::StatusOr<Spool> Reopen(const std::string& path, int64_t size);

  Spool(Spool&& other) noexcept;
  ~Spool();

  int64_t size() const { return size_; }

  absl::Status Append(std::string_view bytes);
  // Puts it on disk under that name, where it stays.
  absl::Status Keep(const std::string& path);

 private:
  Spool(std::string name, std::string path, int descriptor);

  std::string name_;  // For messages.
  std::string path_;
  int descriptor_;
  int64_t size_ = 0;
  bool is_kept_ = false;
};

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_RUN_SPOOL_H_
