// A plan fitted to one set of input shapes: the size of each value, and its place in the arena.
// Binding repacks nothing and runs no pass.
#ifndef SLUICE_GRAPH_ENGINE_PLAN_BINDING_H_
#define SLUICE_GRAPH_ENGINE_PLAN_BINDING_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "graph_engine/plan/plan.h"
#include "runtime/base/arithmetic.h"
#include "runtime/tensor/tensor.h"

namespace sluice {

struct BoundStep {
  enum class Mode : uint8_t {
    kPlanned,    // Its sizes and its places in the arena are fixed.
    kEvaluated,  // It depends on shapes alone, and its outputs have their values already.
    kDynamic,    // Its sizes depend on data. They are worked out, and allocated, as it runs.
  };

  Mode mode = Mode::kPlanned;
  Range scratch;
};

struct Binding {
  // By slot. Constants and evaluated values have data; the executor points the rest at memory.
  std::vector<Tensor> tensors;
  std::vector<Range> blocks;  // By slot. Empty for a value that is not in the arena.
  std::vector<BoundStep> steps;
  int64_t arena_bytes = 0;
};

// Keeps its working memory from one binding to the next.
class Binder {
 public:
  // Without `reuse_memory`, no two values share a place in the arena.
  Binder(const Plan& plan, int threads, bool reuse_memory = true);

  // Checks the inputs' types and shapes against the plan. Their data is not read.
  absl::StatusOr<Binding> Bind(std::span<const Tensor> inputs);

  // For a dynamic step whose inputs now have data: gives its outputs their shapes, unless it sizes
  // them itself, and returns the bytes of scratch that it needs.
  absl::StatusOr<int64_t> BindDynamicStep(const Step& step, Binding& binding);

 private:
  absl::Status InferStep(const Step& step);
  absl::StatusOr<BoundStep::Mode> BindStep(const Step& step, Binding& binding);
  absl::StatusOr<int64_t> ScratchBytes(const Step& step, const Binding& binding);

  const Plan& plan_;
  const int threads_;
  const bool reuse_memory_;
  std::vector<TensorType> types_;  // By slot.
  // By slot: what every binding starts from. The plan owns the data, so a copy counts no
  // references.
  std::vector<Tensor> constants_;
  std::vector<const TensorType*> input_types_;
  std::vector<TensorType*> output_types_;
  std::vector<const Tensor*> input_tensors_;
};

// Fills `pointers` with the addresses of `slots` in `table`, and null for kNoSlot.
template <typename Table, typename Pointer>
void PointAt(Table& table, std::span<const Slot> slots, std::vector<Pointer>& pointers) {
  pointers.clear();
  for (Slot slot : slots) pointers.push_back(slot == kNoSlot ? nullptr : &table[slot]);
}

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_PLAN_BINDING_H_
