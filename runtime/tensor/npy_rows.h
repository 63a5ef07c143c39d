// Reading a .npy file a part at a time, for arrays that may not fit in memory.
#ifndef SLUICE_RUNTIME_TENSOR_NPY_ROWS_H_
#define SLUICE_RUNTIME_TENSOR_NPY_ROWS_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "runtime/base/arithmetic.h"
#include "runtime/base/file.h"
#include "runtime/tensor/tensor.h"

namespace sluice {

absl::StatusOr<Shape> ReadNpyShape(const InputFile& file);

// That part of the first axis of what ReadNpy gives.
absl::StatusOr<Tensor> ReadNpyRows(const InputFile& file, Range rows);

// Numbers that lie in a file as they do in memory.
struct PlainNpy {
  DType dtype = DType::kFloat32;
  Shape shape;
  int64_t offset = 0;
};
// Absent if the file needs converting.
absl::StatusOr<std::optional<PlainNpy>> FindPlainNpy(const InputFile& file);

// All that comes before the elements, for numbers of a type that NumPy has.
std::string NpyHeader(DType dtype, const Shape& shape);

}  // namespace sluice

#endif  // SLUICE_RUNTIME_TENSOR_NPY_ROWS_H_
