// Comparing two dumps.
#ifndef SLUICE_DEBUGGER_ANALYSIS_DIFF_DUMPS_H_
#define SLUICE_DEBUGGER_ANALYSIS_DIFF_DUMPS_H_

#include <string>

#include "absl/status/statusor.h"
#include "debugger/analysis/divergence.h"

namespace sluice::debugger {

// It goes through the steps and the ranks that both have, up to the first tensor that diverges.
absl::StatusOr<DiffReport> DiffDumps(const std::string& a, const std::string& b, double tolerance);

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_ANALYSIS_DIFF_DUMPS_H_
