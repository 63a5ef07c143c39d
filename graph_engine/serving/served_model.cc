#include "graph_engine/serving/served_model.h"

#include <sched.h>

#include <algorithm>
#include <future>
#include <utility>

#include "graph_engine/serving/onnx_predictor.h"
#include "graph_engine/serving/translate.h"
#include "runtime/base/status.h"
#include "runtime/batching/rows.h"

namespace sluice::serving {
namespace {

using batching::Duration;

// Of a request that gives none, in a model whose config gives none: there is room on either side.
constexpr uint64_t kDefaultLevel = 5;
constexpr uint64_t kLowestLevel = 1'000'000;
constexpr int64_t kMaxQueueSize = 4096;
constexpr int64_t kMaxQueueBytes = 256 << 20;
constexpr uint32_t kMaxWarmupRuns = 1000;

Duration Microseconds(uint64_t count) {
  constexpr uint64_t kMost = batching::kForever / std::chrono::microseconds(1);
  return count >= kMost ? batching::kForever : std::chrono::microseconds(count);
}

// A thread that is woken for a batch then lets the one that woke it go on reading requests, which
// on a crowded core saves two switches for each.
void YieldToOthersOnWaking() {
  const sched_param none = {};
  sched_setscheduler(0, SCHED_BATCH, &none);
}

batching::ExecutorOptions ExecutorOptionsOf(const Contract& contract, const Resources& resources) {
  const wire::DynamicBatching& dynamic = contract.config.dynamic_batching();
  const wire::SequenceBatching& sequence = contract.config.sequence_batching();
  const int threads = resources.compute->threads();
  int64_t engines = 0;
  for (const wire::Instances& group : contract.config.instance_group()) {
    engines += group.count() > 0 ? group.count() : threads;
  }
  const uint32_t queue_size = dynamic.default_queue_policy().max_queue_size();
  batching::ExecutorOptions options = {
      .engines = engines > 0 && engines < threads ? static_cast<int>(engines) : threads,
      .max_batch_size = contract.merged_rows,
      .batch_timeout = Microseconds(std::max({dynamic.max_queue_delay_microseconds(),
                                              sequence.direct().max_queue_delay_microseconds(),
                                              sequence.oldest().max_queue_delay_microseconds()})),
      .max_queue_size = queue_size > 0 ? queue_size : kMaxQueueSize,
      .max_queue_bytes = kMaxQueueBytes,
      .max_wait = resources.max_wait};
  for (const auto& sizes :
       {dynamic.preferred_batch_size(), sequence.oldest().preferred_batch_size()}) {
    if (!sizes.empty()) options.enough_rows = std::ranges::min(sizes);
  }
  return options;
}

absl::StatusOr<InferRequest> WarmupRequest(const wire::Warmup& warmup, const Contract& contract,
                                           const ModelFolder& folder) {
  InferRequest request;
  std::optional<int64_t> rows;
  if (contract.is_batched())
    rows = std::clamp<int64_t>(warmup.batch_size(), 1, contract.merged_rows);
  for (const auto& [name, data] : warmup.inputs()) {
    // Controls are listed too, but are made here.
    if (std::ranges::count(contract.inputs, name, &WirePort::name) == 0) continue;
    SLUICE_ASSIGN_OR_RETURN(
        Tensor tensor,
        TensorFromConfig(data.data_type(), data.dims(), rows, folder,
                         data.has_input_data_file() ? "warmup/" + data.input_data_file() : ""));
    request.inputs.push_back({name, std::move(tensor)});
  }
  return request;
}

}  // namespace

Resources::Resources(int threads, batching::Clock& clock)
    : clock(clock),
      compute(std::make_shared<ThreadPool>(threads)),
      batches(threads, YieldToOthersOnWaking) {}

absl::StatusOr<std::unique_ptr<ServedModel>> ServedModel::Create(wire::Config config,
                                                                 int64_t version, Model model,
                                                                 const ModelFolder& folder,
                                                                 Resources& resources,
                                                                 const ServedModel* earlier) {
  const auto predictor = std::make_shared<OnnxPredictor>(std::move(model), resources.compute);
  SLUICE_ASSIGN_OR_RETURN(Contract made,
                          Contract::Make(std::move(config), predictor->signature(), folder));
  std::unique_ptr<ServedModel> served(new ServedModel(std::move(made), resources));
  const Contract& contract = served->contract_;
  served->source_ = Capture::SourceOf(served->name(), version, predictor->model());

  batching::ExecutorOptions options = ExecutorOptionsOf(contract, resources);
  options.on_run = [self = served.get()](const batching::RunRecord& run) {
    if (self->statistics_) self->statistics_->AddRun(run);
  };
  served->executor_ = std::make_unique<batching::Executor>(
      predictor, contract.signature, std::move(options), resources.batches, resources.clock);
  SLUICE_RETURN_IF_ERROR(served->Warm(folder));

  served->statistics_ = earlier && earlier->version() == version
                            ? earlier->statistics_
                            : std::make_shared<ModelStatistics>();
  if (!contract.config.has_sequence_batching()) return served;
  if (earlier && earlier->sequencer_ && earlier->sequencer_->carries() == contract.carries) {
    served->sequencer_ = earlier->sequencer_;
    return served;
  }
  batching::Sequencer::Limits limits;
  if (const uint64_t idle = contract.config.sequence_batching().max_sequence_idle_microseconds()) {
    limits.max_idle = Microseconds(idle);
  }
  served->sequencer_ =
      std::make_shared<batching::Sequencer>(contract.carries, limits, resources.clock);
  return served;
}

absl::Status ServedModel::RunNow(InferRequest request) {
  request.sequence_id = "1";
  SLUICE_ASSIGN_OR_RETURN(ModelInputs inputs, TakeInputs(contract_, request));
  for (const batching::Carry& carry : contract_.carries)
    inputs.tensors[carry.input] = carry.initial;
  const batching::Executor::Rush rush(*executor_);
  std::promise<absl::Status> promise;
  std::future<absl::Status> result = promise.get_future();
  executor_->Submit(
      {.inputs = std::move(inputs.tensors),
       .done = [promise = std::move(promise)](const batching::Outcome& outcome) mutable {
         promise.set_value(outcome.status);
       }});
  return result.get();
}

absl::Status ServedModel::Warm(const ModelFolder& folder) {
  for (const wire::Warmup& warmup : contract_.config.model_warmup()) {
    const absl::StatusOr<InferRequest> request = WarmupRequest(warmup, contract_, folder);
    absl::Status status = request.status();
    for (uint32_t i = 0; status.ok() && i < std::clamp(warmup.count(), 1U, kMaxWarmupRuns); ++i) {
      status = RunNow(*request);
    }
    SLUICE_RETURN_IF_ERROR(Annotate(status, "model_warmup ", Quote(warmup.name())));
  }
  if (!contract_.config.model_warmup().empty()) return absl::OkStatus();

  // Made-up inputs may not suit the model, so their failure proves nothing. The first run touches
  // the memory, and the second is what the first requests' deadlines are held against.
  InferRequest zeros;
  for (const WirePort& port : contract_.inputs) {
    const absl::StatusOr<Tensor> tensor = batching::Zeros({port.name, port.dtype, port.shape});
    if (tensor.ok()) zeros.inputs.push_back({port.name, *tensor});
  }
  if (RunNow(zeros).ok()) RunNow(zeros).IgnoreError();
  return absl::OkStatus();
}

batching::Job ServedModel::JobFor(const InferRequest& request, batching::Time now) const {
  const wire::DynamicBatching& dynamic = contract_.config.dynamic_batching();
  uint64_t level = request.priority;
  if (level == 0 || (dynamic.priority_levels() > 0 && level > dynamic.priority_levels())) {
    level = dynamic.default_priority_level() > 0 ? dynamic.default_priority_level() : kDefaultLevel;
  }
  batching::Job job = {.priority = -static_cast<int64_t>(std::min(level, kLowestLevel)),
                       .finish_by = request.deadline,
                       .cancel = request.cancel};
  if (request.timeout_us > 0) {
    job.finish_by = std::min(job.finish_by, batching::After(now, Microseconds(request.timeout_us)));
  }
  const auto own = dynamic.priority_queue_policy().find(level);
  const wire::QueuePolicy& policy =
      own != dynamic.priority_queue_policy().end() ? own->second : dynamic.default_queue_policy();
  if (policy.default_timeout_microseconds() > 0 &&
      policy.timeout_action() == wire::QueuePolicy::REJECT) {
    job.start_by = batching::After(now, Microseconds(policy.default_timeout_microseconds()));
  }
  return job;
}

void ServedModel::Infer(const ModelHandle& model, InferRequest request, Done done) {
  ServedModel& self = *model;
  const batching::Time start = self.resources_.clock.Now();
  absl::StatusOr<ModelInputs> inputs = TakeInputs(self.contract_, request);
  if (!inputs.ok()) {
    self.statistics_->AddRequest(inputs.status(), nullptr, 0, {});
    return std::move(done)(inputs.status());
  }
  batching::SequenceStep step = {request.sequence_id, request.sequence_start, request.sequence_end};
  batching::Job job = self.JobFor(request, start);
  job.inputs = std::move(inputs->tensors);
  job.done = [model, start, rows = inputs->rows, request = std::move(request),
              done = std::move(done)](batching::Outcome outcome) mutable {
    absl::StatusOr<std::vector<NamedTensor>> outputs =
        outcome.status.ok() ? ChooseOutputs(model->contract_, request, outcome.outputs)
                            : outcome.status;
    model->statistics_->AddRequest(outputs.status(), &outcome, rows,
                                   model->resources_.clock.Now() - start);
    if (!outputs.ok()) return std::move(done)(outputs.status());
    if (Capture* capture = model->resources_.capture.get()) {
      capture->Offer(model->source_, request.id, outcome.inputs, outcome.outputs);
    }
    std::move(done)(
        InferResponse{model->name(), model->version(), std::move(request.id), *std::move(outputs)});
  };
  if (!self.sequencer_) return self.executor_->Submit(std::move(job));
  self.sequencer_->Add(std::move(step), std::move(job),
                       [&self](batching::Job ready) { self.executor_->Submit(std::move(ready)); });
}

}  // namespace sluice::serving
