// Rows as the bytes that a data file holds.
#ifndef SLUICE_MINDRECORD_WRITER_RECORD_BATCH_H_
#define SLUICE_MINDRECORD_WRITER_RECORD_BATCH_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "mindrecord/checksums.h"
#include "mindrecord/writer/page_layout.h"

namespace sluice::mindrecord {

// The raw or the blob records of consecutive rows, back to back, each with its length in front.
class RecordRun {
 public:
  // A record is built by Begin, any number of Append and Borrow, and End, which returns its size.
  void Begin();
  void Append(std::string_view bytes) { own_.append(bytes); }
  // Many bytes are not copied, so they must stay where they are until Clear.
  void Borrow(std::string_view bytes);
  int64_t End();

  // Adds the bytes of a range of records to `pieces`. Borrowed bytes aside, they make one piece.
  void Gather(Range records, std::vector<std::string_view>& pieces) const;

  // All of a record but its length. It must have borrowed nothing.
  std::string_view Payload(int64_t record) const;

  void Clear();

 private:
  struct Loan {
    size_t position;  // In own_.
    std::string_view bytes;
  };
  struct Boundary {
    size_t position = 0;
    size_t loan = 0;
  };

  std::string own_;
  std::vector<Loan> loans_;
  std::vector<Boundary> boundaries_ = {Boundary()};  // Where each record begins, and the last ends.
};

// The value of an index field, as SQLite holds it.
using IndexValue = std::variant<int64_t, double, std::string>;

// `value` must not be an array.
IndexValue ToIndexValue(const Value& value);

struct RecordBatch {
  explicit RecordBatch(const Schema& schema) : blob_checksums(schema, RecordKind::kBlob, 0) {}

  RecordRun raw;  // Borrows nothing.
  RecordRun blob;
  std::vector<RecordSizes> sizes;
  GroupChecksums blob_checksums;
  std::vector<IndexValue> index_values;  // Row after row, in the order of the index fields.
  int64_t bytes_saved = 0;               // By integer compression.

  // Keeps the memory for the next batch.
  void Clear();
};

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_WRITER_RECORD_BATCH_H_
