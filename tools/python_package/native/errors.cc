#include "tools/python_package/native/errors.h"

namespace sluice::python {
namespace {

PyObject* ExceptionType(absl::StatusCode code) {
  switch (code) {
    case absl::StatusCode::kInvalidArgument:
    case absl::StatusCode::kOutOfRange:
    case absl::StatusCode::kDataLoss:
      return PyExc_ValueError;
    case absl::StatusCode::kNotFound:
      return PyExc_FileNotFoundError;
    case absl::StatusCode::kPermissionDenied:
      return PyExc_PermissionError;
    case absl::StatusCode::kUnimplemented:
      return PyExc_NotImplementedError;
    case absl::StatusCode::kResourceExhausted:
      return PyExc_MemoryError;
    default:
      return PyExc_RuntimeError;
  }
}

nb::object Decode(std::string_view text, const char* on_error) {
  return Own(PyUnicode_DecodeUTF8(text.empty() ? "" : text.data(), text.size(), on_error));
}

}  // namespace

void ThrowIfError(const absl::Status& status) {
  if (status.ok()) return;
  PyErr_SetObject(ExceptionType(status.code()), Decode(status.message(), "backslashreplace").ptr());
  nb::raise_python_error();
}

nb::object ToStr(std::string_view text) { return Decode(text, "surrogateescape"); }

}  // namespace sluice::python
