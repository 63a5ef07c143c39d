// Reading any bytes as a table.
#ifndef SLUICE_TESTS_FUZZ_TABLES_READ_TABLE_H_
#define SLUICE_TESTS_FUZZ_TABLES_READ_TABLE_H_

#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace sluice {

// The first byte chooses the format: 'c' for CSV, 'j' for JSON Lines, 'n' for .npy, 't' for
// TFRecord, and 'e' for one tf.train.Example, which is given its checksums. The rest is written to
// `path` and read. The error is Internal only for a fault of the reader.
absl::Status ReadAsTable(std::string_view bytes, const std::string& path);

}  // namespace sluice

#endif  // SLUICE_TESTS_FUZZ_TABLES_READ_TABLE_H_
