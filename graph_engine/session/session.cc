#include "graph_engine/session/session.h"

#include <utility>

#include "graph_engine/session/graph_source.h"
#include "graph_engine/session/session_state.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

using Found = absl::StatusOr<std::shared_ptr<AddedGraph>>;

absl::Status InGraph(GraphId id, const absl::Status& status) {
  return Annotate(status, "graph ", id);
}

absl::StatusOr<BuiltGraph*> Build(const Found& graph,
                                  std::optional<std::span<const Tensor>> inputs = {}) {
  if (!graph.ok()) return graph.status();
  return (*graph)->Build(inputs);
}

absl::Status Run(const Found& graph, std::span<const Tensor> inputs, std::vector<Tensor>& outputs) {
  SLUICE_ASSIGN_OR_RETURN(BuiltGraph * built, Build(graph));
  return built->Run(inputs, {}, &outputs);
}

absl::Status RunOnStream(GraphId id, const Found& graph, Stream* stream, std::vector<Tensor> inputs,
                         std::vector<Tensor> outputs) {
  SLUICE_ASSIGN_OR_RETURN(BuiltGraph * built, Build(graph));
  if (!stream) return InvalidArgument("expected a stream, found null");
  if (&stream->device() != &CpuDevice()) {
    return Unimplemented("expected a stream of the CPU, found one of ", stream->device().name());
  }
  SLUICE_RETURN_IF_ERROR(built->CheckInputCount(inputs.size()));
  SLUICE_RETURN_IF_ERROR(built->CheckBuffers(outputs));
  stream->Enqueue([id, owner = *graph, built, in = std::move(inputs), out = std::move(outputs)] {
    return InGraph(id, built->Run(in, out, nullptr));
  });
  return absl::OkStatus();
}

}  // namespace

Session::Session(Engine& engine, const Options& options) {
  Engine::State& owner = *engine.state_;
  const std::lock_guard lock(owner.mutex);
  if (!owner.options) {
    state_ = std::make_shared<State>(
        absl::FailedPreconditionError("the engine was not initialised when the session was made"));
    return;
  }
  state_ = std::make_shared<State>(owner.options->Override(options));
  std::erase_if(owner.sessions, [](const auto& session) { return session.expired(); });
  owner.sessions.push_back(state_);
}

Session::~Session() {
  state_->Refuse(absl::FailedPreconditionError("the session is closed"));
  state_->Drain();
}

absl::Status Session::status() const { return state_->status(); }

absl::Status Session::AddGraph(GraphId id, const GraphDef& graph, const Options& options) {
  const auto& handle = graph.handle_;
  return InGraph(id, state_->Add(id, {handle, &handle->source}, handle->added, true, options));
}

// Nothing changes a graph's source, so the copy can share it.
absl::Status Session::AddGraphWithCopy(GraphId id, const GraphDef& graph, const Options& options) {
  const auto& handle = graph.handle_;
  return InGraph(id, state_->Add(id, {handle, &handle->source}, handle->added, false, options));
}

absl::Status Session::BuildGraph(GraphId id, absl::Span<const TensorDesc> inputs) {
  std::vector<Tensor> tensors;
  for (const TensorDesc& input : inputs) tensors.emplace_back(input.dtype, input.shape, nullptr);
  return BuildGraph(id, tensors);
}

absl::Status Session::BuildGraph(GraphId id, absl::Span<const Tensor> inputs) {
  return InGraph(id, Build(state_->Find(id), inputs).status());
}

absl::StatusOr<GraphDesc> Session::DescribeGraph(GraphId id) {
  const Found graph = state_->Find(id);
  SLUICE_ASSIGN_OR_RETURN(const BuiltGraph* built, Annotate(Build(graph), "graph ", id));
  return built->Describe();
}

absl::Status Session::RunGraph(GraphId id, absl::Span<const Tensor> inputs,
                               std::vector<Tensor>& outputs) {
  return InGraph(id, Run(state_->Find(id), inputs, outputs));
}

absl::Status Session::RunGraphAsync(GraphId id, absl::Span<const Tensor> inputs, RunCallback done) {
  // The callback may destroy the session before this call has returned.
  const std::shared_ptr<State> state = state_;
  return state->Enqueue([id, graph = state->Find(id), done = std::move(done),
                         in = std::vector(inputs.begin(), inputs.end())] {
    std::vector<Tensor> outputs;
    absl::Status status = InGraph(id, Run(graph, in, outputs));
    if (done) done(std::move(status), std::move(outputs));
    return absl::OkStatus();
  });
}

absl::Status Session::RunGraphWithStreamAsync(GraphId id, Stream* stream,
                                              absl::Span<const Tensor> inputs,
                                              absl::Span<const Tensor> outputs) {
  return InGraph(id, RunOnStream(id, state_->Find(id), stream, {inputs.begin(), inputs.end()},
                                 {outputs.begin(), outputs.end()}));
}

absl::StatusOr<std::vector<NamedTensor>> Session::GetVariables(
    absl::Span<const std::string> names) const {
  SLUICE_ASSIGN_OR_RETURN(const auto resources, state_->resources());
  return resources->variables().Copy(names);
}

absl::Status Session::RegisterCallBackFunc(const std::string& key, Callback callback) {
  SLUICE_ASSIGN_OR_RETURN(const auto resources, state_->resources());
  resources->SetCallback(key, callback ? std::make_shared<Callback>(std::move(callback)) : nullptr);
  return absl::OkStatus();
}

bool Session::IsGraphNeedRebuild(GraphId id) const {
  const Found graph = state_->Find(id);
  return graph.ok() ? !(*graph)->is_built() : !absl::IsFailedPrecondition(graph.status());
}

absl::Status Session::RemoveGraph(GraphId id) { return InGraph(id, state_->Remove(id)); }

}  // namespace sluice
