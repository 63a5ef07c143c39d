// What the protocol can ask of a server, apart from inference, and whatever carries it.
#ifndef SLUICE_GRAPH_ENGINE_SERVING_SERVICE_H_
#define SLUICE_GRAPH_ENGINE_SERVING_SERVICE_H_

#include <stop_token>
#include <string>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "graph_engine/serving/inference.pb.h"
#include "graph_engine/serving/repository.h"
#include "runtime/batching/priority_pool.h"

namespace sluice::serving {

// Thread-safe.
class Service {
 public:
  // `allow_control` lets clients load and unload.
  Service(Repository& repository, bool allow_control, int workers)
      : repository_(repository), allow_control_(allow_control), workers_(workers) {}

  const Repository& repository() const { return repository_; }

  // From then on the server is not ready.
  void Drain() { draining_.request_stop(); }
  std::stop_token draining() const { return draining_.get_token(); }
  bool is_ready() const { return !draining_.stop_requested(); }

  static wire::ServerMetadata ServerMetadata();
  absl::StatusOr<wire::ModelMetadata> ModelMetadata(const wire::ModelName& model) const;
  absl::StatusOr<wire::Config> Config(const wire::ModelName& model) const;
  // No name means all models, and no version all versions.
  absl::StatusOr<wire::Statistics> Statistics(const wire::ModelName& model) const;
  wire::Index Index(bool only_ready) const;

  enum class Change { kLoad, kUnload };
  void Control(Change change, wire::ControlRequest request,
               absl::AnyInvocable<void(absl::Status) &&> done);

  // For work that would hold up a thread that many clients share.
  void Offload(batching::PriorityPool::Task task) { workers_.Push(0, std::move(task)); }

 private:
  Repository& repository_;
  const bool allow_control_;
  std::stop_source draining_;
  batching::PriorityPool control_{1};
  batching::PriorityPool workers_;
};

}  // namespace sluice::serving

#endif  // SLUICE_GRAPH_ENGINE_SERVING_SERVICE_H_
