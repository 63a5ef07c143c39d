// Adding an operator of your own, which models then name by its domain and its name.
//
//   class Scale : public sluice::CustomOperator {
//    public:
//     explicit Scale(sluice::NodeAttributes& attributes)
//         : factor_(attributes.Float("factor").value_or(1)) {}
//     std::optional<size_t> ShapeLike(size_t output) const override { return 0; }
//     absl::StatusOr<std::vector<Tensor>> Run(std::span<const Tensor> inputs) const override { ...
//     }
//    private:
//     float factor_;
//   };
//   absl::Status status = sluice::RegisterOperator(
//       "com.example", "Scale", [](auto& attributes) { return std::make_unique<Scale>(attributes);
//       });
#ifndef SLUICE_GRAPH_ENGINE_CUSTOM_CUSTOM_OPERATOR_H_
#define SLUICE_GRAPH_ENGINE_CUSTOM_CUSTOM_OPERATOR_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "runtime/tensor/tensor.h"

namespace sluice {

class AttributeReader;

// Each gives nothing if the node lacks that attribute. One of another type, or one that the factory
// never asks for, keeps the model from loading.
class NodeAttributes {
 public:
  // Only Sluice makes one.
  explicit NodeAttributes(AttributeReader& reader) : reader_(reader) {}

  std::optional<int64_t> Int(std::string_view name);
  std::optional<float> Float(std::string_view name);
  std::optional<std::string> String(std::string_view name);
  std::optional<std::vector<int64_t>> Ints(std::string_view name);
  std::optional<std::vector<float>> Floats(std::string_view name);
  std::optional<std::vector<std::string>> Strings(std::string_view name);
  std::optional<Tensor> Constant(std::string_view name);

 private:
  AttributeReader& reader_;
};

// One node's operator. Several threads may call it at once, and it must not throw. Two nodes with
// the same inputs both run, and a node whose outputs nothing uses does not.
class CustomOperator {
 public:
  virtual ~CustomOperator() = default;

  // By default that of the first input, or float32 if there is none.
  virtual DType OutputType(std::span<const DType> inputs, size_t /*output*/) const {
    return inputs.empty() ? DType::kFloat32 : inputs[0];
  }

  // The input whose shape that output always has, if there is one. Saying so lets the compiler
  // optimise the nodes that follow.
  virtual std::optional<size_t> ShapeLike(size_t /*output*/) const { return std::nullopt; }

  // Returns at least as many tensors as the node has outputs, and Sluice copies them. The inputs
  // last only for the call, and must not be changed.
  virtual absl::StatusOr<std::vector<Tensor>> Run(std::span<const Tensor> inputs) const = 0;
};

// Called several times for each node while a model loads, so it should be cheap.
using OperatorFactory =
    std::function<absl::StatusOr<std::unique_ptr<CustomOperator>>(NodeAttributes&)>;

// For all models that load after it. Fails if that operator is registered, or if the domain is
// empty or one of Sluice's: "ai.onnx", "com.microsoft", "sluice" and those under them. Thread-safe.
absl::Status RegisterOperator(std::string_view domain, std::string_view name,
                              OperatorFactory factory);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_CUSTOM_CUSTOM_OPERATOR_H_
