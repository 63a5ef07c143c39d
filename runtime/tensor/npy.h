// NumPy's .npy files.
#ifndef SLUICE_RUNTIME_TENSOR_NPY_H_
#define SLUICE_RUNTIME_TENSOR_NPY_H_

#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "runtime/base/file.h"
#include "runtime/tensor/tensor.h"

namespace sluice {

// Reads versions 1 to 3, in either byte order and either of C and Fortran order. Arrays of
// str become strings in UTF-8, and so do arrays of bytes, as they are.
absl::StatusOr<Tensor> ReadNpy(const std::string& path);

// True of the plain types, float16, and strings of which none ends in a zero byte.
bool FitsNpy(const Tensor& tensor);

// The file appears whole or not at all. Strings are written as str, or as bytes if any is not
// UTF-8.
absl::Status WriteNpy(const std::string& path, const Tensor& tensor);

// The same, short of the Commit, for files that should appear together.
absl::StatusOr<AtomicFile> PrepareNpy(const std::string& path, const Tensor& tensor);

}  // namespace sluice

#endif  // SLUICE_RUNTIME_TENSOR_NPY_H_
