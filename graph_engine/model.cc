#include "graph_engine/model.h"

#include <utility>

#include "absl/strings/str_join.h"
#include "graph_engine/interface.h"
#include "graph_engine/onnx/import.h"
#include "graph_engine/ops/inference.h"
#include "graph_engine/passes/pipeline.h"
#include "graph_engine/plan/plan.h"
#include "runtime/base/status.h"
#include "runtime/threads/float_mode.h"

namespace sluice {
namespace {

absl::StatusOr<Plan> CompileGraph(Graph graph, const ModelOptions& options) {
  const ScopedFloatMode float_mode;
  SLUICE_RETURN_IF_ERROR(ApplyInterface(options, graph));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<std::string> unsupported, FindUnsupported(graph));
  if (!unsupported.empty())
    return Unimplemented("not supported: ", absl::StrJoin(unsupported, "; "));
  SLUICE_RETURN_IF_ERROR(
      RunPasses(StandardPasses(), graph, {options.disabled_passes, options.dump_directory}));
  return BuildPlan(std::move(graph));
}

}  // namespace

Model::Model(std::string name, ModelOptions options, Plan plan)
    : name_(std::move(name)),
      options_(std::make_shared<const ModelOptions>(std::move(options))),
      plan_(std::make_shared<const Plan>(std::move(plan))) {}

absl::StatusOr<Model> Model::Load(const std::string& path, const ModelOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(Graph graph, ImportOnnx(path));
  return Compile(std::move(graph), path, options);
}

absl::StatusOr<Model> Model::Parse(std::string_view bytes, std::string name,
                                   const ModelOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(Graph graph, Annotate(ImportOnnxBytes(bytes), name));
  return Compile(std::move(graph), std::move(name), options);
}

absl::StatusOr<Model> Model::Compile(Graph graph, std::string name, const ModelOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(Plan plan, Annotate(CompileGraph(std::move(graph), options), name));
  return Model(std::move(name), options, std::move(plan));
}

std::span<const Port> Model::inputs() const { return plan_->inputs; }
std::span<const Port> Model::outputs() const { return plan_->outputs; }
const ModelMetadata& Model::metadata() const { return plan_->metadata; }

}  // namespace sluice
