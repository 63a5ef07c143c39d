// Writing one shard's records, index and header, as part of a transaction.
#ifndef SLUICE_MINDRECORD_WRITER_SHARD_WRITER_H_
#define SLUICE_MINDRECORD_WRITER_SHARD_WRITER_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "mindrecord/checksums.h"
#include "mindrecord/header.h"
#include "mindrecord/writer/header_text.h"
#include "mindrecord/writer/index_writer.h"
#include "mindrecord/writer/page_buffer.h"
#include "mindrecord/writer/page_layout.h"
#include "mindrecord/writer/record_batch.h"
#include "mindrecord/writer/transaction.h"

namespace sluice::mindrecord {

// The transaction must have begun. It and the format must outlive the writer. After an error from
// anything but Place, the writer can only be destroyed.
class ShardWriter {
 public:
  // Stages a new data file for the shard that `header` describes. Its groups are ignored.
  static absl::StatusOr<std::unique_ptr<ShardWriter>> Create(const Transaction& transaction,
                                                             const HeaderFormat& format,
                                                             const Header& header);
  // Adds to the data file in place, past the bytes in use, and stages its new header.
  static absl::StatusOr<std::unique_ptr<ShardWriter>> Append(const Transaction& transaction,
                                                             const HeaderFormat& format,
                                                             const Header& header);

  int64_t num_rows() const { return layout_.groups.empty() ? 0 : layout_.groups.back().rows.end; }

  struct Placement {
    Range rows;  // Of the batch.
    PageLayout tail;
    int64_t header_bytes = 0;
  };
  // Where some rows of a batch would go. Changes nothing. OutOfRange if the header would be full.
  absl::StatusOr<Placement> Place(const RecordBatch& batch, Range rows) const;
  // `placement` must be the latest.
  absl::Status Write(const RecordBatch& batch, const Placement& placement);

  // Leaves all staged and synced.
  absl::Status Finish(int64_t compression_size);

 private:
  ShardWriter(const Transaction& transaction, const HeaderFormat& format, const Header& header,
              bool in_place);

  absl::Status ResumeChecksums(const Extent& extent, GroupChecksums& checksums);
  absl::Status MoveRawRecords(const Extent& to);
  absl::Status WriteToGroup(const RecordBatch& batch, Range rows, const RowGroup& group);
  absl::Status CloseGroup();

  const Transaction& transaction_;
  const HeaderFormat& format_;
  const Schema schema_;
  const std::string name_;
  const int64_t shard_id_;
  const int64_t header_size_;
  const int64_t page_size_;
  const bool in_place_;
  const std::string path_;  // Where the records go.

  PageLayout layout_;
  int64_t header_bytes_;  // The most that the header of layout_ takes.
  PageBuffer raw_;
  PageBuffer blob_;
  std::unique_ptr<IndexWriter> index_;
  // Of the last group.
  GroupChecksums raw_checksums_;
  GroupChecksums blob_checksums_;
};

// Stages and syncs `header`, from HeaderFormat::Format, for the existing data file `name`. It must
// fit in the file's header size.
absl::Status StageHeader(const Transaction& transaction, const std::string& name,
                         std::string header);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_WRITER_SHARD_WRITER_H_
