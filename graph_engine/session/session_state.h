// What a Session shares with its Engine: its table of graphs, its queue, and whether it is open.
#ifndef SLUICE_GRAPH_ENGINE_SESSION_SESSION_STATE_H_
#define SLUICE_GRAPH_ENGINE_SESSION_SESSION_STATE_H_

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "graph_engine/session/added_graph.h"
#include "graph_engine/session/option_levels.h"
#include "graph_engine/session/resources.h"
#include "graph_engine/session/session.h"

namespace sluice {

// Its lock is held only to look things up. Nothing is built, run or destroyed under it.
class Session::State {
 public:
  // An error is the status of a session that never opened.
  explicit State(const absl::StatusOr<OptionLevel>& options);

  absl::Status status() const;

  // `mark` is set for as long as the graph has the id, and must not be set already. `shares` says
  // that it is the caller's graph and not a copy: only then may the id have it already.
  absl::Status Add(GraphId id, std::shared_ptr<const GraphSource> source, std::atomic<bool>& mark,
                   bool shares, const Options& options);
  absl::StatusOr<std::shared_ptr<AddedGraph>> Find(GraphId id) const;
  absl::Status Remove(GraphId id);

  absl::StatusOr<std::shared_ptr<SessionResources>> resources() const;

  // `task` must not fail.
  absl::Status Enqueue(Stream::Task task);

  // These two close the session. Calls fail from the first on, and the second waits for the queue.
  void Refuse(absl::Status reason);
  void Drain();

 private:
  struct Entry {
    std::shared_ptr<AddedGraph> graph;
    std::atomic<bool>* mark = nullptr;  // It lives with the graph's source.
  };

  const OptionLevel options_;
  mutable std::mutex mutex_;
  absl::Status status_;
  absl::flat_hash_map<GraphId, Entry> graphs_;
  std::shared_ptr<SessionResources> resources_;
  std::shared_ptr<Stream> queue_;
};

struct Engine::State {
  std::mutex mutex;
  std::optional<OptionLevel> options;  // While it is initialised.
  std::vector<std::weak_ptr<Session::State>> sessions;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_SESSION_SESSION_STATE_H_
