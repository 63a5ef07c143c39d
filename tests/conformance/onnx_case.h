// Running one of ONNX's own test cases, as its runner does.
#ifndef SLUICE_TESTS_CONFORMANCE_ONNX_CASE_H_
#define SLUICE_TESTS_CONFORMANCE_ONNX_CASE_H_

#include <filesystem>

#include "absl/status/status.h"

namespace sluice {

// Each fails with FailedPrecondition for a wrong answer, and otherwise as the engine did.

// `folder` holds a model, and sets of inputs and outputs. With `as_weights`, all inputs but the
// first become weights, as in real models, which takes the case through the passes and the packed
// kernels.
absl::Status RunCase(const std::filesystem::path& folder, bool as_weights);

// A whole network whose weights are all one number. `description` is its data.json.
absl::Status RunLightCase(const std::filesystem::path& description);

}  // namespace sluice

#endif  // SLUICE_TESTS_CONFORMANCE_ONNX_CASE_H_
