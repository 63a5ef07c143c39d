// Comparing two models, or one under two sets of options.
#ifndef SLUICE_DEBUGGER_ANALYSIS_DIFF_MODELS_H_
#define SLUICE_DEBUGGER_ANALYSIS_DIFF_MODELS_H_

#include <functional>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "debugger/analysis/check.h"
#include "debugger/analysis/divergence.h"
#include "graph_engine/model.h"

namespace sluice::debugger {

struct DiffOptions {
  struct Side {
    std::string path;
    ModelOptions options;
  };

  Side a, b;
  // Gives the inputs for the first model. The second takes them by name.
  std::function<absl::StatusOr<NextBatch>(const Model&)> open_inputs;
  std::optional<double> tolerance;  // By default 1e-4, or 5e-3 if either is in mixed precision.
  int threads = 1;
  std::string case_folder;     // If set, it gets the first node that diverges as an ONNX test case.
  bool finds_mixlist = false;  // For the second model, which must be in mixed precision.
};

// It runs all batches for their outputs, and looks inside the one that differs most. At no time
// does it hold more than two copies of the weights.
absl::StatusOr<DiffReport> DiffModels(const DiffOptions& options);

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_ANALYSIS_DIFF_MODELS_H_
