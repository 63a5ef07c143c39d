#include "graph_engine/onnx/import.h"

#include <exception>
#include <memory>
#include <utility>
#include <vector>

#include "graph_engine/ir/onnx_dtype.h"
#include "graph_engine/onnx/proto_file.h"
#include "graph_engine/onnx/scopes.h"
#include "graph_engine/onnx/tensor_proto.h"
#include "graph_engine/onnx/upgrade.h"
#include "onnx/inliner/inliner.h"
#include "onnx/onnx_pb.h"

namespace sluice {
namespace {

using onnx::AttributeProto;

bool IsOnnxDomain(std::string_view domain) { return domain.empty() || domain == "ai.onnx"; }

// Sizes of one name must be equal, except under the names that exporters give to any free size.
Dim ImportDim(const onnx::TensorShapeProto::Dimension& dim) {
  if (dim.has_dim_value() && dim.dim_value() >= 0) return dim.dim_value();
  const std::string& name = dim.dim_param();
  const bool anonymous = name.empty() || name[0] == '?' || name == "None" || name == "-1";
  return anonymous ? Dim::Unknown() : Dim::Symbol(name);
}

absl::StatusOr<TensorType> ImportType(const onnx::TypeProto& proto) {
  if (!proto.has_tensor_type()) return Unimplemented("only tensors are supported");
  TensorType type;
  SLUICE_ASSIGN_OR_RETURN(type.dtype, DTypeFromOnnx(proto.tensor_type().elem_type()));
  if (!proto.tensor_type().has_shape()) return type;
  type.dims.emplace();
  Shape known;
  for (const auto& dim : proto.tensor_type().shape().dim()) {
    type.dims->push_back(ImportDim(dim));
    known.push_back(std::max<int64_t>(dim.dim_value(), 0));
  }
  SLUICE_RETURN_IF_ERROR(ByteSize(type.dtype, known).status());
  return type;
}

// What a Constant node with this attribute gives.
absl::StatusOr<Tensor> AsConstant(const Attribute& attribute) {
  if (const auto* x = std::get_if<Tensor>(&attribute)) return *x;
  if (const auto* x = std::get_if<int64_t>(&attribute)) return Tensor::From<int64_t>({}, {*x});
  if (const auto* x = std::get_if<float>(&attribute)) return Tensor::From<float>({}, {*x});
  if (const auto* x = std::get_if<Shape>(&attribute)) return Tensor::From({std::ssize(*x)}, *x);
  if (const auto* x = std::get_if<std::vector<float>>(&attribute)) {
    return Tensor::From({std::ssize(*x)}, *x);
  }
  return Unimplemented("element type string is not supported");
}

// Imports one graph, and makes a Scope of its own for each subgraph.
class Scope {
 public:
  Scope(const std::string& path, int64_t operator_set) : path_(path), operator_set_(operator_set) {}

  // `captures` are values of the graph around this one.
  absl::StatusOr<Graph> Import(onnx::GraphProto& proto,
                               const std::vector<std::pair<std::string, Value*>>& captures = {}) {
    for (onnx::TensorProto& tensor : *proto.mutable_initializer()) {
      SLUICE_RETURN_IF_ERROR(Annotate(DefineConstant(tensor.name(), TakeTensor(tensor, path_)),
                                      "tensor '", tensor.name(), "'"));
    }
    for (const onnx::SparseTensorProto& tensor : proto.sparse_initializer()) {
      SLUICE_RETURN_IF_ERROR(
          DefineConstant(tensor.values().name(), Unimplemented("sparse data is not supported")));
    }
    for (const onnx::ValueInfoProto& input : proto.input()) {
      if (values_.contains(input.name())) continue;  // Old models list their weights as inputs.
      SLUICE_RETURN_IF_ERROR(Annotate(DefineInput(input), "input '", input.name(), "'"));
    }
    for (const auto& [name, outer] : captures) {
      values_.emplace(name, outer->is_constant() ? graph_.AddConstant(name, outer->constant())
                                                 : graph_.AddInput(name, {}));
    }
    SLUICE_ASSIGN_OR_RETURN(const std::vector<int> order, RunningOrder(proto));
    for (int index : order) {
      onnx::NodeProto& node = *proto.mutable_node(index);
      if (node.name().empty()) node.set_name(absl::StrCat(node.op_type(), "_", index));
      SLUICE_RETURN_IF_ERROR(Annotate(ImportNode(node), DescribeNode(node.name(), node.op_type())));
    }
    for (const onnx::ValueInfoProto& output : proto.output()) {
      SLUICE_ASSIGN_OR_RETURN(Value * value, Annotate(Find(output.name()), "an output"));
      graph_.AddOutput(output.name(), value);
    }
    return std::move(graph_);
  }

 private:
  absl::StatusOr<Value*> Find(const std::string& name) const {
    const auto found = values_.find(name);
    if (found == values_.end()) return InvalidArgument("nothing defines '", name, "'");
    return found->second;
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
    return Define(name, graph_.AddConstant(name, *tensor));
  }

  absl::Status DefineInput(const onnx::ValueInfoProto& input) {
    const absl::StatusOr<TensorType> type = ImportType(input.type());
    if (!type.ok()) return DefineUnsupported(input.name(), "Input", type.status());
    return Define(input.name(), graph_.AddInput(input.name(), *type));
  }

  absl::StatusOr<Attribute> ImportAttribute(
      AttributeProto& proto, const std::vector<std::pair<std::string, Value*>>& captures) {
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
        return TakeTensor(*proto.mutable_t(), path_);
      case AttributeProto::GRAPH: {
        SLUICE_ASSIGN_OR_RETURN(Graph graph,
                                Scope(path_, operator_set_).Import(*proto.mutable_g(), captures));
        return std::make_shared<Graph>(std::move(graph));
      }
      default:
        return Unimplemented("its type is not supported");
    }
  }

  absl::Status ImportNode(onnx::NodeProto& proto) {
    Node node = {.name = proto.name(), .op = proto.op_type(), .origins = {proto.name()}};
    if (!IsOnnxDomain(proto.domain())) node.op = absl::StrCat(proto.domain(), "::", node.op);
    for (const std::string& name : proto.input()) {
      SLUICE_ASSIGN_OR_RETURN(node.inputs.emplace_back(), name.empty() ? nullptr : Find(name));
    }
    std::vector<std::pair<std::string, Value*>> captures;
    for (const std::string& name : CapturedNames(proto)) {
      SLUICE_ASSIGN_OR_RETURN(Value * value, Find(name));
      captures.emplace_back(name, value);
      if (!value->is_constant()) node.inputs.push_back(value);
    }
    for (AttributeProto& attribute : *proto.mutable_attribute()) {
      absl::StatusOr<Attribute> imported =
          Annotate(ImportAttribute(attribute, captures), "attribute '", attribute.name(), "'");
      if (absl::IsUnimplemented(imported.status())) {
        absl::StrAppend(&node.op, " (", imported.status().message(), ")");
        continue;
      }
      SLUICE_ASSIGN_OR_RETURN(node.attributes[attribute.name()], std::move(imported));
    }

    std::vector<std::string> outputs(proto.output().begin(), proto.output().end());
    while (!outputs.empty() && outputs.back().empty()) outputs.pop_back();
    if (node.op == "Constant") {
      if (outputs.size() != 1 || node.attributes.size() != 1) {
        return InvalidArgument("expected one output and one attribute");
      }
      return DefineConstant(outputs[0], AsConstant(node.attributes.begin()->second));
    }
    UpgradeNode(operator_set_, graph_, node);
    const Node& added = graph_.AddNode(std::move(node), outputs);
    for (size_t i = 0; i < outputs.size(); ++i) {
      SLUICE_RETURN_IF_ERROR(Define(outputs[i], added.outputs[i]));
    }
    return absl::OkStatus();
  }

  const std::string& path_;
  const int64_t operator_set_;
  Graph graph_;
  absl::flat_hash_map<std::string, Value*> values_;  // By their names in the file.
};

absl::StatusOr<Graph> ImportModel(onnx::ModelProto& model, const std::string& path) {
  // The list of operator sets comes last, so a file cut just after its graph parses without it.
  if (model.graph().output().empty() || model.opset_import().empty()) {
    return DataLoss("expected an ONNX model, found no ",
                    model.graph().output().empty() ? "graph with outputs" : "operator sets",
                    ": the file is of another kind, or is truncated");
  }
  if (!model.functions().empty()) {
    try {
      onnx::inliner::InlineLocalFunctions(model, /*convert_version=*/true);
    } catch (const std::exception& error) {
      return InvalidArgument("cannot expand the model's functions: ", error.what());
    }
  }
  int64_t operator_set = 0;
  for (const onnx::OperatorSetIdProto& id : model.opset_import()) {
    if (IsOnnxDomain(id.domain())) operator_set = id.version();
  }
  return Scope(path, operator_set).Import(*model.mutable_graph());
}

}  // namespace

absl::StatusOr<Graph> ImportOnnx(const std::string& path) {
  onnx::ModelProto model;
  SLUICE_RETURN_IF_ERROR(ReadProtoFile(path, "an ONNX model", model));
  return Annotate(ImportModel(model, path), path);
}

absl::StatusOr<Graph> ImportOnnxBytes(std::string_view bytes) {
  onnx::ModelProto model;
  if (!model.ParseFromString(bytes)) return DataLoss("expected an ONNX model");
  return ImportModel(model, "");
}

}  // namespace sluice
