// What the spans of a model's steps are called.
#ifndef SLUICE_GRAPH_ENGINE_EXECUTOR_STEP_LABELS_H_
#define SLUICE_GRAPH_ENGINE_EXECUTOR_STEP_LABELS_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "graph_engine/plan/plan.h"

namespace sluice {

struct SpanLabel;

inline constexpr std::string_view kRunCategory = "run";
inline constexpr std::string_view kStepCategory = "step";

// Visits each step, and then those of its subgraphs. A step's place in this order is its number,
// which is the value of its spans.
void ForEachStep(const Plan& plan,
                 absl::FunctionRef<void(const Plan&, const Step&, int depth)> visit);

// The name of the user's node. One that has none goes by its first output.
std::string_view StepName(const Plan& plan, const Step& step);
std::string_view OperatorOf(const Step& step);

struct LabelledStep {
  const SpanLabel* label;
  int64_t number;
};

// By the model's plan and by each of its subplans.
using StepLabels = absl::flat_hash_map<const Plan*, std::vector<LabelledStep>>;

StepLabels LabelSteps(const Plan& plan);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_EXECUTOR_STEP_LABELS_H_
