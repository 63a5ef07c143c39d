#include "graph_engine/serving/service.h"

#include <utility>

#include "absl/strings/strip.h"
#include "graph_engine/serving/wire_tensor.h"
#include "runtime/base/status.h"
#include "runtime/base/version.h"

namespace sluice::serving {
namespace {

void Describe(const WirePort& port, wire::ModelMetadata::Port& out) {
  out.set_name(port.name);
  out.set_datatype(WireTypeName(port.dtype));
  for (const int64_t size : port.shape.value_or(Shape{-1})) out.add_shape(size);
}

void Set(const Counts::Sum& sum, wire::Statistics::Sum* out) {
  out->set_count(sum.count);
  out->set_ns(sum.time.count());
}

template <typename Message>
void Set(const Counts::Stages& stages, Message* out) {
  Set(stages.merging, out->mutable_compute_input());
  Set(stages.predicting, out->mutable_compute_infer());
  Set(stages.splitting, out->mutable_compute_output());
}

void Describe(const ServedModel& model, wire::Statistics::Model& out) {
  const Counts counts = model.statistics().Read();
  out.set_name(model.name());
  out.set_version(absl::StrCat(model.version()));
  out.set_last_inference(counts.last_request_ms);
  out.set_inference_count(counts.rows);
  out.set_execution_count(counts.runs);
  wire::Statistics::Requests* requests = out.mutable_inference_stats();
  Set(counts.success, requests->mutable_success());
  Set(counts.fail, requests->mutable_fail());
  Set(counts.queue, requests->mutable_queue());
  Set(counts.requests, requests);
  // Clients expect these.
  requests->mutable_cache_hit();
  requests->mutable_cache_miss();
  for (const auto& [rows, stages] : counts.batches) {
    wire::Statistics::Batches* batches = out.add_batch_stats();
    batches->set_batch_size(rows);
    Set(stages, batches);
  }
}

absl::StatusOr<Upload> UploadOf(wire::ControlRequest& request) {
  Upload upload;
  for (auto& [key, value] : *request.mutable_parameters()) {
    if (std::string_view file = key;
        absl::ConsumePrefix(&file, "file:") && value.has_bytes_param()) {
      upload.files[std::string(file)] = std::move(*value.mutable_bytes_param());
    } else if (key == "config" && value.has_string_param()) {
      upload.config = value.string_param();
    } else {
      return InvalidArgument("expected the parameter config as text, or file:PATH as bytes, found ",
                             Quote(key));
    }
  }
  return upload;
}

}  // namespace

wire::ServerMetadata Service::ServerMetadata() {
  wire::ServerMetadata metadata;
  metadata.set_name("sluice");
  metadata.set_version(kVersion);
  for (const char* name : {"binary_tensor_data", "classification", "model_configuration",
                           "model_repository", "schedule_policy", "sequence", "statistics"}) {
    metadata.add_extensions(name);
  }
  return metadata;
}

absl::StatusOr<wire::ModelMetadata> Service::ModelMetadata(const wire::ModelName& model) const {
  SLUICE_ASSIGN_OR_RETURN(const ModelHandle found, repository_.Find(model.name(), model.version()));
  wire::ModelMetadata metadata;
  metadata.set_name(found->name());
  metadata.set_platform(found->contract().config.platform());
  for (const ModelHandle& each : repository_.Loaded(model.name())) {
    if (model.version().empty() || each == found)
      metadata.add_versions(absl::StrCat(each->version()));
  }
  for (const WirePort& port : found->contract().inputs) Describe(port, *metadata.add_inputs());
  for (const WirePort& port : found->contract().outputs) Describe(port, *metadata.add_outputs());
  return metadata;
}

absl::StatusOr<wire::Config> Service::Config(const wire::ModelName& model) const {
  SLUICE_ASSIGN_OR_RETURN(const ModelHandle found, repository_.Find(model.name(), model.version()));
  return found->contract().config;
}

absl::StatusOr<wire::Statistics> Service::Statistics(const wire::ModelName& model) const {
  std::vector<ModelHandle> models = repository_.Loaded(model.name());
  if (!model.name().empty()) {
    SLUICE_ASSIGN_OR_RETURN(const ModelHandle found,
                            repository_.Find(model.name(), model.version()));
    if (!model.version().empty()) models = {found};
  }
  wire::Statistics statistics;
  for (const ModelHandle& each : models) Describe(*each, *statistics.add_model_stats());
  return statistics;
}

wire::Index Service::Index(bool only_ready) const {
  wire::Index index = repository_.Index();
  google::protobuf::erase_if(*index.mutable_models(), [&](const wire::Index::Model& model) {
    return only_ready && model.state() != "READY";
  });
  return index;
}

void Service::Control(Change change, wire::ControlRequest request,
                      absl::AnyInvocable<void(absl::Status) &&> done) {
  if (const absl::Status status = CheckModelName(request.model_name()); !status.ok()) {
    return std::move(done)(status);
  }
  if (!allow_control_) {
    return std::move(done)(absl::PermissionDeniedError(
        "clients cannot load or unload models unless the server has --model_control=explicit"));
  }
  control_.Push(0, [this, change, request = std::move(request), done = std::move(done)]() mutable {
    if (change == Change::kUnload) return std::move(done)(repository_.Unload(request.model_name()));
    absl::StatusOr<Upload> upload = UploadOf(request);
    std::move(done)(upload.ok() ? repository_.Load(request.model_name(), *std::move(upload))
                                : upload.status());
  });
}

}  // namespace sluice::serving
