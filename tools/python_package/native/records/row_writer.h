// A writer that takes Python's rows.
#ifndef SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_RECORDS_ROW_WRITER_H_
#define SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_RECORDS_ROW_WRITER_H_

#include <unistd.h>

#include <memory>
#include <string>
#include <vector>

#include "mindrecord/writer/writer.h"
#include "tools/python_package/native/records/row_parser.h"

namespace sluice::python {

// As ThrowIfError, but a lack of room is an OSError.
void ThrowIfWritingFailed(const absl::Status& status);

// One thread uses it at a time, in the process that made it.
class RowWriter {
 public:
  RowWriter(std::string path, mindrecord::Writer writer);
  RowWriter(const RowWriter&) = delete;
  RowWriter& operator=(const RowWriter&) = delete;
  ~RowWriter();

  void Write(const nb::list& rows);
  void Commit();

 private:
  void CheckProcess() const;

  std::string path_;
  pid_t process_ = getpid();
  std::unique_ptr<mindrecord::Writer> writer_;
  RowParser parser_;
  std::vector<mindrecord::Row> rows_;  // Kept for their memory.
};

}  // namespace sluice::python

#endif  // SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_RECORDS_ROW_WRITER_H_
