// Decoding records that are already in memory, one at a time.
#ifndef SLUICE_MINDRECORD_RECORD_DECODER_H_
#define SLUICE_MINDRECORD_RECORD_DECODER_H_

#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "mindrecord/batch.h"
#include "mindrecord/blob_record.h"
#include "mindrecord/header.h"
#include "mindrecord/raw_record.h"

namespace sluice::mindrecord {

// Not thread-safe. `header` must outlive it.
class RecordDecoder {
 public:
  RecordDecoder(const Header& header, RecordKind kind);

  // Gives `row` the schema's size, and sets the fields that a record of this kind holds.
  absl::Status Decode(std::string_view payload, Row& row);

 private:
  const Schema& schema_;
  RecordKind kind_;
  RawDecoder raw_;
  BlobDecoder blob_;
  std::vector<ColumnValues> values_;
};

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_RECORD_DECODER_H_
