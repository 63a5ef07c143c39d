// Tables for tests: making them from text, and reading them back as text.
#ifndef SLUICE_MINDRECORD_TABLES_TESTING_TABLES_H_
#define SLUICE_MINDRECORD_TABLES_TESTING_TABLES_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "mindrecord/tables/table_options.h"

namespace sluice::mindrecord {

struct TableText {
  std::string schema;
  // "1 \"a\" [0.5]", as JSON in the order of the schema, or else the error.
  std::vector<std::string> rows;
  std::vector<std::string> notes;
};

// Messages lack the path.
absl::StatusOr<TableText> ReadTableText(const std::string& path, const TableOptions& options = {});

// Entries of the features of a tf.train.Example.
std::string BytesFeature(std::string_view name, const std::vector<std::string>& values);
std::string FloatFeature(std::string_view name, const std::vector<float>& values);
std::string IntegerFeature(std::string_view name, const std::vector<int64_t>& values);
// A field of a message that has a length.
std::string WireField(int number, std::string_view bytes);
// `message` with its length and the checksums.
std::string TfRecord(std::string_view message);
// The record of an Example.
inline std::string TfExampleRecord(std::string_view features) {
  return TfRecord(WireField(1, features));
}

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_TABLES_TESTING_TABLES_H_
