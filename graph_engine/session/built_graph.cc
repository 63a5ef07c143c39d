#include "graph_engine/session/built_graph.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "glog/logging.h"
#include "graph_engine/ops/shapes.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

// A small graph's run allocates nothing.
using TensorList = absl::InlinedVector<Tensor, 8>;

// Adds the hidden outputs to those that the caller chose, and returns how many are reports.
size_t SelectOutputs(const GraphSource& source, ModelOptions& options) {
  if (source.assignments.empty() && source.reports.empty()) return 0;
  if (options.outputs.empty()) options.outputs = source.outputs;
  if (const auto for_all = options.output_types.extract("")) {
    for (const std::string& name : options.outputs)
      options.output_types.emplace(name, for_all.mapped());
  }
  for (const HiddenOutput& output : source.assignments) options.outputs.push_back(output.tensor);
  // Nothing takes the reports outside training, but a model needs some output.
  if (!options.training && !options.outputs.empty()) return 0;
  for (const HiddenOutput& output : source.reports) options.outputs.push_back(output.tensor);
  return source.reports.size();
}

std::vector<PortDesc> DescribePorts(std::span<const Port> ports) {
  std::vector<PortDesc> described;
  for (const auto& [name, type] : ports) {
    std::optional<Shape>& shape = described.emplace_back(name, type.dtype).shape;
    if (!type.has_rank()) continue;
    shape = Shape();
    for (const Dim& dim : *type.dims) shape->push_back(dim.is_constant() ? dim.value() : -1);
  }
  return described;
}

void MoveOut(std::span<Tensor> results, std::vector<Tensor>* outputs) {
  if (!outputs) return;
  outputs->assign(std::move_iterator(results.begin()), std::move_iterator(results.end()));
}

}  // namespace

BuiltGraph::BuiltGraph(GraphId id, const GraphSource& source, Model model, size_t report_count,
                       SessionResources& resources)
    : id_(id),
      source_(source),
      resources_(resources),
      runners_(std::move(model), resources.threads()),
      report_count_(report_count),
      input_count_(runners_.model().inputs().size() - source.variables.size()),
      output_count_(runners_.model().outputs().size() - source.assignments.size() - report_count) {}

absl::StatusOr<std::unique_ptr<BuiltGraph>> BuiltGraph::Build(
    GraphId id, const GraphSource& source, ModelOptions options, SessionResources& resources,
    std::optional<std::span<const Tensor>> inputs) {
  if (source.path.empty() && source.bytes.empty()) return InvalidArgument("it has no nodes");
  const size_t report_count = SelectOutputs(source, options);
  SLUICE_ASSIGN_OR_RETURN(Model model, source.path.empty()
                                           ? Model::Parse(source.bytes, source.name, options)
                                           : Model::Load(source.path, options));
  std::unique_ptr<BuiltGraph> graph(
      new BuiltGraph(id, source, std::move(model), report_count, resources));
  SLUICE_RETURN_IF_ERROR(graph->Connect(inputs));
  return graph;
}

absl::Status BuiltGraph::Connect(std::optional<std::span<const Tensor>> inputs) {
  std::vector<NamedTensor> variables;
  for (size_t i = 0; i < source_.variables.size(); ++i) {
    const TensorType& type = model().inputs()[input_count_ + i].type;
    variables.push_back({source_.variables[i], Tensor(type.dtype, *type.StaticShape(), nullptr)});
  }
  for (size_t i = 0; i < source_.assignments.size(); ++i) {
    const std::string& name = source_.assignments[i].name;
    assigned_inputs_.push_back(
        input_count_ + (std::ranges::find(source_.variables, name) - source_.variables.begin()));
    const TensorType& expected = model().inputs()[assigned_inputs_.back()].type;
    const TensorType& found = model().outputs()[output_count_ + i].type;
    if (found.dtype != expected.dtype ||
        (found.has_rank() && !CheckDims("", found, *expected.dims).ok())) {
      return InvalidArgument("the assignment to variable '", name, "': expected ",
                             expected.ToString(), ", found ", found.ToString());
    }
  }
  if (inputs) {
    SLUICE_RETURN_IF_ERROR(CheckInputCount(inputs->size()));
    std::vector<Tensor> all(inputs->begin(), inputs->end());
    for (const NamedTensor& variable : variables) all.push_back(variable.tensor);
    SLUICE_RETURN_IF_ERROR(runners_.Take()->Prepare(all));
  }
  SLUICE_ASSIGN_OR_RETURN(read_, resources_.variables().Declare(variables));
  for (const size_t input : assigned_inputs_) assigned_.push_back(read_[input - input_count_]);
  return absl::OkStatus();
}

GraphDesc BuiltGraph::Describe() const {
  return {DescribePorts(model().inputs().first(input_count_)),
          DescribePorts(model().outputs().first(output_count_))};
}

absl::Status BuiltGraph::CheckInputCount(size_t count) const {
  if (count == input_count_) return absl::OkStatus();
  return InvalidArgument("expected ", input_count_, " inputs, found ", count);
}

absl::Status BuiltGraph::CheckBuffers(std::span<const Tensor> buffers) const {
  if (buffers.size() != output_count_) {
    return InvalidArgument("expected ", output_count_, " outputs to fill, found ", buffers.size());
  }
  for (size_t i = 0; i < buffers.size(); ++i) {
    const Tensor& buffer = buffers[i];
    const std::string& name = model().outputs()[i].name;
    SLUICE_ASSIGN_OR_RETURN(const int64_t bytes, Annotate(ByteSize(buffer.dtype(), buffer.shape()),
                                                          "output '", name, "'"));
    if (!buffer.has_data()) {
      return InvalidArgument("output '", name, "' has no memory for its ", bytes, " bytes");
    }
  }
  return absl::OkStatus();
}

absl::Status BuiltGraph::Run(std::span<const Tensor> inputs, std::span<const Tensor> buffers,
                             std::vector<Tensor>* outputs) {
  if (read_.empty() && report_count_ == 0) {
    const RunnerPool::Lease runner = runners_.Take();
    SLUICE_ASSIGN_OR_RETURN(const std::span<Tensor> results, runner->RunOwned(inputs, buffers));
    MoveOut(results, outputs);
    // The runner must not keep the caller's buffers alive.
    if (!outputs) std::ranges::fill(results, Tensor());
    return absl::OkStatus();
  }
  SLUICE_RETURN_IF_ERROR(CheckInputCount(inputs.size()));
  SLUICE_ASSIGN_OR_RETURN(const Reports reports, RunAndAssign(inputs, buffers, outputs));
  if (!reports.empty() && model().options().training) Report(reports);
  return absl::OkStatus();
}

absl::StatusOr<BuiltGraph::Reports> BuiltGraph::RunAndAssign(std::span<const Tensor> inputs,
                                                             std::span<const Tensor> buffers,
                                                             std::vector<Tensor>* outputs) {
  TensorList all_inputs(inputs.begin(), inputs.end());
  all_inputs.resize(model().inputs().size());
  TensorList all_buffers(buffers.begin(), buffers.end());
  if (!buffers.empty()) all_buffers.resize(model().outputs().size());

  Variables& variables = resources_.variables();
  std::unique_lock<std::mutex> turn;
  if (!assigned_.empty()) turn = variables.TakeTurnToWrite();
  variables.Read(read_, std::span(all_inputs).subspan(input_count_));
  const RunnerPool::Lease runner = runners_.Take();
  SLUICE_ASSIGN_OR_RETURN(const std::span<Tensor> results,
                          runner->RunOwned(all_inputs, all_buffers));

  const std::span<Tensor> values = results.subspan(output_count_, assigned_.size());
  for (size_t i = 0; i < values.size(); ++i) {
    const Tensor& old = all_inputs[assigned_inputs_[i]];
    if (SameType(values[i], old)) continue;
    return InvalidArgument("the assignment to variable '", source_.assignments[i].name,
                           "': expected ", old.TypeString(), ", found ", values[i].TypeString());
  }
  if (turn) {
    variables.Exchange(assigned_, values);
    turn.unlock();
  }

  Reports reports;
  for (size_t i = 0; i < report_count_; ++i) {
    reports.emplace(source_.reports[i].name, std::move(results.last(report_count_)[i]));
  }
  MoveOut(results.first(output_count_), outputs);
  std::ranges::fill(results, Tensor());
  return reports;
}

void BuiltGraph::Report(const Reports& reports) const {
  const SessionResources::SharedCallback callback = resources_.FindCallback(source_.callback);
  const absl::Status status = callback ? (*callback)(id_, reports) : absl::OkStatus();
  const std::string& job = model().options().job_id;
  LOG_IF(WARNING, !status.ok()) << (job.empty() ? "" : "job " + job + ": ") << "graph " << id_
                                << ": the " << source_.callback << " callback failed: " << status;
}

}  // namespace sluice
