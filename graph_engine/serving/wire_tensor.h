// Tensors as the protocol writes them: the names of types, and raw bytes.
#ifndef SLUICE_GRAPH_ENGINE_SERVING_WIRE_TENSOR_H_
#define SLUICE_GRAPH_ENGINE_SERVING_WIRE_TENSOR_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "runtime/tensor/tensor.h"

namespace sluice::serving {

inline constexpr size_t kMaxWireRank = 64;

// "FP32". Empty for a type that the protocol lacks.
std::string_view WireTypeName(DType dtype);
absl::StatusOr<DType> ParseWireType(std::string_view name);

// The same by the numbers of a config's DataType, in which 0 is none.
int ConfigTypeOf(DType dtype);
std::optional<DType> FromConfigType(int number);

// The elements of a client's shape, unless it is absurd.
absl::StatusOr<int64_t> CountElements(DType dtype, const Shape& shape);

// Both copy. Neither allocates before it has seen that the data suits the shape.
absl::StatusOr<Tensor> DecodeRaw(DType dtype, Shape shape, std::string_view bytes);
absl::StatusOr<Tensor> CopyStrings(Shape shape, std::span<const std::string_view> texts);

void AppendRaw(const Tensor& tensor, std::string& out);
int64_t RawSize(const Tensor& tensor);

}  // namespace sluice::serving

#endif  // SLUICE_GRAPH_ENGINE_SERVING_WIRE_TENSOR_H_
