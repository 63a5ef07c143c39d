#include "graph_engine/interface.h"

#include <algorithm>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "graph_engine/cache_layout.h"
#include "graph_engine/input_shapes.h"
#include "graph_engine/ir/onnx_dtype.h"
#include "graph_engine/option_files.h"
#include "graph_engine/passes/passes.h"
#include "graph_engine/precision.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

using Outputs = std::vector<Graph::Output>;

absl::Status ShapeInputs(const ModelOptions& options, Graph& graph) {
  std::vector<Port> ports;
  for (const Value* input : graph.inputs()) ports.push_back({input->name(), input->type});
  SLUICE_RETURN_IF_ERROR(FixInputShapes(options, ports));
  for (size_t i = 0; i < ports.size(); ++i) graph.inputs()[i]->type = std::move(ports[i].type);
  return absl::OkStatus();
}

// By its name, or else as "node:index". Null if there is none.
Value* FindTensor(const Graph& graph, std::string_view name) {
  const auto output = std::ranges::find(graph.outputs(), name, &Graph::Output::name);
  if (output != graph.outputs().end()) return output->value;
  if (Value* value = graph.Find(name)) return value;
  const size_t colon = name.rfind(':');
  size_t index = 0;
  if (colon == name.npos || !absl::SimpleAtoi(name.substr(colon + 1), &index)) return nullptr;
  const auto node = std::ranges::find(graph.nodes(), name.substr(0, colon), &Node::name);
  return node != graph.nodes().end() && index < node->outputs.size() ? node->outputs[index]
                                                                     : nullptr;
}

absl::StatusOr<Outputs> SelectOutputs(const ModelOptions& options, const Graph& graph) {
  if (options.outputs.empty()) return Outputs(graph.outputs().begin(), graph.outputs().end());
  Outputs outputs;
  for (const std::string& name : options.outputs) {
    Value* value = FindTensor(graph, name);
    if (!value) return InvalidArgument("there is no tensor '", name, "' to make an output of");
    if (std::ranges::count(outputs, name, &Graph::Output::name) > 0) {
      return InvalidArgument("output '", name, "' is asked for twice");
    }
    outputs.push_back({name, value});
  }
  return outputs;
}

absl::Status ConvertOutputs(const ModelOptions& options, Graph& graph, Outputs& outputs) {
  std::vector<std::optional<DType>> types(outputs.size());
  // "" sorts first, so a named type overrides it.
  for (const auto& [name, dtype] : options.output_types) {
    const bool is_name = std::ranges::count(outputs, name, &Graph::Output::name) > 0;
    const Value* value = is_name ? nullptr : FindTensor(graph, name);
    bool found = name.empty();
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (!name.empty() && outputs[i].name != name && outputs[i].value != value) continue;
      types[i] = dtype;
      found = true;
    }
    if (found) continue;
    const auto append_name = [](std::string* out, const Graph::Output& o) { *out += o.name; };
    return InvalidArgument("ge.outputDatatype: expected an output (",
                           absl::StrJoin(outputs, ", ", append_name), "), found '", name, "'");
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!types[i]) continue;
    auto& [name, value] = outputs[i];
    Node cast = {.name = absl::StrCat("ge.outputDatatype of ", name),
                 .op = "Cast",
                 .inputs = {value},
                 .attributes = {{"to", DTypeToOnnx(*types[i])}},
                 .is_glue = true};
    if (value->producer()) cast.origins = value->producer()->origins;
    value = graph.AddNode(std::move(cast), {name}).output();
  }
  return absl::OkStatus();
}

void ForgetSizeNames(Graph& graph) {
  for (Value* input : graph.inputs()) {
    if (!input->type.has_rank()) continue;
    std::ranges::replace_if(*input->type.dims, std::not_fn(&Dim::is_constant), Dim::Unknown());
  }
}

}  // namespace

absl::Status ApplyInterface(const ModelOptions& options, Graph& graph) {
  SLUICE_RETURN_IF_ERROR(options.Check());
  SLUICE_ASSIGN_OR_RETURN(const Mixlist mixlist, ReadMixlist(options.mixlist));
  SLUICE_RETURN_IF_ERROR(CheckNames(mixlist, graph));
  if (options.independent_sizes) ForgetSizeNames(graph);
  if (options.grow_cache) {
    SLUICE_RETURN_IF_ERROR(Annotate(PutCachePositionsFirst(graph), "sluice.grow_cache"));
  }
  SLUICE_RETURN_IF_ERROR(ShapeInputs(options, graph));
  SLUICE_ASSIGN_OR_RETURN(Outputs outputs, SelectOutputs(options, graph));
  SLUICE_RETURN_IF_ERROR(ConvertOutputs(options, graph, outputs));
  graph.ClearOutputs();
  for (auto& [name, value] : outputs) graph.AddOutput(std::move(name), value);
  return RemoveDeadNodes(graph).status();
}

}  // namespace sluice
