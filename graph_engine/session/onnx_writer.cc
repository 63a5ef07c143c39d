#include "graph_engine/session/onnx_writer.h"

#include <algorithm>
#include <climits>
#include <set>
#include <utility>

#include "graph_engine/ir/onnx_dtype.h"
#include "graph_engine/onnx/type_proto.h"
#include "runtime/base/arithmetic.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

using onnx::AttributeProto;

// The version that goes with the builder's default operator set.
constexpr int kMlOperatorSet = 5;

int BitsInOnnx(DType dtype) {
  if (dtype == DType::kInt2 || dtype == DType::kUint2) return 2;
  return dtype == DType::kInt4 || dtype == DType::kUint4 || dtype == DType::kFloat4E2M1 ? 4 : 8;
}

// The first element of each byte is in its lowest bits.
std::string Pack(const Tensor& tensor, int bits) {
  std::string packed(CeilDiv(tensor.size() * bits, 8), '\0');
  for (int64_t i = 0; i < tensor.size(); ++i) {
    packed[i * bits / 8] |= (tensor.data<uint8_t>()[i] & ((1 << bits) - 1)) << (i * bits % 8);
  }
  return packed;
}

void CollectDomains(const onnx::GraphProto& graph, std::set<std::string>& domains) {
  for (const onnx::NodeProto& node : graph.node()) {
    domains.insert(node.domain());
    for (const AttributeProto& attribute : node.attribute()) {
      if (attribute.has_g()) CollectDomains(attribute.g(), domains);
    }
  }
}

}  // namespace

absl::Status WriteTensor(const Tensor& tensor, onnx::TensorProto& proto) {
  SLUICE_RETURN_IF_ERROR(ByteSize(tensor.dtype(), tensor.shape()).status());
  if (IsContainer(tensor.dtype())) {
    return InvalidArgument("expected numbers or strings, found ", tensor.dtype());
  }
  if (!tensor.has_data() && tensor.size() > 0) return InvalidArgument("the tensor has no data");
  proto.set_data_type(DTypeToOnnx(tensor.dtype()));
  proto.mutable_dims()->Assign(tensor.shape().begin(), tensor.shape().end());
  if (tensor.dtype() == DType::kString) {
    for (const std::string_view text : tensor.values<std::string_view>())
      proto.add_string_data(text);
  } else if (const int bits = BitsInOnnx(tensor.dtype()); bits < 8) {
    proto.set_raw_data(Pack(tensor, bits));
  } else {
    proto.set_raw_data(tensor.bytes(), tensor.byte_size());
  }
  return absl::OkStatus();
}

absl::Status WriteAttribute(const GraphBuilder::Attribute& attribute, AttributeProto& proto) {
  if (const auto* integer = std::get_if<int64_t>(&attribute)) {
    proto.set_type(AttributeProto::INT);
    proto.set_i(*integer);
  } else if (const auto* number = std::get_if<float>(&attribute)) {
    proto.set_type(AttributeProto::FLOAT);
    proto.set_f(*number);
  } else if (const auto* text = std::get_if<std::string>(&attribute)) {
    proto.set_type(AttributeProto::STRING);
    proto.set_s(*text);
  } else if (const auto* integers = std::get_if<std::vector<int64_t>>(&attribute)) {
    proto.set_type(AttributeProto::INTS);
    proto.mutable_ints()->Assign(integers->begin(), integers->end());
  } else if (const auto* numbers = std::get_if<std::vector<float>>(&attribute)) {
    proto.set_type(AttributeProto::FLOATS);
    proto.mutable_floats()->Assign(numbers->begin(), numbers->end());
  } else if (const auto* texts = std::get_if<std::vector<std::string>>(&attribute)) {
    proto.set_type(AttributeProto::STRINGS);
    proto.mutable_strings()->Assign(texts->begin(), texts->end());
  } else {
    proto.set_type(AttributeProto::TENSOR);
    return WriteTensor(std::get<Tensor>(attribute), *proto.mutable_t());
  }
  return absl::OkStatus();
}

absl::Status WriteType(DType dtype, const Shape& shape, onnx::ValueInfoProto& proto) {
  TensorType type = {dtype, Dims()};
  for (const int64_t size : shape) {
    if (size < -1) return InvalidArgument("expected sizes or -1, found ", ShapeToString(shape));
    type.dims->push_back(size == -1 ? Dim::Unknown() : size);
  }
  *proto.mutable_type() = ExportType(type);
  return absl::OkStatus();
}

absl::StatusOr<std::string> WriteModel(onnx::GraphProto graph, int operator_set) {
  onnx::ModelProto model;
  model.set_ir_version(onnx::IR_VERSION);
  std::set<std::string> domains = {""};
  CollectDomains(graph, domains);
  for (const std::string& domain : domains) {
    onnx::OperatorSetIdProto& id = *model.add_opset_import();
    id.set_domain(domain);
    id.set_version(domain.empty() ? operator_set : domain == "ai.onnx.ml" ? kMlOperatorSet : 1);
  }
  *model.mutable_graph() = std::move(graph);
  if (const size_t size = model.ByteSizeLong(); size > INT_MAX) {
    return InvalidArgument("expected constants of under 2 GiB in all, found ", size, " bytes");
  }
  return model.SerializeAsString();
}

}  // namespace sluice
