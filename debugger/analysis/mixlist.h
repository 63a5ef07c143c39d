// Finding few nodes that, kept in float32, bring mixed precision within a tolerance.
#ifndef SLUICE_DEBUGGER_ANALYSIS_MIXLIST_H_
#define SLUICE_DEBUGGER_ANALYSIS_MIXLIST_H_

#include <map>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graph_engine/runner.h"

namespace sluice::debugger {

// Inputs, and the outputs that they should give, by name.
struct Sample {
  std::map<std::string, Tensor> inputs;
  std::map<std::string, Tensor> outputs;
  double error = 0;
};

// The relative L2 error of the worst output that both have. `runner` is of `model`.
absl::StatusOr<double> ErrorOn(const Sample& sample, const Model& model, Runner& runner);

struct MixlistResult {
  std::vector<std::string> exact_nodes;
  double error = 0;
};

// Errors are judged at the outputs, since later nodes may magnify a small one. It compiles the
// model about 2 log2(n) times for each of n narrowed nodes that it keeps, and prefers those that
// come early in `suspects`. Any mixlist of `options` is replaced.
absl::StatusOr<MixlistResult> FindMixlist(const std::string& path, ModelOptions options,
                                          std::span<const Sample> samples,
                                          std::span<const std::string> suspects, double tolerance,
                                          ThreadPool& pool);

// As ge.exec.modify_mixlist takes it.
std::string MixlistText(std::span<const std::string> exact_nodes);

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_ANALYSIS_MIXLIST_H_
