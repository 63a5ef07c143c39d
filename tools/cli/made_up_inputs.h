// Inputs for running a model when the user gives none.
#ifndef SLUICE_TOOLS_CLI_MADE_UP_INPUTS_H_
#define SLUICE_TOOLS_CLI_MADE_UP_INPUTS_H_

#include <span>

#include "absl/status/status.h"
#include "graph_engine/model.h"
#include "runtime/tensor/tensor.h"

namespace sluice::cli {

// Fills in those of the model's `inputs` that have no data. Floats are random in [0, 1), the same
// on every run. Integers and booleans are 1, which serves as an index, a mask and a divisor, and
// strings are "1". A sequence or a map has one element.
//
// A free dimension has the size that it has in an input that was given, or else 1. Unless it is the
// first, and so presumably the batch, that choice gets a note on standard error.
absl::Status MakeUpInputs(const Model& model, std::span<Tensor> inputs);

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_MADE_UP_INPUTS_H_
