// ONNX's numbers for element types, which tensors and the attributes of Cast carry.
#ifndef SLUICE_GRAPH_ENGINE_IR_ONNX_DTYPE_H_
#define SLUICE_GRAPH_ENGINE_IR_ONNX_DTYPE_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "runtime/tensor/dtype.h"

namespace sluice {

// A type that Sluice lacks is an Unimplemented error that names it.
absl::StatusOr<DType> DTypeFromOnnx(int64_t number);
// For a type that is no container.
int64_t DTypeToOnnx(DType dtype);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_IR_ONNX_DTYPE_H_
