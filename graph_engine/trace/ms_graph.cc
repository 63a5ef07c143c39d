#include "graph_engine/trace/ms_graph.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "runtime/base/status.h"
#include "runtime/base/text.h"
#include "runtime/tensor/convert.h"

namespace sluice {
namespace {

// In the order of DataType, from 1.
constexpr DType kTypes[] = {DType::kBool,   DType::kInt8,    DType::kInt16,   DType::kInt32,
                            DType::kInt64,  DType::kUint8,   DType::kUint16,  DType::kUint32,
                            DType::kUint64, DType::kFloat16, DType::kFloat32, DType::kFloat64};

// Beyond this, or with more than one float, a constant counts as a weight.
constexpr int64_t kMaxConstantElements = 16;

DType NearestMsType(DType dtype) {
  if (!IsNarrow(dtype) || dtype == DType::kFloat16) return dtype;
  return IsFloat(dtype) ? DType::kFloat32 : DType::kInt32;
}

void Describe(const TensorType& type, ms::Type& out) {
  out.set_data_type(ms::DT_TENSOR);
  out.mutable_tensor_type()->set_elem_type(ToMsType(NearestMsType(type.dtype)));
  // MindSpore writes a free rank as one size of -2.
  for (const Dim& size : type.dims.value_or(Dims{-2})) {
    out.mutable_tensor_type()->mutable_shape()->add_dim()->set_size(
        size.is_constant() ? size.value() : -1);
  }
}

void Describe(const Tensor& tensor, ms::Value& out) {
  out.set_dtype(ms::DT_TENSOR);
  ms::Tensor& described = *out.mutable_tensor_val();
  described.mutable_dims()->Assign(tensor.shape().begin(), tensor.shape().end());
  if (const absl::StatusOr<Tensor> plain = InMsType(tensor); plain.ok()) {
    described.set_data_type(ToMsType(plain->dtype()));
    if (tensor.size() <= kMaxConstantElements)
      described.set_tensor_content(plain->bytes(), plain->byte_size());
  }
}

void Describe(const Attribute& attribute, ms::Value& out) {
  if (const auto* integer = std::get_if<int64_t>(&attribute)) {
    out.set_dtype(ms::DT_INT64);
    out.set_int_val(*integer);
  } else if (const auto* number = std::get_if<float>(&attribute)) {
    out.set_dtype(ms::DT_FLOAT32);
    out.set_float_val(*number);
  } else if (const auto* text = std::get_if<std::string>(&attribute)) {
    out.set_dtype(ms::DT_STRING);
    out.set_str_val(Printable(*text));
  } else if (const auto* integers = std::get_if<Shape>(&attribute)) {
    out.set_dtype(ms::DT_INTS64);
    out.mutable_int_vals()->Assign(integers->begin(), integers->end());
  } else if (const auto* numbers = std::get_if<std::vector<float>>(&attribute)) {
    out.set_dtype(ms::DT_FLOATS32);
    out.mutable_float_vals()->Assign(numbers->begin(), numbers->end());
  } else if (const auto* texts = std::get_if<std::vector<std::string>>(&attribute)) {
    out.set_dtype(ms::DT_STRINGS);
    for (const std::string& each : *texts) out.add_str_vals(Printable(each));
  } else if (const auto* tensor = std::get_if<Tensor>(&attribute)) {
    Describe(*tensor, out);
  } else {
    out.set_dtype(ms::DT_GRAPH);
  }
}

class Describer {
 public:
  MsGraph Run(const Graph& graph) {
    result_.message.set_name("kernel_graph_0");
    result_.message.set_root_name("0");
    result_.message.set_is_onnx(true);
    for (const Node& node : graph.nodes()) {
      result_.operators.emplace_back(Unique(node.name, "/"), &node);
      ids_[&node] = absl::StrCat(result_.operators.size());
      taken_.insert(ids_[&node]);
    }
    for (const Value* input : graph.inputs()) NameOf(*input);
    for (const auto& [name, node] : result_.operators) AddOperator(name, *node);
    return std::move(result_);
  }

 private:
  // A dump's files have "_" for most punctuation, and MindInsight refuses markup.
  std::string Unique(std::string_view name, std::string_view separator) {
    std::string stem =
        absl::StrJoin(absl::StrSplit(Printable(name), '/', absl::SkipEmpty()), separator);
    std::ranges::replace_if(
        stem, [](char c) { return c == '<' || c == '>' || c == '"' || c == '\\'; }, '_');
    if (stem.empty()) stem = "_";
    std::string key = stem;
    std::ranges::replace_if(key, [](char c) { return c == '/' || c == '.' || c == ' '; }, '_');
    for (int& uses = uses_[key];;) {
      const std::string suffix = ++uses == 1 ? "" : absl::StrCat("#", uses);
      if (taken_.insert(key + suffix).second) return stem + suffix;
    }
  }

  std::string NameOf(const Value& value) {
    if (value.producer()) return ids_.at(value.producer());
    std::string& name = ids_[&value];
    if (!name.empty()) return name;
    name = Unique(value.name(), ".");
    if (value.is_constant() &&
        value.constant().size() <= (IsFloat(value.type.dtype) ? 1 : kMaxConstantElements)) {
      ms::NamedValue& constant = *result_.message.add_const_vals();
      constant.set_key(name);
      Describe(value.constant(), *constant.mutable_value());
    } else {
      ms::Port& parameter = *result_.message.add_parameters();
      parameter.set_name(name);
      parameter.set_is_weight(value.is_constant());
      Describe(value.type, *parameter.mutable_type());
      result_.parameters.emplace_back(name, &value);
    }
    return name;
  }

  void AddOperator(const std::string& name, const Node& node) {
    ms::Node& out = *result_.message.add_node();
    out.set_name(ids_.at(&node));
    out.set_full_name(name);
    out.set_op_type(Printable(node.op));
    out.set_scope(name.substr(0, name.rfind('/') == name.npos ? 0 : name.rfind('/')));
    for (const Value* input : node.inputs) {
      if (input) out.add_input()->set_name(NameOf(*input));
    }
    for (const auto& [key, attribute] : node.attributes) {
      ms::Node::Attribute& described = *out.add_attribute();
      described.set_name(Printable(key));
      Describe(attribute, *described.mutable_value());
    }
    ms::Type& type = *out.mutable_output_type();
    if (node.outputs.size() == 1) return Describe(node.output()->type, type);
    type.set_data_type(ms::DT_TUPLE);
    for (const Value* output : node.outputs)
      Describe(output->type, *type.mutable_sequence_type()->add_elem_types());
  }

  MsGraph result_;
  absl::flat_hash_map<const void*, std::string>
      ids_;  // Of nodes, and of values that no node makes.
  absl::flat_hash_map<std::string, int> uses_;
  absl::flat_hash_set<std::string> taken_;
};

}  // namespace

ms::DataType ToMsType(DType dtype) {
  const DType* found = std::ranges::find(kTypes, dtype);
  return found == std::end(kTypes) ? ms::DT_UNDEFINED
                                   : static_cast<ms::DataType>(found - kTypes + 1);
}

std::optional<DType> FromMsType(int type) {
  return type >= 1 && type <= std::ssize(kTypes) ? std::optional(kTypes[type - 1]) : std::nullopt;
}

absl::StatusOr<Tensor> InMsType(const Tensor& tensor) {
  if (IsIndirect(tensor.dtype()))
    return Unimplemented("it is ", tensor.dtype(), ", and not numbers");
  return ConvertTensor(tensor, NearestMsType(tensor.dtype()));
}

MsGraph MsGraph::Of(const SourceGraph& source) { return Describer().Run(source.graph()); }

}  // namespace sluice
