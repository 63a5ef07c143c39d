// What is known about a tensor before it exists.
#ifndef SLUICE_GRAPH_ENGINE_IR_TENSOR_TYPE_H_
#define SLUICE_GRAPH_ENGINE_IR_TENSOR_TYPE_H_

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "absl/container/inlined_vector.h"
#include "graph_engine/ir/dim.h"
#include "runtime/tensor/tensor.h"

namespace sluice {

using Dims = absl::InlinedVector<Dim, 5>;

Dim Product(std::span<const Dim> dims);
// "[batch,3,224,224]"
std::string DimsToString(std::span<const Dim> dims);

struct TensorType {
  // Integer tensors up to this size have their elements tracked. They are how models compute
  // shapes, so this need only exceed any rank.
  static constexpr int64_t kMaxTrackedElements = 16;

  DType dtype = DType::kFloat32;
  std::optional<Dims> dims;      // Absent if not even the rank is known.
  std::optional<Dims> elements;  // For example, the output of Shape holds its input's dimensions.
  Tensor value;                  // The tensor itself, where that is at hand.

  // Shares the tensor's data, if it has any.
  static TensorType Of(const Tensor& tensor);

  bool has_rank() const { return dims.has_value(); }
  // These two require has_rank(). A negative axis counts from the end.
  int64_t rank() const { return std::ssize(*dims); }
  const Dim& dim(int64_t axis) const { return (*dims)[axis < 0 ? axis + rank() : axis]; }

  // The shape, if every dimension is a constant.
  std::optional<Shape> StaticShape() const;
  // `value`, or a tensor of `elements` if each is a constant.
  std::optional<Tensor> StaticValue() const;
  // The same for an integer tensor, as a list.
  std::optional<Shape> StaticIntegers() const;

  // "float32[batch,3,224,224]", or "float32[...]" if the rank is not known.
  std::string ToString() const;
};

// A named input or output of a model.
struct Port {
  std::string name;
  TensorType type;
};

// What a model's file says of itself.
struct ModelMetadata {
  std::string producer_name;
  std::string domain;
  std::string description;
  std::string graph_name;
  std::string graph_description;
  int64_t version = 0;
  std::map<std::string, std::string> properties;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_IR_TENSOR_TYPE_H_
