// The two runs of a comparison, as sessions that stand where it looked.
#ifndef SLUICE_DEBUGGER_ANALYSIS_SHOW_DIFF_H_
#define SLUICE_DEBUGGER_ANALYSIS_SHOW_DIFF_H_

#include <string>

#include "debugger/analysis/diff_models.h"
#include "debugger/analysis/divergence.h"
#include "debugger/sources/local_run.h"

namespace sluice::debugger {

struct ComparedRuns {
  StartRun first;
  StartRun second;  // It has the report's figures.
};

// The only step is the batch that differs most.
ComparedRuns RunsOfModels(const DiffOptions& options, const DiffReport& report);
ComparedRuns RunsOfDumps(const std::string& a, const std::string& b, const DiffReport& report);

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_ANALYSIS_SHOW_DIFF_H_
