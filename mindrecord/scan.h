// Reading consecutive rows in batches of about a megabyte, whatever the size of a row.
//
//   for (Scanner scanner(reader, {0, reader.num_rows()}, columns); !scanner.done();) {
//     const absl::Status status = scanner.Next();
//     Use(scanner.first_row(), scanner.batch());
//     SLUICE_RETURN_IF_ERROR(status);
//   }
#ifndef SLUICE_MINDRECORD_SCAN_H_
#define SLUICE_MINDRECORD_SCAN_H_

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "mindrecord/reader.h"
#include "runtime/base/arithmetic.h"

namespace sluice::mindrecord {

class Scanner {
 public:
  // `rows` must exist, and `reader` must outlive the scanner.
  Scanner(const Reader& reader, Range rows, std::vector<int> columns);

  bool done() const { return left_.size() <= 0; }

  // Reads the next batch. An error is of the row that follows the batch; a further call carries on
  // after that row.
  absl::Status Next();

  const Batch& batch() const { return batch_; }
  int64_t first_row() const { return first_row_; }

 private:
  int64_t NextBatchSize() const;

  const Reader& reader_;
  Range left_;
  std::vector<int> columns_;
  int64_t most_rows_;
  int64_t first_row_ = 0;
  std::vector<int64_t> rows_;
  Batch batch_;
};

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_SCAN_H_
