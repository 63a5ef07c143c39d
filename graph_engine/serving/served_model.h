// One version of a model, ready for requests.
#ifndef SLUICE_GRAPH_ENGINE_SERVING_SERVED_MODEL_H_
#define SLUICE_GRAPH_ENGINE_SERVING_SERVED_MODEL_H_

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/functional/any_invocable.h"
#include "absl/status/statusor.h"
#include "graph_engine/model.h"
#include "graph_engine/serving/capture.h"
#include "graph_engine/serving/contract.h"
#include "graph_engine/serving/infer.h"
#include "graph_engine/serving/model_statistics.h"
#include "runtime/batching/executor.h"
#include "runtime/batching/sequencer.h"
#include "runtime/threads/thread_pool.h"

namespace sluice::serving {

// What all the models of a server share. It outlives them.
struct Resources {
  Resources(int threads, batching::Clock& clock);

  batching::Clock& clock;
  // Each thread of the second runs one batch. The first helps them with the cores that are left.
  const std::shared_ptr<ThreadPool> compute;
  batching::PriorityPool batches;
  batching::Duration max_wait = std::chrono::seconds(10);
  std::unique_ptr<Capture> capture;
};

class ServedModel;
// It keeps its model loaded.
using ModelHandle = std::shared_ptr<ServedModel>;

// Thread-safe.
class ServedModel {
 public:
  using Done = absl::AnyInvocable<void(absl::StatusOr<InferResponse>) &&>;

  // It is warmed before it is returned. It takes over from `earlier`, if that is not null: the
  // sequences under way if their state is the same, and the statistics if the version is.
  static absl::StatusOr<std::unique_ptr<ServedModel>> Create(wire::Config config, int64_t version,
                                                             Model model, const ModelFolder& folder,
                                                             Resources& resources,
                                                             const ServedModel* earlier);

  // Calls `done` exactly once, perhaps at once.
  static void Infer(const ModelHandle& model, InferRequest request, Done done);

  const std::string& name() const { return contract_.config.name(); }
  int64_t version() const { return source_->version; }
  const Contract& contract() const { return contract_; }
  ModelStatistics& statistics() const { return *statistics_; }
  int64_t queue_size() const { return executor_->queue_size(); }

 private:
  ServedModel(Contract contract, Resources& resources)
      : contract_(std::move(contract)), resources_(resources) {}

  absl::Status Warm(const ModelFolder& folder);
  absl::Status RunNow(InferRequest request);
  batching::Job JobFor(const InferRequest& request, batching::Time now) const;

  const Contract contract_;
  Resources& resources_;
  std::shared_ptr<const Capture::Source> source_;
  std::shared_ptr<ModelStatistics> statistics_;  // Null while it is being warmed.
  std::shared_ptr<batching::Sequencer> sequencer_;
  std::unique_ptr<batching::Executor> executor_;
};

}  // namespace sluice::serving

#endif  // SLUICE_GRAPH_ENGINE_SERVING_SERVED_MODEL_H_
