#include "graph_engine/onnx/import_graph.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "graph_engine/onnx/functions.h"
#include "graph_engine/onnx/scopes.h"
#include "graph_engine/onnx/tensor_proto.h"
#include "graph_engine/onnx/type_proto.h"
#include "graph_engine/onnx/upgrade.h"
#include "graph_engine/ops/inference.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/subgraph_types.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

using onnx::AttributeProto;
// Values of the graph around a subgraph. Null for an input that a function's call left out.
using Captures = std::vector<std::pair<std::string, Value*>>;

// A model cannot name the operators that passes make.
std::string OperatorName(const onnx::NodeProto& node) {
  if (!Domain(node.domain()).empty()) return absl::StrCat(node.domain(), "::", node.op_type());
  return node.op_type().starts_with("sluice.") ? "ai.onnx::" + node.op_type() : node.op_type();
}

// "tensor 'w' of node 'conv1' (Conv)"
std::string DescribeTensor(const onnx::GraphProto& graph, const std::string& name) {
  const auto user = std::ranges::find_if(graph.node(), [&](const onnx::NodeProto& node) {
    return std::ranges::count(node.input(), name) > 0;
  });
  const std::string tensor = absl::StrCat("tensor '", name, "'");
  if (user == graph.node().end()) return tensor;
  return absl::StrCat(tensor, " of ", DescribeNode(user->name(), user->op_type()));
}

// A graph in the making. Few nodes need the types of their inputs, so those wait until one does.
struct Target {
  // What cannot be inferred is reported later, with all else that is wrong.
  void InferTypes() {
    if (prepare) std::exchange(prepare, nullptr)();
    auto node = last_inferred ? std::next(*last_inferred) : graph.nodes().begin();
    for (; node != graph.nodes().end(); last_inferred = node++)
      InferNode(graph, *node).IgnoreError();
  }

  Graph graph;
  std::function<void()> prepare;  // Gives a subgraph's inputs their types.
  std::optional<std::list<Node>::iterator> last_inferred;
};

struct Source {
  const ExternalReader& external;
  LocalFunctions functions;
  bool is_from_pytorch;
};

// The names of one graph, or of one call of a function. It makes a Scope for each within it.
class Scope {
 public:
  Scope(Source& source, OperatorSets operator_sets, Target& target, int depth)
      : source_(source),
        operator_sets_(std::move(operator_sets)),
        target_(target),
        graph_(target.graph),
        depth_(depth) {}

  absl::Status ImportGraph(onnx::GraphProto& proto, const Captures& captures = {}) {
    NameNodes(proto);
    for (onnx::TensorProto& tensor : *proto.mutable_initializer()) {
      SLUICE_RETURN_IF_ERROR(
          DefineWeights(proto, tensor.name(), TakeTensor(tensor, source_.external)));
    }
    for (onnx::SparseTensorProto& tensor : *proto.mutable_sparse_initializer()) {
      SLUICE_RETURN_IF_ERROR(
          DefineWeights(proto, tensor.values().name(), TakeTensor(tensor, source_.external)));
    }
    for (const onnx::ValueInfoProto& input : proto.input()) {
      if (values_.contains(input.name())) continue;  // Old models list their weights as inputs.
      SLUICE_RETURN_IF_ERROR(Annotate(DefineInput(input), "input '", input.name(), "'"));
    }
    for (const auto& [name, outer] : captures) {
      values_.emplace(name, !outer                 ? nullptr
                            : outer->is_constant() ? graph_.AddConstant(name, outer->constant())
                                                   : graph_.AddInput(name, {}));
    }
    SLUICE_RETURN_IF_ERROR(ImportNodes(proto));
    for (const onnx::ValueInfoProto& output : proto.output()) {
      SLUICE_ASSIGN_OR_RETURN(Value * value, FindResult(output.name()));
      graph_.AddOutput(output.name(), value);
    }
    return absl::OkStatus();
  }

 private:
  // The nodes of a standard function all stand for the call.
  void NameNodes(onnx::GraphProto& proto) const {
    int index = 0;
    for (onnx::NodeProto& node : *proto.mutable_node()) {
      if (node.name().empty()) node.set_name(absl::StrCat(node.op_type(), "_", index));
      node.set_name(standard_call_.value_or(prefix_ + node.name()));
      ++index;
    }
  }

  absl::Status ImportNodes(onnx::GraphProto& proto) {
    if (depth_ > kMaxNesting) {
      return InvalidArgument("subgraphs and functions are nested more than ", kMaxNesting, " deep");
    }
    SLUICE_ASSIGN_OR_RETURN(const std::vector<int> order, RunningOrder(proto));
    for (int index : order) {
      onnx::NodeProto& node = *proto.mutable_node(index);
      if (const absl::Status status = ImportNode(node); !status.ok()) {
        return Annotate(status, DescribeNode(node.name(), node.op_type()));
      }
    }
    return absl::OkStatus();
  }

  // A subgraph that is an argument of a function uses the caller's names.
  absl::StatusOr<Value*> Find(const std::string& name) const {
    if (name.empty()) return nullptr;
    if (const auto found = values_.find(name); found != values_.end()) return found->second;
    if (caller_) return caller_->Find(name);
    return InvalidArgument("nothing defines '", name, "'");
  }

  absl::StatusOr<Value*> FindResult(const std::string& name) const {
    const absl::StatusOr<Value*> value = Find(name);
    if (value.ok() && *value) return value;
    return InvalidArgument("an output: nothing defines '", name, "'");
  }

  // What the graph calls a value that this scope defines.
  std::string GraphName(const std::string& name) const {
    const auto result = result_names_.find(name);
    return result != result_names_.end() ? result->second : prefix_ + name;
  }

  absl::Status Define(const std::string& name, Value* value) {
    if (name.empty() || values_.insert_or_assign(name, value).second) return absl::OkStatus();
    return InvalidArgument("'", name, "' is defined twice");
  }

  absl::Status DefineUnsupported(const std::string& name, std::string_view kind,
                                 const absl::Status& reason) {
    if (!absl::IsUnimplemented(reason)) return reason;
    Node node = {.name = name, .op = absl::StrCat(kind, " (", reason.message(), ")")};
    return Define(name, graph_.AddNode(std::move(node), {name}).output());
  }

  absl::Status DefineConstant(const std::string& name, const absl::StatusOr<Tensor>& tensor) {
    if (!tensor.ok()) return DefineUnsupported(name, "Constant", tensor.status());
    return Define(name, graph_.AddConstant(GraphName(name), *tensor));
  }

  absl::Status DefineWeights(const onnx::GraphProto& graph, const std::string& name,
                             const absl::StatusOr<Tensor>& tensor) {
    const absl::Status status = DefineConstant(name, tensor);
    return status.ok() ? status : Annotate(status, DescribeTensor(graph, name));
  }

  // A subgraph's inputs get their types from its node.
  absl::Status DefineInput(const onnx::ValueInfoProto& input) {
    const absl::StatusOr<TensorType> type = depth_ > 0 ? TensorType() : ImportType(input.type());
    if (!type.ok()) return DefineUnsupported(input.name(), "Input", type.status());
    return Define(input.name(), graph_.AddInput(input.name(), *type));
  }

  absl::StatusOr<Attribute> ImportAttribute(AttributeProto& proto) {
    switch (proto.type()) {
      case AttributeProto::INT:
        return proto.i();
      case AttributeProto::FLOAT:
        return proto.f();
      case AttributeProto::STRING:
        return proto.s();
      case AttributeProto::INTS:
        return Shape(proto.ints().begin(), proto.ints().end());
      case AttributeProto::FLOATS:
        return std::vector<float>(proto.floats().begin(), proto.floats().end());
      case AttributeProto::STRINGS:
        return std::vector<std::string>(proto.strings().begin(), proto.strings().end());
      case AttributeProto::TENSOR:
        return TakeTensor(*proto.mutable_t(), source_.external);
      case AttributeProto::SPARSE_TENSOR:
        return TakeTensor(*proto.mutable_sparse_tensor(), source_.external);
      case AttributeProto::TYPE_PROTO: {
        SLUICE_ASSIGN_OR_RETURN(const TensorType type, ImportType(proto.tp()));
        return DTypeName(type.dtype);
      }
      default:
        return Unimplemented("its type is not supported");
    }
  }

  // `node` has its inputs, and its attributes other than subgraphs.
  absl::Status ImportSubgraphs(onnx::NodeProto& proto, Node& node) {
    Captures captures;
    int64_t count = 0;
    for (const std::string& name : CapturedNames(proto)) {
      SLUICE_ASSIGN_OR_RETURN(Value * value, Find(name));
      captures.emplace_back(name, value);
      if (!value || value->is_constant()) continue;
      if (node.op == "Loop") node.inputs.resize(std::max<size_t>(node.inputs.size(), 2));
      node.inputs.push_back(value);
      node.attributes["captures"] = ++count;
    }
    for (AttributeProto& attribute : *proto.mutable_attribute()) {
      if (attribute.type() != AttributeProto::GRAPH) continue;
      Target inner;
      inner.prepare = [&] {
        target_.InferTypes();
        TypeSubgraphInputs(node, inner.graph).IgnoreError();
      };
      Scope scope(source_, operator_sets_, inner, depth_ + 1);
      scope.standard_call_ = standard_call_;
      SLUICE_RETURN_IF_ERROR(Annotate(scope.ImportGraph(*attribute.mutable_g(), captures),
                                      "attribute '", attribute.name(), "'"));
      node.attributes[attribute.name()] = std::make_shared<Graph>(std::move(inner.graph));
    }
    return absl::OkStatus();
  }

  absl::Status ImportCall(const onnx::NodeProto& call, const std::vector<Value*>& inputs,
                          Expansion expansion, bool is_standard) {
    onnx::GraphProto& body = expansion.body;
    Scope scope(source_, std::move(expansion.operator_sets), target_, depth_ + 1);
    scope.caller_ = this;
    scope.prefix_ = call.name() + "/";
    if (is_standard) scope.standard_call_ = call.name();
    for (int i = 0; i < body.input_size(); ++i) {
      scope.values_[body.input(i).name()] = i < std::ssize(inputs) ? inputs[i] : nullptr;
    }
    for (int i = 0; i < call.output_size(); ++i) {
      if (!call.output(i).empty())
        scope.result_names_[body.output(i).name()] = GraphName(call.output(i));
    }
    scope.NameNodes(body);
    SLUICE_RETURN_IF_ERROR(scope.ImportNodes(body));
    for (int i = 0; i < call.output_size(); ++i) {
      if (call.output(i).empty()) continue;
      SLUICE_ASSIGN_OR_RETURN(Value * value, scope.FindResult(body.output(i).name()));
      SLUICE_RETURN_IF_ERROR(Define(call.output(i), value));
    }
    return absl::OkStatus();
  }

  bool HasKernel(const Node& node) {
    if (node.op != "Attention" && node.op != "RotaryEmbedding") return IsRegistered(node.op);
    // Those kernels compute only in float32.
    target_.InferTypes();
    return !node.input(0) || node.input(0)->type.dtype != DType::kFloat64;
  }

  absl::StatusOr<std::optional<Expansion>> FindStandardBody(const onnx::NodeProto& proto,
                                                            const Node& node) {
    if (node.op == "Constant" || HasKernel(node)) return std::nullopt;
    target_.InferTypes();
    std::vector<onnx::TypeProto> types;
    types.reserve(node.inputs.size());
    for (const Value* input : node.inputs) {
      types.push_back(input ? ExportType(input->type) : onnx::TypeProto());
    }
    return ExpandStandardFunction(proto, operator_sets_, types);
  }

  absl::Status ImportNode(onnx::NodeProto& proto) {
    while (!proto.output().empty() && proto.output().rbegin()->empty()) {
      proto.mutable_output()->RemoveLast();
    }
    Node node = {.name = proto.name(), .op = OperatorName(proto), .origins = {proto.name()}};
    for (std::string& name : *proto.mutable_input()) {
      SLUICE_ASSIGN_OR_RETURN(node.inputs.emplace_back(), Find(name));
      if (!node.inputs.back()) name.clear();
    }
    SLUICE_ASSIGN_OR_RETURN(std::optional<Expansion> local,
                            source_.functions.Expand(proto, operator_sets_));
    if (local) return ImportCall(proto, node.inputs, *std::move(local), /*is_standard=*/false);
    absl::StatusOr<std::optional<Expansion>> standard = FindStandardBody(proto, node);
    SLUICE_RETURN_IF_ERROR(NoteUnsupported(standard.status(), node));
    if (standard.ok() && *standard) {
      return ImportCall(proto, node.inputs, **std::move(standard), /*is_standard=*/true);
    }

    for (AttributeProto& attribute : *proto.mutable_attribute()) {
      if (attribute.type() == AttributeProto::GRAPH) continue;
      absl::StatusOr<Attribute> imported =
          Annotate(ImportAttribute(attribute), "attribute '", attribute.name(), "'");
      SLUICE_RETURN_IF_ERROR(NoteUnsupported(imported.status(), node));
      if (imported.ok()) node.attributes[attribute.name()] = *std::move(imported);
    }
    if (node.op == "Constant") {
      if (proto.output_size() != 1 || node.attributes.size() != 1) {
        return InvalidArgument("expected one output and one attribute");
      }
      return DefineConstant(proto.output(0), AsConstant(node.attributes.begin()->second));
    }
    if (Domain(proto.domain()).empty()) {
      if (operator_sets_[""] < kFirstSetWithBroadcasting) target_.InferTypes();
      UpgradeNode(operator_sets_[""], graph_, node);
      // That is what PyTorch computes, so its models can mean nothing else.
      if (node.op == "Resize" && source_.is_from_pytorch) {
        node.attributes["align_whole_length"] = int64_t{1};
      }
    }
    SLUICE_RETURN_IF_ERROR(ImportSubgraphs(proto, node));
    std::vector<std::string> names;
    for (const std::string& name : proto.output()) names.push_back(GraphName(name));
    const Node& added = graph_.AddNode(std::move(node), names);
    for (int i = 0; i < proto.output_size(); ++i) {
      SLUICE_RETURN_IF_ERROR(Define(proto.output(i), added.outputs[i]));
    }
    return absl::OkStatus();
  }

  // What Sluice lacks goes into the operator's name, and any other error is returned.
  static absl::Status NoteUnsupported(const absl::Status& status, Node& node) {
    if (!absl::IsUnimplemented(status)) return status;
    absl::StrAppend(&node.op, " (", status.message(), ")");
    return absl::OkStatus();
  }

  Source& source_;
  OperatorSets operator_sets_;
  Target& target_;
  Graph& graph_;
  const int depth_;
  absl::flat_hash_map<std::string, Value*> values_;  // By their names in the file.

  // Only within a function.
  const Scope* caller_ = nullptr;
  std::string prefix_;
  std::optional<std::string> standard_call_;
  absl::flat_hash_map<std::string, std::string> result_names_;
};

}  // namespace

absl::StatusOr<Graph> ImportGraph(onnx::ModelProto& model, const ExternalReader& external) {
  Source source = {external, LocalFunctions(model), model.producer_name() == "pytorch"};
  Target target;
  SLUICE_RETURN_IF_ERROR(
      Scope(source, OperatorSetsOf(model), target, 0).ImportGraph(*model.mutable_graph()));
  return std::move(target.graph);
}

}  // namespace sluice
