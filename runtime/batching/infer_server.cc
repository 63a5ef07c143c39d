#include "runtime/batching/infer_server.h"

#include <algorithm>
#include <list>
#include <mutex>
#include <utility>

#include "runtime/base/status.h"
#include "runtime/batching/priority_pool.h"
#include "runtime/batching/shared_executor.h"
#include "runtime/threads/cores.h"

namespace sluice::batching {

struct InferServer::Shared {
  struct Linked {
    std::shared_ptr<SharedExecutor> executor;
    int sessions = 0;
  };

  explicit Shared(InferServerOptions given)
      : options(std::move(given)), pool(0, options.on_thread_start) {}

  // An engine has four stages, and some wait for the user's functions.
  void FitPool() {
    int engines = 0;
    for (const Linked& each : executors) engines += each.executor->executor().options().engines;
    pool.Resize(options.threads.value_or(std::min(4 * engines, 3 * AvailableCores())));
  }

  void Unlink(std::list<Linked>::iterator linked) {
    const std::lock_guard lock(mutex);
    if (--linked->sessions > 0) return;
    executors.erase(linked);
    FitPool();
  }

  const InferServerOptions options;
  PriorityPool pool;
  std::mutex mutex;
  std::list<Linked> executors;
};

InferServer::InferServer(InferServerOptions options)
    : shared_(std::make_shared<Shared>(std::move(options))) {}

absl::StatusOr<std::unique_ptr<Session>> InferServer::Create(SessionDesc desc,
                                                             std::shared_ptr<Observer> observer) {
  if (shared_->options.threads && *shared_->options.threads < 0) {
    return InvalidArgument("threads: it is negative");
  }
  SLUICE_ASSIGN_OR_RETURN(auto wanted,
                          SharedExecutor::Create(desc, shared_->pool, *shared_->options.clock));
  const std::lock_guard lock(shared_->mutex);
  std::list<Shared::Linked>& executors = shared_->executors;
  auto linked = std::ranges::find_if(
      executors, [&](const Shared::Linked& each) { return each.executor->IsLike(*wanted); });
  if (linked == executors.end()) linked = executors.insert(linked, {std::move(wanted)});
  ++linked->sessions;
  shared_->FitPool();
  std::shared_ptr<SharedExecutor> link(
      linked->executor.get(),
      [shared = shared_, linked](SharedExecutor*) { shared->Unlink(linked); });
  return std::make_unique<Session>(std::move(desc), std::move(link), std::move(observer));
}

absl::StatusOr<std::unique_ptr<Session>> InferServer::CreateSession(
    SessionDesc desc, std::shared_ptr<Observer> observer) {
  if (!observer) return InvalidArgument("observer: expected one, found null");
  return Create(std::move(desc), std::move(observer));
}

absl::StatusOr<std::unique_ptr<Session>> InferServer::CreateSyncSession(SessionDesc desc) {
  return Create(std::move(desc), nullptr);
}

int InferServer::executors() const {
  const std::lock_guard lock(shared_->mutex);
  return static_cast<int>(shared_->executors.size());
}

int InferServer::threads() const { return shared_->pool.threads(); }

}  // namespace sluice::batching
