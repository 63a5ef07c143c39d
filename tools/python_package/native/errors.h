// Turning a status into a Python exception, and bytes into a Python string.
#ifndef SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_ERRORS_H_
#define SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_ERRORS_H_

#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "nanobind/nanobind.h"

namespace sluice::python {

namespace nb = ::nanobind;

// Everything in this package needs the GIL, and throws nb::python_error, which nanobind raises.
void ThrowIfError(const absl::Status& status);

template <typename T>
T ValueOrThrow(absl::StatusOr<T> result) {
  if (!result.ok()) ThrowIfError(result.status());
  return *std::move(result);
}

// Takes over the result of a call to Python's C API, where null means an exception.
inline nb::object Own(PyObject* result) {
  if (result == nullptr) nb::raise_python_error();
  return nb::steal(result);
}

// Bytes that are not UTF-8 become lone surrogates, as in Python's file names.
nb::object ToStr(std::string_view text);

}  // namespace sluice::python

#endif  // SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_ERRORS_H_
