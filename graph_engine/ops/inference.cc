#include "graph_engine/ops/inference.h"

#include <algorithm>
#include <map>
#include <utility>

#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/subgraph_types.h"
#include "runtime/base/status.h"
#include "runtime/tensor/buffer.h"
#include "runtime/threads/float_mode.h"

namespace sluice {
namespace {

void NameUnknownDims(Graph& graph, TensorType& type) {
  if (!type.dims) return;
  for (Dim& dim : *type.dims) {
    if (dim.is_unknown()) dim = graph.NewSymbol();
  }
}

void KeepElementTypes(OutputTypes out) {
  for (size_t i = 0; i < out.size(); ++i) {
    out[i].dims.reset();
    out[i].elements.reset();
    out[i].value = Tensor();
  }
}

absl::Status CheckSize(const TensorType& type) {
  if (!type.dims) return absl::OkStatus();
  Shape known;
  for (const Dim& dim : *type.dims) known.push_back(dim.is_constant() ? dim.value() : 1);
  return ByteSize(type.dtype, known).status();
}

// The subgraphs must have been inferred.
absl::Status InferOutputs(Graph& graph, Node& node) {
  SLUICE_ASSIGN_OR_RETURN(const Instance instance, Instantiate(node));
  std::vector<const TensorType*> in;
  std::vector<TensorType*> out;
  in.reserve(node.inputs.size());
  for (const Value* input : node.inputs) in.push_back(input ? &input->type : nullptr);
  for (Value* output : node.outputs) {
    output->type.dtype = instance.output_types[out.size()];
    out.push_back(&output->type);
  }
  const absl::Status status = InferOperands(*instance.op, in, out);
  node.is_invalid = graph.is_subgraph && absl::IsInvalidArgument(status);
  if (node.is_invalid) return absl::OkStatus();
  SLUICE_RETURN_IF_ERROR(status);
  for (TensorType* type : out) NameUnknownDims(graph, *type);
  return absl::OkStatus();
}

class UnsupportedFinder {
 public:
  // Returns whether all of the graph's types are known.
  absl::StatusOr<bool> Visit(Graph& graph, bool inputs_typed) {
    bool complete = inputs_typed;
    for (Value* input : graph.inputs()) {
      NameUnknownDims(graph, input->type);
      if (!inputs_typed) untyped_.insert(input);
    }
    for (Node& node : graph.nodes()) {
      SLUICE_ASSIGN_OR_RETURN(const bool typed, Annotate(Visit(graph, node), node.Describe()));
      if (!typed) untyped_.insert(node.outputs.begin(), node.outputs.end());
      complete &= typed;
    }
    return complete;
  }

  std::vector<std::string> Report() const {
    std::vector<std::string> lines;
    lines.reserve(findings_.size());
    for (const auto& [what, nodes] : findings_) {
      lines.push_back(absl::StrCat(
          what, ": ", nodes.count == 1 ? "node '" : absl::StrCat(nodes.count, " nodes, first '"),
          nodes.first, "'"));
    }
    return lines;
  }

 private:
  struct Nodes {
    std::string first;
    int64_t count = 0;
  };

  absl::StatusOr<bool> Visit(Graph& graph, Node& node) {
    const bool known = IsRegistered(node.op);
    if (!known) Record(node.op, node);
    const bool inputs_typed =
        known && std::ranges::none_of(node.inputs, [&](Value* v) { return untyped_.contains(v); });
    bool typed = inputs_typed;
    for (Graph* subgraph : node.subgraphs()) {
      if (inputs_typed) SLUICE_RETURN_IF_ERROR(TypeSubgraphInputs(node, *subgraph));
      SLUICE_ASSIGN_OR_RETURN(const bool complete, Visit(*subgraph, inputs_typed));
      typed &= complete;
    }
    if (!typed) return false;
    const absl::Status status = InferOutputs(graph, node);
    if (!absl::IsUnimplemented(status)) return status.ok() ? absl::StatusOr<bool>(true) : status;
    Record(absl::StrCat(node.op, " (", status.message(), ")"), node);
    return false;
  }

  void Record(const std::string& what, const Node& node) {
    Nodes& nodes = findings_[what];
    if (nodes.count++ == 0) nodes.first = node.name;
  }

  absl::flat_hash_set<const Value*> untyped_;
  std::map<std::string, Nodes> findings_;
};

std::optional<std::vector<Tensor>> TrackedValues(OutputTypes out) {
  if (out.size() != 1 || !out[0].elements) return std::nullopt;
  std::optional<Tensor> value = out[0].StaticValue();
  if (!value) return std::nullopt;
  return std::vector{*std::move(value)};
}

std::vector<const Tensor*> Pointers(const std::vector<Tensor>& tensors) {
  std::vector<const Tensor*> pointers;
  pointers.reserve(tensors.size());
  for (const Tensor& tensor : tensors) pointers.push_back(&tensor);
  return pointers;
}

}  // namespace

absl::Status InferOperands(const Operator& op, InputTypes in, OutputTypes out) {
  KeepElementTypes(out);
  for (size_t i = 0; i < in.size(); ++i) {
    if (in.has(i) && !in[i].has_rank()) return absl::OkStatus();
  }
  absl::Status status = op.Infer(in, out);
  for (size_t i = 0; status.ok() && i < out.size(); ++i) status = CheckSize(out[i]);
  if (!status.ok()) KeepElementTypes(out);
  return status;
}

absl::Status InferNode(Graph& graph, Node& node) {
  absl::Status status;
  for (Graph* subgraph : node.subgraphs()) {
    if (status.ok()) status = TypeSubgraphInputs(node, *subgraph);
    if (status.ok()) status = InferTypes(*subgraph);
  }
  if (status.ok()) status = InferOutputs(graph, node);
  return status.ok() ? status : Annotate(status, node.Describe());
}

absl::Status InferTypes(Graph& graph) {
  for (Value* input : graph.inputs()) NameUnknownDims(graph, input->type);
  for (Node& node : graph.nodes()) SLUICE_RETURN_IF_ERROR(InferNode(graph, node));
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::string>> FindUnsupported(Graph& graph) {
  UnsupportedFinder finder;
  SLUICE_RETURN_IF_ERROR(finder.Visit(graph, true).status());
  return finder.Report();
}

absl::StatusOr<std::optional<std::vector<Tensor>>> Evaluate(const Operator& op, InputTypes in,
                                                            OutputTypes out, int64_t max_elements) {
  if (auto tracked = TrackedValues(out)) return tracked;
  if (op.sizes_own_outputs() || op.is_random()) return std::nullopt;
  for (size_t i = 0; i < in.size(); ++i) {
    if (in.has(i) && !in[i].value.has_data()) return std::nullopt;
  }
  if (op.is_view() && out[0].StaticShape()) {
    return std::vector{in[0].value.Reshaped(*out[0].StaticShape())};
  }
  std::vector<Tensor> results;
  for (size_t i = 0; i < out.size(); ++i) {
    const std::optional<Shape> shape = out[i].StaticShape();
    if (!shape || NumElements(*shape) > max_elements || IsContainer(out[i].dtype)) {
      return std::nullopt;
    }
    SLUICE_ASSIGN_OR_RETURN(results.emplace_back(), Tensor::Allocate(out[i].dtype, *shape));
  }
  if (std::ranges::all_of(results, [](const Tensor& t) { return t.size() == 0; })) return results;

  std::vector<const Tensor*> inputs;
  inputs.reserve(in.size());
  for (size_t i = 0; i < in.size(); ++i) inputs.push_back(in.has(i) ? &in[i].value : nullptr);
  SLUICE_ASSIGN_OR_RETURN(const int64_t scratch_bytes, op.ScratchBytes(inputs, 1));
  SLUICE_ASSIGN_OR_RETURN(const Buffer scratch, Buffer::Allocate(scratch_bytes));
  const ScopedFloatMode float_mode;
  ElementStore store;
  SLUICE_RETURN_IF_ERROR(
      op.Run({inputs, Pointers(results), scratch.data(), ThreadPool::Serial(), nullptr, store}));
  for (Tensor& result : results) {
    if (result.dtype() == DType::kString) {
      SLUICE_ASSIGN_OR_RETURN(result, result.Clone());
    }
  }
  return results;
}

}  // namespace sluice
