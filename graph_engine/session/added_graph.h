// A graph under its id, which is built when first needed.
#ifndef SLUICE_GRAPH_ENGINE_SESSION_ADDED_GRAPH_H_
#define SLUICE_GRAPH_ENGINE_SESSION_ADDED_GRAPH_H_

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <utility>

#include "graph_engine/session/built_graph.h"
#include "graph_engine/session/option_levels.h"
#include "runtime/base/status.h"

namespace sluice {

// Each run holds it, so removing the id disturbs none. Thread-safe.
class AddedGraph {
 public:
  AddedGraph(GraphId id, std::shared_ptr<const GraphSource> source, OptionLevel options,
             std::shared_ptr<SessionResources> resources)
      : id_(id),
        source_(std::move(source)),
        resources_(std::move(resources)),
        options_(std::move(options)) {}

  const GraphSource& source() const { return *source_; }
  bool is_built() const { return is_built_.load(std::memory_order_acquire); }

  absl::Status AddOptions(const Options& options) {
    const std::lock_guard lock(mutex_);
    if (built_) return options_.CheckUnchanged(options, "the graph is built; remove it first");
    SLUICE_ASSIGN_OR_RETURN(options_, options_.Override(options));
    return absl::OkStatus();
  }

  // Callers that come during a build wait for it. `inputs` is as for BuiltGraph::Build.
  absl::StatusOr<BuiltGraph*> Build(std::optional<std::span<const Tensor>> inputs = {}) {
    if (is_built()) return built_.get();
    const std::lock_guard lock(mutex_);
    if (!built_) {
      SLUICE_ASSIGN_OR_RETURN(
          built_, BuiltGraph::Build(id_, *source_, options_.parsed, *resources_, inputs));
      is_built_.store(true, std::memory_order_release);
    }
    return built_.get();
  }

 private:
  const GraphId id_;
  const std::shared_ptr<const GraphSource> source_;
  const std::shared_ptr<SessionResources> resources_;
  std::mutex mutex_;
  OptionLevel options_;
  std::unique_ptr<BuiltGraph> built_;
  std::atomic<bool> is_built_ = false;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_SESSION_ADDED_GRAPH_H_
