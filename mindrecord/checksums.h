// The checksums of a shard's records. They lie in a table of the index that MindSpore ignores, with
// one entry for each row group and kind of record. docs/records.md gives the bytes.
//
// An entry describes records, not places. So it stays true of the rows that it covers when
// MindSpore appends, which keeps the table, lengthens the last group and may move it.
#ifndef SLUICE_MINDRECORD_CHECKSUMS_H_
#define SLUICE_MINDRECORD_CHECKSUMS_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "mindrecord/header.h"
#include "mindrecord/schema.h"

namespace sluice::mindrecord {

inline constexpr char kCreateChecksumsSql[] =
    "CREATE TABLE SLUICE_CHECKSUMS(FIRST_ROW INT NOT NULL, KIND INT NOT NULL, "
    "ENTRY BLOB NOT NULL, PRIMARY KEY(FIRST_ROW, KIND))";
// Takes GroupChecksums' first_row(), its kind() as an integer, and Encode().
inline constexpr char kInsertChecksumsSql[] = "INSERT INTO SLUICE_CHECKSUMS VALUES(?, ?, ?)";

// The length and the CRC32Cs of each record of one kind in one row group. A blob record has a
// CRC32C for each field, so that one can be checked without reading the rest. Any other record,
// and that of a schema without blob fields, has one for its whole payload.
class GroupChecksums {
 public:
  // `first_row` is the group's, counted from the start of the shard.
  GroupChecksums(const Schema& schema, RecordKind kind, int64_t first_row);

  // The error is Unimplemented for a newer version, and DataLoss for bytes that are damaged or that
  // were made for another schema, kind or row.
  static absl::StatusOr<GroupChecksums> Decode(std::string_view entry, const Schema& schema,
                                               RecordKind kind, int64_t first_row);
  std::string Encode() const;

  // Adds the next record. `payload` is all of it but the 8 bytes of its length.
  void Add(std::string_view payload);
  // The same for a payload that is not in one piece. Each CRC32C is of a field's stored value,
  // without the length in front of it.
  void Add(int64_t payload_size, std::span<const uint32_t> crcs);
  // Keeps only the first `records`.
  void Truncate(int64_t records);

  RecordKind kind() const { return kind_; }
  int64_t first_row() const { return first_row_; }
  int64_t num_records() const { return std::ssize(words_) / (1 + parts_); }

  // `record` counts from the start of the group.
  int64_t payload_size(int64_t record) const { return words_[record * (1 + parts_)]; }
  std::span<const uint32_t> crcs(int64_t record) const {
    return std::span(words_).subspan(record * (1 + parts_) + 1, parts_);
  }
  bool Matches(int64_t record, std::string_view payload) const;

 private:
  RecordKind kind_;
  int64_t first_row_;
  int64_t parts_;                // CRC32Cs a record.
  std::vector<uint32_t> words_;  // For each record, its payload's size and then its CRC32Cs.
};

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_CHECKSUMS_H_
