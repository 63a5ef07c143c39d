// A file system for tests, which can fail any step and cut the power. It works on one real folder,
// so that anything can read the result, and keeps track of what a disk would have been sure to
// hold.
#ifndef SLUICE_MINDRECORD_WRITER_FAULT_FILE_SYSTEM_H_
#define SLUICE_MINDRECORD_WRITER_FAULT_FILE_SYSTEM_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "mindrecord/writer/file_system.h"

namespace sluice::mindrecord {

// A folder's files by name, less its lock files.
using Files = std::map<std::string, std::string>;
Files ReadFolder(const std::string& folder);
// Leaves only these files in the folder.
void WriteFolder(const std::string& folder, const Files& files);

// A write that fails writes half of its bytes, and a sync that fails loses the data for good.
enum class Fault : uint8_t {
  kError,     // One step fails.
  kDiskFull,  // From then on, nothing can be created or written.
  kKill,      // From then on, nothing at all is done, and lock files stay behind.
};

class FaultFileSystem final : public FileSystem {
 public:
  // What the folder holds now is safely on disk.
  explicit FaultFileSystem(std::string folder);

  // Steps count from 0, and from this call.
  void FailAt(int64_t step, Fault fault);
  bool has_failed() const { return has_failed_; }
  void BeforeEachStep(std::function<void()> hook) { hook_ = std::move(hook); }

  // What the folder might hold had the power gone now. Of all that is not synced, seed 0 keeps
  // nothing, 1 keeps the names and no data, and others keep random names and 512-byte sectors.
  Files AfterPowerCut(uint32_t seed) const;

  absl::Status Create(const std::string& path, const std::string& like) override;
  absl::Status Write(const std::string& path, int64_t offset,
                     absl::Span<const std::string_view> pieces) override;
  absl::Status Zero(const std::string& path, Range bytes) override;
  absl::Status Truncate(const std::string& path, int64_t size) override;
  void StartSync(const std::string&) override {}
  absl::Status Sync(const std::string& path) override;
  absl::Status Rename(const std::string& from, const std::string& to) override;
  absl::Status Remove(const std::string& path) override;
  absl::StatusOr<std::unique_ptr<FileLock>> TryLock(const std::string& path) override;

 private:
  struct File;
  class Lock;
  // Either name may be empty: a file is created or removed.
  struct Move {
    std::string from;
    std::string to;
    std::shared_ptr<File> file;
  };
  using Names = std::map<std::string, std::shared_ptr<File>>;

  static void Apply(const Move& move, Names& names);
  absl::Status Step(const std::string& path, bool needs_space = false);
  std::string NameOf(const std::string& path) const;
  void Record(Move move);

  const std::string folder_;
  Names names_;
  Names synced_names_;
  std::vector<Move> unsynced_moves_;

  int64_t steps_left_ = -1;
  Fault fault_ = Fault::kError;
  bool has_failed_ = false;
  std::function<void()> hook_;
};

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_WRITER_FAULT_FILE_SYSTEM_H_
