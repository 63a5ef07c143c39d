#include "graph_engine/onnx/import.h"

#include "graph_engine/onnx/import_graph.h"
#include "graph_engine/onnx/proto_file.h"
#include "onnx/onnx_pb.h"

namespace sluice {
namespace {

constexpr std::string_view kWhat = "an ONNX model";

ModelMetadata MetadataOf(const onnx::ModelProto& model) {
  ModelMetadata metadata = {.producer_name = model.producer_name(),
                            .domain = model.domain(),
                            .description = model.doc_string(),
                            .graph_name = model.graph().name(),
                            .graph_description = model.graph().doc_string(),
                            .version = model.model_version()};
  for (const onnx::StringStringEntryProto& entry : model.metadata_props()) {
    metadata.properties[entry.key()] = entry.value();
  }
  return metadata;
}

absl::StatusOr<Graph> ImportModel(onnx::ModelProto& model, const ExternalReader& external) {
  // The list of operator sets comes last, so a file cut just after its graph parses without it.
  if (model.graph().output().empty() || model.opset_import().empty()) {
    return DataLoss("expected ", kWhat, ", found no ",
                    model.graph().output().empty() ? "graph with outputs" : "operator sets",
                    ": the file is of another kind, or is truncated");
  }
  SLUICE_ASSIGN_OR_RETURN(Graph graph, ImportGraph(model, external));
  graph.metadata = MetadataOf(model);
  return graph;
}

}  // namespace

absl::StatusOr<Graph> ImportOnnx(const std::string& path) {
  onnx::ModelProto model;
  SLUICE_RETURN_IF_ERROR(ReadProtoFile(path, kWhat, model));
  return Annotate(ImportModel(model, FolderReader(path)), path);
}

absl::StatusOr<Graph> ImportOnnxBytes(std::string_view bytes, const ExternalReader& external) {
  onnx::ModelProto model;
  SLUICE_RETURN_IF_ERROR(
      ParseProto(bytes.size(), kWhat, [&] { return model.ParseFromString(bytes); }));
  return ImportModel(model, external);
}

}  // namespace sluice
