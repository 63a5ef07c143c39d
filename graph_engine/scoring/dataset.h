// The rows that a model is run on.
#ifndef SLUICE_GRAPH_ENGINE_SCORING_DATASET_H_
#define SLUICE_GRAPH_ENGINE_SCORING_DATASET_H_

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "mindrecord/schema.h"
#include "runtime/base/arithmetic.h"

namespace sluice {

struct DatasetInfo {
  std::string name;  // Stands for the data set in messages.
  mindrecord::Schema schema;
  // What a table calls each column, which a schema may not allow. Empty for other data.
  std::vector<std::string> names_in_file;
  // The column numbers as the file has them. Empty if it has no order of its own.
  std::vector<int> file_order;
  int64_t num_rows = 0;
  std::vector<std::string> notes;  // What the user should be told.
};

struct DataRow {
  int64_t place = 0;  // For DescribeRow.
  // An error names the file and the place, and does not stop other rows from being read.
  absl::StatusOr<mindrecord::Row> values;
};

// Read once, from start to end. Thread-safe.
class Dataset {
 public:
  virtual ~Dataset() = default;

  virtual const DatasetInfo& info() const = 0;

  // The values of `columns`, which are distinct, in that order. Each row is asked for once, and a
  // call may wait until all earlier rows have been. After an error no later row can be read.
  virtual absl::StatusOr<std::vector<DataRow>> Read(Range rows, std::span<const int> columns) = 0;

  // Before any Read, says that the rows before that one are not wanted.
  virtual absl::Status SkipTo(int64_t /*row*/) { return absl::OkStatus(); }

  // "data/train.mindrecord2: row 1207" or "people.csv: line 12", as errors begin.
  virtual std::string DescribeRow(int64_t place) const = 0;

  // Whether `path` is one of the data set's files, under any name.
  virtual bool HasFile(const std::string& path) const = 0;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_SCORING_DATASET_H_
