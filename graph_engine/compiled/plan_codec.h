// A plan as the sections "plan" and "weights".
#ifndef SLUICE_GRAPH_ENGINE_COMPILED_PLAN_CODEC_H_
#define SLUICE_GRAPH_ENGINE_COMPILED_PLAN_CODEC_H_

#include "absl/status/statusor.h"
#include "graph_engine/compiled/sections.h"
#include "graph_engine/plan/plan.h"

namespace sluice::compiled {

absl::Status WritePlan(const Plan& plan, SectionWriter& file);

// Only for a file of this build and instruction set. It makes the operators anew, and uses the
// weights where they lie.
absl::StatusOr<Plan> ReadPlan(const SectionReader& file);
// The same from the bytes of the two sections.
absl::StatusOr<Plan> DecodePlan(SharedBytes description, SharedBytes weights);

}  // namespace sluice::compiled

#endif  // SLUICE_GRAPH_ENGINE_COMPILED_PLAN_CODEC_H_
