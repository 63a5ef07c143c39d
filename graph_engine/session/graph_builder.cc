#include "graph_engine/session/graph_builder.h"

#include <algorithm>
#include <atomic>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "graph_engine/session/graph_source.h"
#include "graph_engine/session/onnx_writer.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

// The name of a variable's input starts with this, so that an output can share the variable's name.
constexpr std::string_view kVariablePrefix = "variable#";

// A graph of variables and these alone is one that saves them.
constexpr std::string_view kConversions[] = {"Cast", "Identity", "Reshape", "Transpose"};

// Far more than a node of any real model has.
constexpr size_t kMaxOutputs = 1 << 16;

// What a graph shares with its subgraphs.
struct Family {
  absl::Status status;
  int64_t names = 0;
};

uint64_t NewGraphId() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

void AddOutput(const std::string& from, const std::string& name, onnx::GraphProto& graph) {
  onnx::NodeProto& node = *graph.add_node();
  node.set_op_type("Identity");
  node.set_name(name);
  node.add_input(from);
  node.add_output(name);
  graph.add_output()->set_name(name);
}

}  // namespace

struct GraphBuilder::State {
  bool is_subgraph() const { return scopes.size() > 1; }

  void Check(const absl::Status& status, std::string_view place) const {
    family->status.Update(Annotate(status, place));
  }

  // "MatMul#3"
  std::string NewName(std::string_view stem) const {
    return absl::StrCat(stem, "#", ++family->names);
  }

  // Returns the place to name in errors. Names that are in one `group` must differ.
  std::string Claim(std::string_view kind, std::string_view name, std::string_view group) {
    std::string place = absl::StrCat(kind, " '", name, "'");
    if (name.empty() || absl::StrContains(name, '#')) {
      Check(InvalidArgument("expected a name, with no '#'"), place);
    } else if (!claimed.emplace(group, name).second) {
      Check(InvalidArgument("the name is taken"), place);
    } else if (is_subgraph() && !group.empty()) {
      Check(InvalidArgument("it must be in the outermost graph"), place);
    }
    return place;
  }

  // The name of an input or an output, which in a subgraph must not hide one outside.
  std::string PortName(std::string_view name) const {
    return is_subgraph() ? NewName(name) : std::string(name);
  }

  std::shared_ptr<Family> family = std::make_shared<Family>();
  std::vector<uint64_t> scopes;  // The ids of the graphs around this one, and then its own.
  int operator_set = 0;
  std::set<std::pair<std::string, std::string>> claimed;
  onnx::GraphProto graph;
  std::vector<onnx::ValueInfoProto> variable_inputs;
  GraphSource source;
};

GraphBuilder::GraphBuilder(std::string name, int operator_set) : state_(std::make_unique<State>()) {
  state_->scopes = {NewGraphId()};
  state_->operator_set = operator_set;
  state_->graph.set_name(name);
  state_->source.name = std::move(name);
}

GraphBuilder::GraphBuilder(std::unique_ptr<State> state) : state_(std::move(state)) {}
GraphBuilder::~GraphBuilder() = default;

GraphBuilder GraphBuilder::Subgraph() {
  auto inner = std::make_unique<State>();
  inner->family = state_->family;
  inner->scopes = state_->scopes;
  inner->scopes.push_back(NewGraphId());
  inner->graph.set_name(state_->NewName("subgraph"));
  return GraphBuilder(std::move(inner));
}

GraphBuilder::Value GraphBuilder::MakeValue(std::string name) const {
  Value value;
  value.name_ = std::move(name);
  value.graph_ = state_->scopes.back();
  return value;
}

std::string GraphBuilder::NameOf(const Value& value, std::string_view user, bool optional) {
  if (value.name_.empty()) {
    if (!optional) state_->Check(InvalidArgument("expected a value, found none"), user);
  } else if (std::ranges::count(state_->scopes, value.graph_) == 0) {
    state_->Check(InvalidArgument("'", value.name_, "' belongs to another graph"), user);
  }
  return value.name_;
}

GraphBuilder::Value GraphBuilder::Input(std::string_view name, DType dtype, const Shape& shape) {
  const std::string place = state_->Claim("input", name, "");
  onnx::ValueInfoProto& input = *state_->graph.add_input();
  input.set_name(state_->PortName(name));
  state_->Check(WriteType(dtype, shape, input), place);
  return MakeValue(input.name());
}

void GraphBuilder::Output(std::string_view name, const Value& value) {
  const std::string from = NameOf(value, state_->Claim("output", name, ""));
  AddOutput(from, state_->source.outputs.emplace_back(state_->PortName(name)), state_->graph);
}

GraphBuilder::Value GraphBuilder::Constant(const Tensor& tensor) {
  onnx::TensorProto& proto = *state_->graph.add_initializer();
  proto.set_name(state_->NewName("Constant"));
  state_->Check(WriteTensor(tensor, proto), proto.name());
  return MakeValue(proto.name());
}

GraphBuilder::Value GraphBuilder::Op(std::string_view op, const std::vector<Value>& inputs,
                                     const Attributes& attributes) {
  return MultiOp(op, 1, inputs, attributes)[0];
}

std::vector<GraphBuilder::Value> GraphBuilder::MultiOp(std::string_view op, size_t count,
                                                       const std::vector<Value>& inputs,
                                                       const Attributes& attributes) {
  onnx::NodeProto node;
  if (const size_t colons = op.rfind("::"); colons != op.npos) {
    if (op.substr(0, colons) != "ai.onnx") node.set_domain(op.substr(0, colons));
    op.remove_prefix(colons + 2);
  }
  node.set_op_type(op);
  node.set_name(state_->NewName(op));
  if (count == 0 || count > kMaxOutputs) {
    state_->Check(InvalidArgument("expected 1 to ", kMaxOutputs, " outputs, found ", count),
                  node.name());
    return {};
  }
  for (const Value& input : inputs) node.add_input(NameOf(input, node.name(), /*optional=*/true));
  for (const auto& [key, attribute] : attributes) {
    const std::string place = absl::StrCat(node.name(), ": attribute '", key, "'");
    onnx::AttributeProto& proto = *node.add_attribute();
    proto.set_name(key);
    const auto* inner = std::get_if<const GraphBuilder*>(&attribute);
    if (!inner) {
      state_->Check(WriteAttribute(attribute, proto), place);
    } else if (*inner && (*inner)->state_->is_subgraph() &&
               (*inner)->state_->scopes.end()[-2] == state_->scopes.back()) {
      proto.set_type(onnx::AttributeProto::GRAPH);
      *proto.mutable_g() = (*inner)->state_->graph;
    } else {
      state_->Check(InvalidArgument("expected a builder that this one's Subgraph made"), place);
    }
  }
  std::vector<Value> outputs;
  for (size_t i = 0; i < count; ++i) {
    node.add_output(count == 1 ? node.name() : absl::StrCat(node.name(), ":", i));
    outputs.push_back(MakeValue(node.output(i)));
  }
  *state_->graph.add_node() = std::move(node);
  return outputs;
}

GraphBuilder::Value GraphBuilder::Variable(std::string_view name, DType dtype, const Shape& shape) {
  const std::string place = state_->Claim("variable", name, "variables");
  if (IsIndirect(dtype)) state_->Check(InvalidArgument("expected numbers, found ", dtype), place);
  state_->Check(ByteSize(dtype, shape).status(), place);
  onnx::ValueInfoProto& input = state_->variable_inputs.emplace_back();
  input.set_name(absl::StrCat(kVariablePrefix, name));
  state_->Check(WriteType(dtype, shape, input), place);
  state_->source.variables.emplace_back(name);
  return MakeValue(input.name());
}

void GraphBuilder::Assign(const Value& variable, const Value& value) {
  const std::string input = NameOf(variable, "Assign");
  const std::string name(absl::StripPrefix(input, kVariablePrefix));
  std::vector<HiddenOutput>& assignments = state_->source.assignments;
  if (name == input || std::ranges::count(state_->source.variables, name) == 0) {
    state_->Check(InvalidArgument("expected a variable of this graph, found '", input, "'"),
                  "Assign");
  } else if (std::ranges::count(assignments, name, &HiddenOutput::name) > 0) {
    state_->Check(InvalidArgument("variable '", name, "' is assigned twice"), "Assign");
  }
  assignments.push_back({name, absl::StrCat("assign#", name)});
  AddOutput(NameOf(value, "Assign"), assignments.back().tensor, state_->graph);
}

void GraphBuilder::Summary(std::string_view name, const Value& value) {
  const std::string from = NameOf(value, state_->Claim("summary", name, "summaries"));
  GraphSource& source = state_->source;
  source.callback = "Summary";
  source.reports.push_back({std::string(name), absl::StrCat("summary#", name)});
  AddOutput(from, source.reports.back().tensor, state_->graph);
}

absl::StatusOr<GraphDef> GraphBuilder::Build() const {
  if (state_->is_subgraph()) return InvalidArgument("a subgraph is built with the graph around it");
  GraphSource source = state_->source;
  SLUICE_RETURN_IF_ERROR(Annotate(state_->family->status, source.name));
  onnx::GraphProto graph = state_->graph;
  const auto converts = [](const onnx::NodeProto& node) {
    return std::ranges::count(kConversions, node.op_type()) > 0;
  };
  const bool saves = graph.input().empty() && source.assignments.empty() &&
                     source.reports.empty() && std::ranges::all_of(graph.node(), converts);
  for (size_t i = 0; i < source.variables.size(); ++i) {
    *graph.add_input() = state_->variable_inputs[i];
    if (!saves) continue;
    source.callback = "Save";
    source.reports.push_back({source.variables[i], absl::StrCat("save#", source.variables[i])});
    AddOutput(state_->variable_inputs[i].name(), source.reports.back().tensor, graph);
  }
  if (graph.node().empty()) return GraphDef();
  if (graph.output().empty()) {
    return InvalidArgument(source.name, ": expected an output, an assignment or a summary");
  }
  SLUICE_ASSIGN_OR_RETURN(
      source.bytes, Annotate(WriteModel(std::move(graph), state_->operator_set), source.name));
  return GraphDef(std::make_shared<GraphDef::Handle>(std::move(source)));
}

}  // namespace sluice
