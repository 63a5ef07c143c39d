// Where two runs part.
#ifndef SLUICE_DEBUGGER_ANALYSIS_DIVERGENCE_H_
#define SLUICE_DEBUGGER_ANALYSIS_DIVERGENCE_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "runtime/tensor/difference.h"

namespace sluice::debugger {

// Errors are relative L2 errors of the second run against the first.
struct Divergence {
  std::string tensor;
  std::string node;
  std::string op;
  std::vector<std::string> fused;  // The other nodes that it was computed with.
  Difference total;
  double inherited = 0;  // The worst of its inputs.
  // What the node makes of the first run's inputs. A dump cannot be asked.
  std::optional<double> own;
};

struct DiffReport {
  double tolerance = 0;
  std::string place;  // The rows, or the step, that were looked into.
  int64_t compared = 0;
  double output_error = 0;  // The worst.
  std::optional<Divergence> first;
  std::vector<Divergence> most_own;  // The nodes that add most, whether or not they diverge.
  // If a mixlist was asked for: the nodes to keep in float32, and the error that is left.
  std::optional<std::vector<std::string>> exact_nodes;
  double mixed_error = 0;

  // Of the step and rank that were looked into last. Models have one step, with these inputs.
  std::vector<Divergence> all;
  int64_t step = 1;
  int rank = 0;
  std::map<std::string, Tensor> inputs;
};

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_ANALYSIS_DIVERGENCE_H_
