// A graph that is compiled, and joined to its session's variables and callbacks.
#ifndef SLUICE_GRAPH_ENGINE_SESSION_BUILT_GRAPH_H_
#define SLUICE_GRAPH_ENGINE_SESSION_BUILT_GRAPH_H_

#include <cstddef>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graph_engine/model.h"
#include "graph_engine/runner_pool.h"
#include "graph_engine/session/graph_source.h"
#include "graph_engine/session/resources.h"

namespace sluice {

// The model takes the caller's inputs and then the variables. It returns the caller's outputs, the
// assignments, and then what goes to a callback. Thread-safe.
class BuiltGraph {
 public:
  // `inputs`, if given, are prepared for, and need no data. `source` and `resources` must outlive
  // the result. A failure creates no variable.
  static absl::StatusOr<std::unique_ptr<BuiltGraph>> Build(
      GraphId id, const GraphSource& source, ModelOptions options, SessionResources& resources,
      std::optional<std::span<const Tensor>> inputs);

  GraphDesc Describe() const;

  absl::Status CheckInputCount(size_t count) const;
  absl::Status CheckBuffers(std::span<const Tensor> buffers) const;

  // `buffers` is empty, or has passed CheckBuffers. `outputs` may be null.
  absl::Status Run(std::span<const Tensor> inputs, std::span<const Tensor> buffers,
                   std::vector<Tensor>* outputs);

 private:
  using Reports = std::map<std::string, Tensor>;

  BuiltGraph(GraphId id, const GraphSource& source, Model model, size_t report_count,
             SessionResources& resources);

  absl::Status Connect(std::optional<std::span<const Tensor>> inputs);
  // These are for a graph with hidden inputs or outputs.
  absl::StatusOr<Reports> RunAndAssign(std::span<const Tensor> inputs,
                                       std::span<const Tensor> buffers,
                                       std::vector<Tensor>* outputs);
  void Report(const Reports& reports) const;

  const Model& model() const { return runners_.model(); }

  const GraphId id_;
  const GraphSource& source_;
  SessionResources& resources_;
  RunnerPool runners_;
  const size_t report_count_;
  // Of those that the caller sees.
  const size_t input_count_;
  const size_t output_count_;
  std::vector<Variables::Handle> read_;
  std::vector<Variables::Handle> assigned_;
  std::vector<size_t> assigned_inputs_;  // The model's input for each of those.
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_SESSION_BUILT_GRAPH_H_
