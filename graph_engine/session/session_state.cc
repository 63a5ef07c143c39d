#include "graph_engine/session/session_state.h"

#include <utility>

#include "runtime/base/status.h"

namespace sluice {
namespace {

absl::Status Unknown() { return absl::NotFoundError("the session has no such graph"); }

// These shape what all of a session's graphs share.
Options SessionOnly(const Options& options) {
  Options found = options;
  std::erase_if(found, [](const auto& option) {
    return option.first != "sluice.threads" && option.first != "ge.variableMemoryMaxSize";
  });
  return found;
}

}  // namespace

Session::State::State(const absl::StatusOr<OptionLevel>& options)
    : options_(options.value_or(OptionLevel())),
      status_(options.status()),
      resources_(std::make_shared<SessionResources>(options_.parsed)) {}

absl::Status Session::State::status() const {
  const std::lock_guard lock(mutex_);
  return status_;
}

absl::Status Session::State::Add(GraphId id, std::shared_ptr<const GraphSource> source,
                                 std::atomic<bool>& mark, bool shares, const Options& options) {
  SLUICE_ASSIGN_OR_RETURN(std::shared_ptr<SessionResources> shared, resources());
  SLUICE_RETURN_IF_ERROR(
      options_.CheckUnchanged(SessionOnly(options), "it belongs to the engine or the session"));
  // If the id is in use, it is that graph's options that these must suit.
  absl::StatusOr<OptionLevel> level = options_.Override(options);
  std::shared_ptr<AddedGraph> earlier;
  {
    const std::lock_guard lock(mutex_);
    SLUICE_RETURN_IF_ERROR(status_);
    if (const auto found = graphs_.find(id); found != graphs_.end()) {
      earlier = found->second.graph;
    } else {
      SLUICE_RETURN_IF_ERROR(level.status());
      if (shares ? mark.exchange(true) : mark.load()) {
        return absl::AlreadyExistsError(
            "AddGraph has given this graph another id; to give it several, use AddGraphWithCopy "
            "for each");
      }
      graphs_[id] = {
          std::make_shared<AddedGraph>(id, std::move(source), *std::move(level), std::move(shared)),
          shares ? &mark : nullptr};
      return absl::OkStatus();
    }
  }
  if (!shares) return absl::AlreadyExistsError("the id is in use");
  if (&earlier->source() != source.get() && earlier->source() != *source) {
    return absl::AlreadyExistsError("the id is in use by a different graph");
  }
  return earlier->AddOptions(options);
}

absl::StatusOr<std::shared_ptr<AddedGraph>> Session::State::Find(GraphId id) const {
  const std::lock_guard lock(mutex_);
  if (!status_.ok()) return status_;
  const auto found = graphs_.find(id);
  if (found == graphs_.end()) return Unknown();
  return found->second.graph;
}

absl::Status Session::State::Remove(GraphId id) {
  std::shared_ptr<AddedGraph> removed;
  const std::lock_guard lock(mutex_);
  SLUICE_RETURN_IF_ERROR(status_);
  const auto found = graphs_.find(id);
  if (found == graphs_.end()) return Unknown();
  if (found->second.mark) *found->second.mark = false;
  removed = std::move(found->second.graph);
  graphs_.erase(found);
  return absl::OkStatus();
}

absl::StatusOr<std::shared_ptr<SessionResources>> Session::State::resources() const {
  const std::lock_guard lock(mutex_);
  if (!status_.ok()) return status_;
  return resources_;
}

absl::Status Session::State::Enqueue(Stream::Task task) {
  const std::lock_guard lock(mutex_);
  SLUICE_RETURN_IF_ERROR(status_);
  if (!queue_) queue_ = CpuDevice().CreateStream();
  queue_->Enqueue(std::move(task));
  return absl::OkStatus();
}

void Session::State::Refuse(absl::Status reason) {
  const std::lock_guard lock(mutex_);
  status_ = std::move(reason);
  for (auto& [id, entry] : graphs_) {
    if (entry.mark) *std::exchange(entry.mark, nullptr) = false;
  }
}

void Session::State::Drain() {
  std::unique_lock lock(mutex_);
  const auto graphs = std::exchange(graphs_, {});
  const auto resources = std::exchange(resources_, nullptr);
  // The queue stays in place, so that whoever else is closing the session waits for it too.
  const std::shared_ptr<Stream> queue = queue_;
  lock.unlock();
  // The only error is that this is the queue's own thread.
  if (!queue || !queue->Synchronize().ok()) return;
  lock.lock();
  queue_ = nullptr;
  lock.unlock();
}

}  // namespace sluice
