#include "tools/python_package/native/records/row_writer.h"

#include <tuple>
#include <utility>

#include "runtime/base/status.h"
#include "tools/python_package/native/gil.h"

namespace sluice::python {

void ThrowIfWritingFailed(const absl::Status& status) {
  if (absl::IsResourceExhausted(status) || absl::IsOutOfRange(status)) {
    PyErr_SetObject(PyExc_OSError, ToStr(status.message()).ptr());
    nb::raise_python_error();
  }
  ThrowIfError(status);
}

RowWriter::RowWriter(std::string path, mindrecord::Writer writer)
    : path_(std::move(path)),
      writer_(std::make_unique<mindrecord::Writer>(std::move(writer))),
      parser_(writer_->schema().fields) {}

RowWriter::~RowWriter() {
  // In the child of a fork, destroying it would undo the parent's work.
  if (getpid() != process_) std::ignore = writer_.release();
}

void RowWriter::CheckProcess() const {
  if (getpid() == process_) return;
  ThrowIfError(absl::FailedPreconditionError(
      absl::StrCat(path_, ": this writer belongs to process ", process_,
                   "; give each process a data set of its own, and read them as a list")));
}

void RowWriter::Write(const nb::list& rows) {
  CheckProcess();
  Owners owners;
  size_t count = 0;
  // By index and with a reference, since parsing a row may run code that changes the list.
  for (; count < rows.size(); ++count) {
    if (count == rows_.size()) rows_.emplace_back();
    const nb::object row = rows[count];
    if (const absl::Status status = parser_.Parse(row, rows_[count], owners); !status.ok()) {
      ThrowIfError(Annotate(status, path_, ": row ", writer_->rows_written() + count));
    }
  }
  ThrowIfWritingFailed(WithoutGil([&] { return writer_->Write({rows_.data(), count}); }));
}

void RowWriter::Commit() {
  CheckProcess();
  ThrowIfWritingFailed(WithoutGil([&] { return writer_->Commit(); }));
}

}  // namespace sluice::python
