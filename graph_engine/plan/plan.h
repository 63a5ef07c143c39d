// A compiled model: a list of steps over numbered values, with weights packed and sizes still
// symbolic. It is immutable, and any number of runs may share it.
#ifndef SLUICE_GRAPH_ENGINE_PLAN_PLAN_H_
#define SLUICE_GRAPH_ENGINE_PLAN_PLAN_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graph_engine/ir/graph.h"
#include "graph_engine/ops/operator.h"

namespace sluice {

// An index into Plan::values.
using Slot = int32_t;
inline constexpr Slot kNoSlot = -1;

struct PlanValue {
  std::string name;
  // Holds the data of a constant, unless every step that uses it has packed it.
  TensorType type;
  bool is_constant = false;
  // The value whose memory this one uses: itself, unless it is a view.
  Slot root = kNoSlot;
};

struct Plan;

struct Step {
  std::string name;
  std::string op_name;
  Attributes attributes;
  std::vector<std::string> origins;  // The nodes of the user's model whose work this step does.
  std::unique_ptr<const Operator> op;
  std::vector<Slot> inputs;  // kNoSlot where left out.
  std::vector<Slot> outputs;
  std::vector<Tensor> packed;  // By input: what the operator made of a constant, or no tensor.
  std::vector<Plan> subplans;
  bool is_view = false;
  // The roots that are not needed after this step.
  std::vector<Slot> releases;

  // "node 'conv1' (Conv)", as errors begin.
  std::string Describe() const;
};

struct Plan {
  std::vector<Port> inputs;  // They have the first slots, in order.
  std::vector<Port> outputs;
  std::vector<Slot> output_slots;
  std::vector<PlanValue> values;
  std::vector<Step> steps;
  ModelMetadata metadata;
};

// The graph's types must be inferred. Each constant is freed as soon as it is packed, so that the
// weights are never in memory twice.
absl::StatusOr<Plan> BuildPlan(Graph graph);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_PLAN_PLAN_H_
