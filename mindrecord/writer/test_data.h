// What the tests of writing and repair have in common.
#ifndef SLUICE_MINDRECORD_WRITER_TEST_DATA_H_
#define SLUICE_MINDRECORD_WRITER_TEST_DATA_H_

#include <cstdint>
#include <string>
#include <vector>

#include "mindrecord/writer/fault_file_system.h"
#include "mindrecord/writer/writer.h"
#include "runtime/base/arithmetic.h"
#include "runtime/testing/test.h"

namespace sluice::mindrecord {

// data bytes, id int64, text string
Schema NumberedSchema();
// Rows with these ids, from which their other values follow. A row's `data` begins "<data 17>" and
// has about 3 KB, and its `text` begins "<text 17>" and has about 1.5 KB.
std::vector<Row> NumberedRows(Range ids);
std::vector<int64_t> Ids(Range ids);

// The ids of a data set's rows, in order. Fails if a row is not as NumberedRows made it.
absl::StatusOr<std::vector<int64_t>> ReadIds(const std::string& path);

class WritingTest : public testing::Test {
 protected:
  // The smallest sizes, an index of `id` alone, and the file system below.
  WriterOptions Options(int shards = 1);
  // In one batch, so that several shards keep the order.
  absl::Status WriteNumbered(const std::string& name, Range ids, const WriterOptions& options);
  absl::Status AppendNumbered(const std::string& name, Range ids);

  std::string PathOf(const std::string& name) const { return folder_ + "/" + name; }
  std::vector<std::string> FileNames() const;

  const std::string folder_ = TestDirectory();
  // The real one but for syncing, which these tests could not observe and would only wait for.
  FileSystem* file_system_ = &UnsyncedFileSystem();

 private:
  static FileSystem& UnsyncedFileSystem();
};

// Compares folders without printing their contents.
testing::AssertionResult SameFiles(const Files& found, const Files& expected);

// Runs SQL on a file. Returns the rows, a line each, with "|" between the columns.
std::string RunSql(const std::string& path, const std::string& sql);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_WRITER_TEST_DATA_H_
