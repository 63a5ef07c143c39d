// Checking a row against its schema and turning it into records.
#ifndef SLUICE_MINDRECORD_WRITER_ROW_ENCODER_H_
#define SLUICE_MINDRECORD_WRITER_ROW_ENCODER_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "mindrecord/header.h"
#include "mindrecord/writer/record_batch.h"

namespace sluice::mindrecord {

// The payload of a blob record where the schema has no blob fields.
inline constexpr std::string_view kNoBlobs("\0\0\0\0", 4);

class RowEncoder {
 public:
  // Rows follow `schema`, whose fields may be in any order. The header gives the version, the
  // page size and the index fields.
  RowEncoder(Schema schema, const Header& header);

  const Schema& schema() const { return schema_; }

  // Adds the row to the batch, which may borrow from it. After an error, which names the field,
  // the batch must be cleared.
  absl::Status Encode(const Row& row, RecordBatch& batch) const;

  // The payload of the raw record alone. The values of blob fields are not looked at.
  absl::Status EncodeScalars(const Row& row, RecordRun& out) const;

 private:
  // Returns the size of the record.
  absl::StatusOr<int64_t> EncodeBlobs(const Row& row, RecordBatch& batch) const;
  absl::Status CheckFits(const Row& row, const std::vector<int>& columns, int64_t size) const;

  Schema schema_;
  bool compresses_integers_;
  int64_t page_size_;
  // Columns of each kind, in the order of their names.
  std::vector<int> scalars_;
  std::vector<int> blobs_;
  std::vector<int> indexed_;  // In the order of the index fields.
};

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_WRITER_ROW_ENCODER_H_
