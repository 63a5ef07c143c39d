// For each operator, the axes along which it works on every index by itself.
#ifndef SLUICE_GRAPH_ENGINE_SERVING_ROW_RULES_H_
#define SLUICE_GRAPH_ENGINE_SERVING_ROW_RULES_H_

#include <cstddef>
#include <cstdint>
#include <optional>

#include "graph_engine/plan/plan.h"

namespace sluice::serving {

// A step, with the types of its operands. All of their ranks are known.
struct TypedStep {
  bool has(size_t input) const {
    return input < step.inputs.size() && step.inputs[input] != kNoSlot;
  }
  const TensorType& in(size_t input) const { return plan.values[step.inputs[input]].type; }
  const TensorType& out(size_t output = 0) const { return plan.values[step.outputs[output]].type; }
  int64_t Int(std::string_view name, int64_t fallback) const {
    const int64_t* found = FindAttribute<int64_t>(step.attributes, name);
    return found ? *found : fallback;
  }

  const Plan& plan;
  const Step& step;
};

// The axis of `output` whose index i depends only on index i along `axis` of `input`, given that
// the other inputs either map to that same axis or are the same for every index. Absent if there is
// none, or no rule says.
std::optional<int64_t> FollowAxis(const TypedStep& step, size_t input, int64_t axis, size_t output);

}  // namespace sluice::serving

#endif  // SLUICE_GRAPH_ENGINE_SERVING_ROW_RULES_H_
