// What the options' shapes, ranges and gears mean for a model's inputs.
#ifndef SLUICE_GRAPH_ENGINE_INPUT_SHAPES_H_
#define SLUICE_GRAPH_ENGINE_INPUT_SHAPES_H_

#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "graph_engine/ir/tensor_type.h"
#include "graph_engine/model_options.h"

namespace sluice {

// Gives the ports each size that the options fix, and checks that the ranges and the gears suit
// them. Fixing a named size in one input fixes it in all.
absl::Status FixInputShapes(const ModelOptions& options, std::span<Port> ports);

// The rest are for ports that FixInputShapes has accepted.

// `inputs` has a tensor of the right rank for each port.
absl::Status CheckRanges(const ModelOptions& options, std::span<const Port> ports,
                         std::span<const Tensor> inputs);

// For each gear, a tensor without data for each port.
absl::StatusOr<std::vector<std::vector<Tensor>>> GearInputs(const ModelOptions& options,
                                                            std::span<const Port> ports);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_INPUT_SHAPES_H_
