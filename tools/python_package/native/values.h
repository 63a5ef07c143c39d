// Between Python's values and tensors of any type: a sequence is a list, an optional is None or its
// value, and a map is a dict.
#ifndef SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_VALUES_H_
#define SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_VALUES_H_

#include "tools/python_package/native/arrays.h"

namespace sluice::python {

// The tensor lasts as long as `owners`.
absl::StatusOr<Tensor> ReadValue(nb::handle value, DType dtype, Owners& owners);

// Shares nothing with `tensor`.
nb::object MakeValue(const Tensor& tensor);

}  // namespace sluice::python

#endif  // SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_VALUES_H_
