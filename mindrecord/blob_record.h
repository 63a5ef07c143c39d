// Decoding a blob record: the `bytes` and array fields of a row.
#ifndef SLUICE_MINDRECORD_BLOB_RECORD_H_
#define SLUICE_MINDRECORD_BLOB_RECORD_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "mindrecord/batch.h"
#include "mindrecord/file_window.h"
#include "mindrecord/header.h"

namespace sluice::mindrecord {

// `header` and `placer`, which may be null, must outlive it.
class BlobDecoder {
 public:
  BlobDecoder(const Header& header, std::span<const int> columns, const Placer* placer = nullptr);

  // The fields that are read, numbered among the blob fields, in order.
  const std::vector<int>& parts() const { return parts_; }
  bool reads_every_field() const { return parts_.size() == fields_.size(); }

  // Appends to values[i] wherever columns[i] is a blob field. `payload` is a range of the window's
  // file. Of the other fields only the lengths are read. If `checksum` is given, the CRC32C of each
  // field that is read is added to it. After an error, it may have appended to some.
  absl::Status Decode(FileWindow& window, Range payload, std::span<ColumnValues> values,
                      uint32_t* checksum) const;

 private:
  struct BlobField {
    const Field* field;
    int position = -1;  // Among the columns, if it is one.
    // The rest is for arrays.
    int64_t width = 0;
    int64_t fixed_elements = 0;
    bool has_free_dim = false;
    bool compressed = false;
  };

  absl::Status DecodeField(FileWindow& window, Range bytes, const BlobField& field,
                           ColumnValues& values, uint32_t* checksum) const;
  // Room for the next of `values`, if the field can have a value of that size.
  absl::StatusOr<char*> Allocate(const BlobField& field, int64_t size, ColumnValues& values) const;

  absl::InlinedVector<BlobField, 4> fields_;
  std::vector<int> parts_;
  const Placer* placer_;
};

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_BLOB_RECORD_H_
