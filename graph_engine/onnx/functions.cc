#include "graph_engine/onnx/functions.h"

#include <algorithm>
#include <exception>

#include "absl/functional/function_ref.h"
#include "onnx/defs/schema.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

using onnx::AttributeProto;
using Nodes = google::protobuf::RepeatedPtrField<onnx::NodeProto>;
using Arguments = std::map<std::string, const AttributeProto*>;

// The weight of a body is roughly its memory. A small file cannot ask for more than this in all,
// which is a million nodes.
constexpr int64_t kNodeWeight = 1024;
constexpr int64_t kMaxWeight = int64_t{1} << 30;

void ForEachNode(const Nodes& nodes, absl::FunctionRef<void(const onnx::NodeProto&)> visit) {
  for (const onnx::NodeProto& node : nodes) {
    visit(node);
    for (const AttributeProto& attribute : node.attribute())
      ForEachNode(attribute.g().node(), visit);
  }
}

template <typename Proto>
int64_t OwnWeight(const Proto& body) {
  int64_t weight = kNodeWeight + body.ByteSizeLong();
  ForEachNode(body.node(), [&](const onnx::NodeProto&) { weight += kNodeWeight; });
  return weight;
}

// An attribute that refers to one that the call lacks is left out. Returns the bytes that it
// copied, and stops copying past `budget`.
int64_t Substitute(Nodes& nodes, const Arguments& arguments, int64_t budget) {
  int64_t bytes = 0;
  for (onnx::NodeProto& node : nodes) {
    google::protobuf::RepeatedPtrField<AttributeProto> attributes;
    attributes.Swap(node.mutable_attribute());
    for (AttributeProto& attribute : attributes) {
      if (attribute.ref_attr_name().empty()) {
        if (attribute.has_g()) {
          bytes += Substitute(*attribute.mutable_g()->mutable_node(), arguments, budget - bytes);
        }
        *node.add_attribute() = std::move(attribute);
      } else if (const auto found = arguments.find(attribute.ref_attr_name());
                 found != arguments.end() && bytes <= budget) {
        bytes += found->second->ByteSizeLong();
        (*node.add_attribute() = *found->second).set_name(attribute.name());
      }
    }
  }
  return bytes;
}

absl::Status TooLarge() {
  return absl::ResourceExhaustedError(absl::StrCat("the model's functions expand to more than ",
                                                   kMaxWeight / kNodeWeight, " nodes or ",
                                                   kMaxWeight >> 20, " MiB"));
}

// `arguments` starts as the defaults.
absl::StatusOr<Expansion> Instantiate(const onnx::FunctionProto& function,
                                      const onnx::NodeProto& call, Arguments arguments,
                                      const OperatorSets& operator_sets) {
  if (call.input_size() > function.input_size() || call.output_size() > function.output_size()) {
    return InvalidArgument("expected at most ", function.input_size(), " inputs and ",
                           function.output_size(), " outputs, found ", call.input_size(), " and ",
                           call.output_size());
  }
  for (const AttributeProto& attribute : call.attribute()) arguments[attribute.name()] = &attribute;
  Expansion expansion = {.operator_sets = OperatorSetsOf(function, operator_sets)};
  onnx::GraphProto& body = expansion.body;
  *body.mutable_node() = function.node();
  if (Substitute(*body.mutable_node(), arguments, kMaxWeight) > kMaxWeight) return TooLarge();
  for (const std::string& name : function.input()) body.add_input()->set_name(name);
  for (const std::string& name : function.output()) body.add_output()->set_name(name);
  return expansion;
}

// The newest of `versions` that is not past `wanted`, or else the oldest.
int BestVersion(const std::vector<int>& versions, int wanted) {
  const auto later = std::ranges::upper_bound(versions, wanted);
  return later == versions.begin() ? *later : *std::prev(later);
}

absl::StatusOr<onnx::FunctionProto> BodyOf(const onnx::OpSchema& schema, int version,
                                           const onnx::NodeProto& call,
                                           const std::vector<onnx::TypeProto>& input_types) {
  try {
    schema.Verify(call);
    if (schema.HasFunction()) {
      return *schema.GetFunction(BestVersion(schema.function_opset_versions(), version));
    }
    onnx::FunctionProto function;
    if (schema.BuildContextDependentFunction(
            onnx::FunctionBodyBuildContextImpl(call, input_types), function,
            BestVersion(schema.context_dependent_function_opset_versions(), version))) {
      return function;
    }
    return Unimplemented("ONNX defines no body for these types and attributes");
  } catch (const std::exception& error) {
    return InvalidArgument(error.what());
  }
}

}  // namespace

LocalFunctions::LocalFunctions(const onnx::ModelProto& model) {
  for (const onnx::FunctionProto& function : model.functions()) {
    functions_.insert(
        {{Domain(function.domain()), function.name(), function.overload()}, {&function}});
  }
}

LocalFunctions::Function* LocalFunctions::Find(const onnx::NodeProto& call) {
  if (functions_.empty()) return nullptr;
  const auto found = functions_.find({Domain(call.domain()), call.op_type(), call.overload()});
  return found == functions_.end() ? nullptr : &found->second;
}

absl::StatusOr<int64_t> LocalFunctions::Weigh(Function& function, int depth) {
  if (function.weight >= 0) return function.weight;
  if (depth > kMaxNesting) {
    return InvalidArgument("function '", function.proto->name(), "' is recursive, or is called ",
                           "more than ", kMaxNesting, " deep");
  }
  absl::StatusOr<int64_t> weight = OwnWeight(*function.proto);
  ForEachNode(function.proto->node(), [&](const onnx::NodeProto& node) {
    Function* callee = weight.ok() ? Find(node) : nullptr;
    if (!callee) return;
    const absl::StatusOr<int64_t> more = Weigh(*callee, depth + 1);
    weight = more.ok() ? std::min(*weight + *more, kMaxWeight + 1) : more;
  });
  function.weight = weight.value_or(-1);
  return weight;
}

absl::StatusOr<std::optional<Expansion>> LocalFunctions::Expand(const onnx::NodeProto& call,
                                                                const OperatorSets& operator_sets) {
  Function* function = Find(call);
  if (!function) return std::nullopt;
  SLUICE_ASSIGN_OR_RETURN(const int64_t weight, Weigh(*function, 0));
  if (spent_ + weight > kMaxWeight) return TooLarge();
  Arguments defaults;
  for (const AttributeProto& attribute : function->proto->attribute_proto()) {
    defaults[attribute.name()] = &attribute;
  }
  SLUICE_ASSIGN_OR_RETURN(Expansion expansion,
                          Instantiate(*function->proto, call, defaults, operator_sets));
  spent_ += OwnWeight(expansion.body);
  return expansion;
}

absl::StatusOr<std::optional<Expansion>> ExpandStandardFunction(
    const onnx::NodeProto& call, const OperatorSets& operator_sets,
    const std::vector<onnx::TypeProto>& input_types) {
  const auto set = operator_sets.find(Domain(call.domain()));
  if (set == operator_sets.end()) return std::nullopt;
  const int version = std::clamp<int64_t>(set->second, 0, INT32_MAX);
  const onnx::OpSchema* schema =
      onnx::OpSchemaRegistry::Schema(call.op_type(), version, set->first);
  if (!schema || !(schema->HasFunction() || schema->HasContextDependentFunction())) {
    return std::nullopt;
  }
  SLUICE_ASSIGN_OR_RETURN(const onnx::FunctionProto function,
                          BodyOf(*schema, version, call, input_types));
  Arguments defaults;
  for (const auto& [name, attribute] : schema->attributes()) {
    if (attribute.default_value.has_type()) defaults[name] = &attribute.default_value;
  }
  return Instantiate(function, call, defaults, operator_sets);
}

}  // namespace sluice
