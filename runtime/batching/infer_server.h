// Batching inference inside a program, after Cambricon's CNIS. docs/batching.md describes it.
//
//   ModelCache models;
//   SLUICE_ASSIGN_OR_RETURN(auto model, models.Load("resnet50.onnx"));
//   InferServer server;
//   SLUICE_ASSIGN_OR_RETURN(auto session, server.CreateSyncSession({.model = model}));
//   SLUICE_ASSIGN_OR_RETURN(Package response, session->RequestSync({{{.tensors = {image}}}}));
#ifndef SLUICE_RUNTIME_BATCHING_INFER_SERVER_H_
#define SLUICE_RUNTIME_BATCHING_INFER_SERVER_H_

#include <functional>
#include <memory>
#include <optional>

#include "absl/status/statusor.h"
#include "runtime/batching/clock.h"
#include "runtime/batching/session.h"  // IWYU pragma: export

namespace sluice::batching {

struct InferServerOptions {
  // Of the pool that runs all stages. By default 4 for each engine, up to 3 for each core.
  std::optional<int> threads;
  std::function<void()> on_thread_start;
  Clock* clock = &Clock::Real();  // It must outlive the server and its sessions.
};

// A pool of threads, and the executors that sessions link to. An executor ends with its last
// session, and sessions may outlive the server. Thread-safe.
class InferServer {
 public:
  explicit InferServer(InferServerOptions options = {});

  absl::StatusOr<std::unique_ptr<Session>> CreateSession(SessionDesc desc,
                                                         std::shared_ptr<Observer> observer);
  absl::StatusOr<std::unique_ptr<Session>> CreateSyncSession(SessionDesc desc);

  int executors() const;
  int threads() const;

 private:
  struct Shared;

  absl::StatusOr<std::unique_ptr<Session>> Create(SessionDesc desc,
                                                  std::shared_ptr<Observer> observer);

  std::shared_ptr<Shared> shared_;
};

}  // namespace sluice::batching

#endif  // SLUICE_RUNTIME_BATCHING_INFER_SERVER_H_
