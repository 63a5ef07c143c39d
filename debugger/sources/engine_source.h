// The tensors of Sluice's own runs.
#ifndef SLUICE_DEBUGGER_SOURCES_ENGINE_SOURCE_H_
#define SLUICE_DEBUGGER_SOURCES_ENGINE_SOURCE_H_

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "debugger/core/driver.h"
#include "graph_engine/runner.h"
#include "graph_engine/trace/ms_graph.h"
#include "graph_engine/trace/trace.h"

namespace sluice::debugger {

// A step is a set of inputs. Runs are repeatable, so the model runs when something is asked, and
// keeps its tensors only if one of them is.
class EngineSource final : public Source {
 public:
  // `source` is that of `model`.
  EngineSource(const Model& model, std::shared_ptr<const SourceGraph> source, int threads);

  const ms::Graph& graph() const { return graph_.message; }
  const MsGraph& names() const { return graph_; }

  // They must own their memory.
  void BeginStep(std::vector<Tensor> inputs);
  // Runs the step, unless it has been.
  absl::Status Run();

  std::span<const std::string> Order() const override { return order_; }
  std::vector<int> SlotsOf(const NodeKey& node) override;
  absl::StatusOr<TensorData> Read(const TensorKey& key) override;
  bool MayOverflow() override { return !Run().ok() || !*current_.is_finite; }

 private:
  struct StepData {
    std::optional<std::vector<Tensor>> inputs;
    std::optional<Trace> trace;
    std::optional<bool> is_finite;
    absl::Status status;
  };

  absl::StatusOr<Tensor> Get(StepData& step, const Value& value);

  const std::shared_ptr<const SourceGraph> source_;
  const MsGraph graph_;
  ThreadPool pool_;
  Runner runner_;
  std::optional<Tracer> tracer_;
  std::vector<std::string> order_;
  absl::flat_hash_map<std::string_view, std::vector<const Value*>>
      values_;                                             // By own name, and then by slot.
  absl::flat_hash_map<const Value*, TensorData> weights_;  // With their statistics.
  StepData current_;
  StepData previous_;
};

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_SOURCES_ENGINE_SOURCE_H_
