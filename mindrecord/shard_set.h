// Opening the shards of a data set, all as one commit left them.
#ifndef SLUICE_MINDRECORD_SHARD_SET_H_
#define SLUICE_MINDRECORD_SHARD_SET_H_

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "mindrecord/checksums.h"
#include "mindrecord/file_mapping.h"
#include "mindrecord/header.h"
#include "mindrecord/reader.h"
#include "mindrecord/shard_file.h"
#include "runtime/base/file.h"

namespace sluice::mindrecord {

// An open data file. Thread-safe.
class Shard {
 public:
  Shard(InputFile file, const Header& header);

  const InputFile& file() const { return file_; }
  const FileMapping& mapping() const { return mapping_; }

  // There are none if the index is missing or damaged, or if the shard has been replaced since it
  // was opened. The errors are a newer version, and too many open files.
  absl::StatusOr<std::optional<GroupChecksums>> ReadChecksums(const Schema& schema,
                                                              const RowGroup& group,
                                                              RecordKind kind) const;

 private:
  InputFile file_;
  FileMapping mapping_;
  // Absolute, as the program may change its directory.
  std::string path_;
  std::string commit_marker_;
};

// Nothing changes once it is open.
class ShardSet {
 public:
  // A row group, numbered through all shards.
  struct Group {
    const Shard* shard;
    RowGroup in_shard;
    Range rows;  // Counted from the start of the data set.
  };

  // As Reader::Open and Reader::OpenList. Call one of them, once.
  absl::Status Open(const std::string& path, const ReaderOptions& options);
  absl::Status OpenList(const std::vector<std::string>& paths, const ReaderOptions& options);

  const Header& header() const { return header_; }
  const std::vector<ShardInfo>& infos() const { return infos_; }
  const std::vector<Group>& groups() const { return groups_; }
  int64_t num_rows() const { return groups_.empty() ? 0 : groups_.back().rows.end; }

  // `row` must exist. Rows come in any order, so this search has no branch to mispredict.
  int64_t GroupOf(int64_t row) const {
    int64_t first = 0;
    for (int64_t count = std::ssize(first_rows_); count > 1; count -= count / 2) {
      first += first_rows_[first + count / 2] <= row ? count / 2 : 0;
    }
    return first;
  }

 private:
  void Add(InputFile file, const Header& header);
  absl::Status AddWithSiblings(const std::string& path, ShardFile& named);
  absl::Status AddList(const std::vector<std::string>& paths, const ReaderOptions& options,
                       absl::Status (*check)(const Header&, const Header&));
  absl::Status CheckIndexes() const;

  Header header_;
  std::deque<Shard> shards_;
  std::vector<ShardInfo> infos_;
  std::vector<Group> groups_;
  std::vector<int64_t> first_rows_;  // Of each group.
};

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_SHARD_SET_H_
