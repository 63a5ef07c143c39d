// An index that may be missing, damaged or another file's: a witness to be heard and checked.
#ifndef SLUICE_MINDRECORD_WRITER_OLD_INDEX_H_
#define SLUICE_MINDRECORD_WRITER_OLD_INDEX_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "mindrecord/checksums.h"
#include "mindrecord/header.h"
#include "mindrecord/index.h"
#include "mindrecord/writer/record_batch.h"

namespace sluice::mindrecord {

// What a row of the table INDEXES says.
struct IndexRow {
  int64_t group_id = 0;
  int64_t raw_page = 0;
  int64_t blob_page = 0;
  Range raw;
  Range blob;
  std::vector<IndexValue> values;
};

class OldIndex {
 public:
  // One that knows nothing.
  explicit OldIndex(std::string problem) : problem_(std::move(problem)) {}
  // That of the data file `shard_path`. `header` must outlive it. Fails only where trying again
  // might succeed, as when permission is denied.
  static absl::StatusOr<OldIndex> Open(const std::string& shard_path, const Header& header);

  // The first thing found wrong with it by the calls so far: "it was missing". Empty if none was.
  const std::string& problem() const { return problem_; }

  // Whether it calls its shard `name`.
  bool Names(const std::string& name) const;
  // The groups that its rows make up. Empty if they make up none.
  std::vector<RowGroup> Groups() const;

  // Absent where there are none to trust. Fails if they are of a later version.
  absl::StatusOr<std::optional<GroupChecksums>> Checksums(const RowGroup& group, RecordKind kind);
  std::optional<IndexRow> Find(int64_t row);

  // These make a problem of any difference.
  void ExpectRow(int64_t row, const IndexRow& expected);
  void ExpectRows(int64_t rows);
  void Distrust(const absl::Status& reason);

 private:
  const Header* header_ = nullptr;
  std::optional<Index> index_;
  std::optional<Statement> find_;
  std::string problem_;
};

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_WRITER_OLD_INDEX_H_
