// What an operator is. To add one, write a class in the file of its family and register it there:
//
//   class Not : public Operator {
//    public:
//     explicit Not(AttributeReader& attributes) {}
//     absl::Status Infer(InputTypes in, OutputTypes out) const override { ... }
//     absl::Status Run(const RunContext& c) const override { ... }
//   };
//   const Registration kOperators[] = {Register<Not>("Not", "bool -> bool")};
#ifndef SLUICE_GRAPH_ENGINE_OPS_OPERATOR_H_
#define SLUICE_GRAPH_ENGINE_OPS_OPERATOR_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "graph_engine/ir/tensor_type.h"
#include "runtime/tensor/element_store.h"
#include "runtime/tensor/tensor.h"
#include "runtime/threads/thread_pool.h"

namespace sluice {

// The inputs or the outputs of a node.
template <typename T>
class Operands {
 public:
  template <typename Pointers>
  Operands(const Pointers& pointers)  // NOLINT(google-explicit-constructor)
      : pointers_(pointers.data(), pointers.size()) {}

  size_t size() const { return pointers_.size(); }
  // False for an optional one that was left out.
  bool has(size_t index) const { return index < size() && pointers_[index] != nullptr; }
  T& operator[](size_t index) const { return *pointers_[index]; }

 private:
  std::span<T* const> pointers_;
};

using InputTypes = Operands<const TensorType>;
using OutputTypes = Operands<TensorType>;
using Tensors = Operands<const Tensor>;

// What the executor does for an operator that sizes its own outputs.
class StepServices {
 public:
  // Gives an output its shape and memory.
  virtual absl::Status AllocateOutput(size_t index, const Shape& shape) = 0;
  // The results last until that subgraph runs again, and may be its next inputs.
  virtual absl::StatusOr<std::span<const Tensor>> RunSubgraph(size_t index,
                                                              std::span<const Tensor> inputs) = 0;

 protected:
  ~StepServices() = default;
};

struct RunContext {
  Tensors in;
  Tensors out;
  std::byte* scratch;
  ThreadPool& pool;
  StepServices* services;  // Only for an operator whose sizes_own_outputs().
  // Holds new strings and the items of containers until the run ends. Not for the pool's threads.
  ElementStore& store;
  // By input: what Pack made of it, or no tensor. It may be shorter than `in`.
  std::span<const Tensor> packed;

  // Null unless that input was packed.
  template <typename T = float>
  const T* Packed(size_t index) const {
    return index < packed.size() ? packed[index].data<T>() : nullptr;
  }

  // Null if that input was left out.
  const float* OptionalFloats(size_t index) const {
    return in.has(index) ? in[index].data<float>() : nullptr;
  }
};

// What one run of an operator does, for the profiler.
struct Work {
  enum class Arithmetic : uint8_t { kFloat32, kFloat64, kInt16, kInt8 };

  // Which of the operator's implementations runs. It is static text.
  std::string_view kernel = "plain";
  // By the operator's definition. A multiply-add counts as two.
  int64_t operations = 0;
  Arithmetic arithmetic = Arithmetic::kFloat32;
  // Read and written. If absent, every operand is read or written once.
  std::optional<int64_t> bytes;
};

// Immutable, and shared by all runs. Its inputs have the number and the element types
// that its registration allows.
class Operator {
 public:
  virtual ~Operator() = default;

  // The element type of an output that the registration marks "chosen".
  virtual DType ChosenType(InputTypes /*in*/, size_t /*output*/) const { return DType::kFloat32; }

  // Checks the inputs' dimensions, and sets those of the outputs. All input ranks are known.
  //
  // The compiler calls this with symbolic sizes, so it must refuse only what is provably wrong, and
  // leave Unknown what it cannot tell. It is called again with real sizes before Run, which can
  // rely on its checks. If an output is still not known then, it is called with all inputs' values.
  virtual absl::Status Infer(InputTypes in, OutputTypes out) const = 0;

  // Offers a constant input ahead of all runs. If this returns a tensor of numbers, Run gets that
  // in `packed`, and only the shape of the input. A compiled model stores it. `in` has the values
  // of the constant inputs. Infer may not have accepted them, so this checks what it relies on.
  virtual absl::StatusOr<Tensor> Pack(InputTypes /*in*/, size_t /*input*/) const {
    return Tensor();
  }

  // The tensors have shapes, and may lack data.
  virtual absl::StatusOr<int64_t> ScratchBytes(Tensors /*in*/, int /*threads*/) const { return 0; }

  // The tensors have shapes, and may lack data. `packed` is as in RunContext.
  virtual Work WorkOf(Tensors /*in*/, Tensors /*out*/, std::span<const Tensor> /*packed*/) const {
    return {};
  }

  // The only output is the first input under another shape. It may be given the same memory.
  virtual bool is_view() const { return false; }

  // Run allocates the outputs, through its services.
  virtual bool sizes_own_outputs() const { return false; }

  // Equal inputs may give other results, so it is never folded or merged.
  virtual bool is_random() const { return false; }

  // Allocates nothing, unless it makes strings or containers or sizes its own outputs. Not called
  // if all outputs are empty.
  virtual absl::Status Run(const RunContext& c) const = 0;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_OPERATOR_H_
