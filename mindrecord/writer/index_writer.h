// Filling a shard's SQLite index as its rows arrive.
#ifndef SLUICE_MINDRECORD_WRITER_INDEX_WRITER_H_
#define SLUICE_MINDRECORD_WRITER_INDEX_WRITER_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "mindrecord/checksums.h"
#include "mindrecord/header.h"
#include "mindrecord/writer/record_batch.h"
#include "mindrecord/writer/transaction.h"

namespace sluice::mindrecord {

// Writes the staged index of the shard `name`. The file is unusable before Finish.
class IndexWriter {
 public:
  static absl::StatusOr<std::unique_ptr<IndexWriter>> Create(const Transaction& transaction,
                                                             const std::string& name,
                                                             const Header& header);
  // Begins with a copy of the shard's index, which must agree with `header`.
  static absl::StatusOr<std::unique_ptr<IndexWriter>> Continue(const Transaction& transaction,
                                                               const std::string& name,
                                                               const Header& header);
  ~IndexWriter();

  // The records lie at `raw` and `blob` of the group's pages, their lengths included.
  absl::Status AddRow(int64_t row, const RowGroup& group, Range raw, Range blob,
                      std::span<const IndexValue> values);
  // Follows a group's raw records to the start of another page.
  absl::Status MoveRawRecords(const RowGroup& group, int64_t new_page_id);

  absl::Status AddChecksums(const GroupChecksums& checksums);
  // Removes the group's entry and returns it. It may cover only the first rows, or none.
  absl::StatusOr<GroupChecksums> TakeChecksums(const Schema& schema, const RowGroup& group,
                                               RecordKind kind);

  // Writes and syncs all.
  absl::Status Finish();

 private:
  struct State;

  explicit IndexWriter(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_WRITER_INDEX_WRITER_H_
