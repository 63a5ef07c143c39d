// Between NumPy's arrays and tensors of numbers.
#ifndef SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_ARRAYS_H_
#define SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_ARRAYS_H_

#include <span>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "runtime/tensor/tensor.h"
#include "tools/python_package/native/errors.h"

namespace sluice::python {

// The Python objects whose memory some tensors point at.
using Owners = absl::InlinedVector<nb::object, 8>;

// Once, before anything below.
void ImportNumpy();

// A tensor of a plain or narrow type. An array must have that type, and is copied only if the
// engine cannot read it as it is. Lists and Python's numbers are converted.
absl::StatusOr<Tensor> ReadArray(nb::handle value, DType dtype, Owners& owners);

// A tensor of strings, from anything that NumPy can make an array of.
absl::StatusOr<Tensor> ReadStrings(nb::handle value);

// A new array with a copy of a tensor that is no container. Strings are objects.
nb::object MakeArray(const Tensor& tensor);

// The same for a tensor that owns its memory. If that is large, the array keeps it and copies
// nothing.
nb::object TakeArray(Tensor tensor);

// The memory of an array that a result can be written to. Call FinishBuffer once it has been.
absl::StatusOr<Tensor> BorrowBuffer(nb::handle value, DType dtype, Owners& owners);
void FinishBuffer(const Tensor& buffer);

// "expected <expected>, found <the name of the value's type>"
absl::Status WrongKind(std::string_view expected, nb::handle value);

}  // namespace sluice::python

#endif  // SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_ARRAYS_H_
