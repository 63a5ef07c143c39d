#include "graph_engine/trace/source_graph.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "graph_engine/compiled/model_file.h"
#include "graph_engine/compiler.h"
#include "graph_engine/executor/executor.h"
#include "graph_engine/interface.h"
#include "graph_engine/ops/inference.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

// Copies nodes into a graph. The values that they take are constants, or have been added.
struct Copier {
  Value* Find(const Value* value) {
    if (!value) return nullptr;
    Value*& copy = copies[value];
    if (!copy) copy = graph.AddConstant(value->name(), value->constant());
    return copy;
  }

  void Add(const Node& node) {
    Node copy = {node.name, node.op, {}, node.attributes, node.origins, node.is_glue};
    for (const Value* input : node.inputs) copy.inputs.push_back(Find(input));
    for (auto& [key, attribute] : copy.attributes) {
      if (auto* inner = std::get_if<std::shared_ptr<Graph>>(&attribute)) {
        *inner = std::make_shared<Graph>(CopyGraph(**inner));
      }
    }
    std::vector<std::string> names;
    names.reserve(node.outputs.size());
    for (const Value* output : node.outputs) names.push_back(output->name());
    const Node& added = graph.AddNode(std::move(copy), names);
    for (size_t i = 0; i < names.size(); ++i) copies[node.outputs[i]] = added.outputs[i];
  }

  Graph graph;
  absl::flat_hash_map<const Value*, Value*> copies;
};

}  // namespace

Graph CopyGraph(const Graph& graph) {
  Copier copier;
  copier.graph.metadata = graph.metadata;
  copier.graph.is_subgraph = graph.is_subgraph;
  for (const Value* input : graph.inputs())
    copier.copies[input] = copier.graph.AddInput(input->name(), input->type);
  for (const Node& node : graph.nodes()) copier.Add(node);
  for (const auto& [name, value] : graph.outputs())
    copier.graph.AddOutput(name, copier.Find(value));
  return std::move(copier.graph);
}

absl::StatusOr<std::shared_ptr<const SourceGraph>> SourceGraph::Make(Graph imported,
                                                                     const ModelOptions& options) {
  std::shared_ptr<SourceGraph> source(new SourceGraph);
  source->imported_ = std::move(imported);
  source->graph_ = CopyGraph(source->imported_);
  source->options_ = options;
  source->options_.output_types.clear();
  source->options_.dump_directory.clear();
  SLUICE_RETURN_IF_ERROR(ApplyInterface(source->options_, source->graph_));
  SLUICE_RETURN_IF_ERROR(InferTypes(source->graph_));
  for (const Node& node : source->graph_.nodes())
    source->places_.emplace(&node, source->places_.size());
  return source;
}

absl::StatusOr<std::shared_ptr<const SourceGraph>> SourceGraph::Open(const std::string& path,
                                                                     const ModelOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(const auto file, compiled::ModelFile::Open(path, options));
  SLUICE_ASSIGN_OR_RETURN(Graph graph, file.Import());
  return Annotate(Make(std::move(graph), file.options()), path);
}

std::vector<const Value*> SourceGraph::EndsOfSteps(const Plan& plan) const {
  absl::flat_hash_map<std::string_view, const Node*> by_name;
  for (const Node& node : graph_.nodes()) by_name[node.name] = &node;
  absl::flat_hash_set<const Node*> last_nodes;
  for (const Step& step : plan.steps) {
    const Node* last = nullptr;
    for (const std::string& origin : step.origins) {
      const auto found = by_name.find(origin);
      if (found != by_name.end() && (!last || PlaceOf(*found->second) > PlaceOf(*last)))
        last = found->second;
    }
    last_nodes.insert(last);
  }
  for (const Graph::Output& output : graph_.outputs()) last_nodes.insert(output.value->producer());
  std::vector<const Value*> ends;
  for (const Node& node : graph_.nodes()) {
    if (!last_nodes.contains(&node)) continue;
    std::ranges::copy_if(node.outputs, std::back_inserter(ends),
                         [](const Value* v) { return v->use_count() > 0; });
  }
  return ends;
}

absl::StatusOr<Plan> SourceGraph::Compile(std::span<const Value* const> outputs) const {
  Graph graph = CopyGraph(imported_);
  SLUICE_RETURN_IF_ERROR(ApplyInterface(options_, graph));
  if (!outputs.empty()) graph.ClearOutputs();
  // The same steps have given this copy the same names.
  for (const Value* output : outputs) graph.AddOutput(output->name(), graph.Find(output->name()));
  return Lower(std::move(graph), options_);
}

SourceGraph::Piece SourceGraph::Cut(const Value& wanted,
                                    absl::FunctionRef<const Tensor*(const Value&)> given) const {
  Piece piece;
  Copier copier;
  absl::flat_hash_set<const Node*> seen = {wanted.producer()};
  piece.nodes = {wanted.producer()};
  for (size_t next = 0; next < piece.nodes.size(); ++next) {
    for (const Value* input : piece.nodes[next]->inputs) {
      if (!input || input->is_constant() || copier.copies.contains(input)) continue;
      const Tensor* tensor = given(*input);
      if (!tensor) {
        if (seen.insert(input->producer()).second) piece.nodes.push_back(input->producer());
      } else if (tensor->dtype() == DType::kInt64 &&
                 tensor->size() <= TensorType::kMaxTrackedElements) {
        // It may be a shape, which passes can see through in the whole model.
        copier.copies[input] = copier.graph.AddConstant(input->name(), *tensor);
      } else {
        const Dims dims(tensor->shape().begin(), tensor->shape().end());
        copier.copies[input] = copier.graph.AddInput(input->name(), {tensor->dtype(), dims});
        piece.inputs.push_back(*tensor);
      }
    }
  }
  std::ranges::sort(piece.nodes, {}, [&](const Node* node) { return PlaceOf(*node); });
  for (const Node* node : piece.nodes) copier.Add(*node);
  copier.graph.AddOutput(wanted.name(), copier.Find(&wanted));
  piece.graph = std::move(copier.graph);
  return piece;
}

absl::StatusOr<Tensor> SourceGraph::Run(Piece piece, bool optimise, ThreadPool& pool) const {
  ModelOptions options = optimise ? options_ : ModelOptions{.disabled_passes = {"all"}};
  options.padding_mask.clear();
  SLUICE_ASSIGN_OR_RETURN(const Plan plan, Lower(std::move(piece.graph), options));
  Executor executor(plan, pool);
  SLUICE_ASSIGN_OR_RETURN(const std::span<Tensor> outputs, executor.RunOwned(piece.inputs));
  return outputs[0];
}

}  // namespace sluice
