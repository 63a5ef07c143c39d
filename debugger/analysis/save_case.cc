#include "debugger/analysis/save_case.h"

#include <filesystem>
#include <set>

#include "graph_engine/session/onnx_writer.h"
#include "runtime/base/file.h"
#include "runtime/base/status.h"

namespace sluice::debugger {
namespace {

// The importer gives nodes the form of the newest set, and this is the newest that peers run.
constexpr int kOperatorSet = 26;

absl::Status WriteNode(const Node& node, std::set<const Value*>& constants,
                       onnx::GraphProto& graph) {
  onnx::NodeProto& proto = *graph.add_node();
  const size_t colons = node.op.find("::");
  proto.set_name(node.name);
  proto.set_op_type(colons == node.op.npos ? node.op : node.op.substr(colons + 2));
  if (colons != node.op.npos) proto.set_domain(node.op.substr(0, colons));
  for (const Value* output : node.outputs) proto.add_output(output->name());
  for (const Value* input : node.inputs) {
    proto.add_input(input ? input->name() : "");
    if (!input || !input->is_constant() || !constants.insert(input).second) continue;
    onnx::TensorProto& weights = *graph.add_initializer();
    weights.set_name(input->name());
    SLUICE_RETURN_IF_ERROR(WriteTensor(input->constant(), weights));
  }
  for (const auto& [key, attribute] : node.attributes) {
    onnx::AttributeProto& written = *proto.add_attribute();
    written.set_name(key);
    SLUICE_RETURN_IF_ERROR(std::visit(
        [&]<typename T>(const T& value) {
          if constexpr (std::is_same_v<T, std::shared_ptr<Graph>>) {
            return Unimplemented(node.Describe(),
                                 ": a node with a subgraph cannot be saved as a case");
          } else if constexpr (std::is_same_v<T, Shape>) {
            return WriteAttribute(std::vector<int64_t>(value.begin(), value.end()), written);
          } else {
            return WriteAttribute(value, written);
          }
        },
        attribute));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status SaveCase(const SourceGraph::Piece& piece, const Tensor& expected,
                      const std::string& folder) {
  const std::filesystem::path model = std::filesystem::path(folder) / "model.onnx";
  const std::filesystem::path data = model.parent_path() / "test_data_set_0";
  std::error_code ignored;  // Writing a file reports it.
  if (exists(model, ignored))
    return absl::AlreadyExistsError(model.string() + ": it is there already");
  onnx::GraphProto graph;
  graph.set_name("case");
  std::set<const Value*> constants;
  for (const Node& node : piece.graph.nodes())
    SLUICE_RETURN_IF_ERROR(WriteNode(node, constants, graph));
  create_directories(data, ignored);
  const auto write_port = [&](const std::string& name, const Tensor& tensor,
                              const std::string& file, onnx::ValueInfoProto& port) {
    port.set_name(name);
    SLUICE_RETURN_IF_ERROR(WriteType(tensor.dtype(), tensor.shape(), port));
    onnx::TensorProto proto;
    proto.set_name(name);
    SLUICE_RETURN_IF_ERROR(WriteTensor(tensor, proto));
    return WriteFileAtomically(data / file, proto.SerializeAsString());
  };
  for (size_t i = 0; i < piece.inputs.size(); ++i) {
    SLUICE_RETURN_IF_ERROR(write_port(piece.graph.inputs()[i]->name(), piece.inputs[i],
                                      absl::StrCat("input_", i, ".pb"), *graph.add_input()));
  }
  SLUICE_RETURN_IF_ERROR(
      write_port(piece.graph.outputs()[0].name, expected, "output_0.pb", *graph.add_output()));
  SLUICE_ASSIGN_OR_RETURN(const std::string bytes, WriteModel(std::move(graph), kOperatorSet));
  return WriteFileAtomically(model, bytes);
}

}  // namespace sluice::debugger
