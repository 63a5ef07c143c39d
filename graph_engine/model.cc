#include "graph_engine/model.h"

#include <utility>

#include "graph_engine/compiled/cache.h"
#include "graph_engine/compiled/model_file.h"
#include "graph_engine/compiler.h"
#include "graph_engine/plan/plan.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

using compiled::ModelFile;

absl::StatusOr<Plan> PlanOf(const ModelFile& file) {
  if (file.has_plan()) return file.ReadPlan();
  if (!file.options().cache_directory.empty()) return compiled::CompileCached(file);
  SLUICE_ASSIGN_OR_RETURN(Graph graph, file.Import());
  return Annotate(CompileGraph(std::move(graph), file.options()), file.name());
}

absl::StatusOr<Plan> PlanOf(Graph graph, const ModelOptions& options) {
  SLUICE_RETURN_IF_ERROR(options.Check());
  return options.cache_directory.empty() ? CompileGraph(std::move(graph), options)
                                         : compiled::CompileCached(std::move(graph), options);
}

}  // namespace

Model::Model(std::string name, ModelOptions options, Plan plan)
    : name_(std::move(name)),
      options_(std::make_shared<const ModelOptions>(std::move(options))),
      plan_(std::make_shared<const Plan>(std::move(plan))) {}

absl::StatusOr<Model> Model::Load(const std::string& path, const ModelOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(const ModelFile file, ModelFile::Open(path, options));
  SLUICE_ASSIGN_OR_RETURN(Plan plan, PlanOf(file));
  return Model(path, file.options(), std::move(plan));
}

absl::StatusOr<Model> Model::Parse(std::string_view bytes, std::string name,
                                   const ModelOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(const ModelFile file, ModelFile::Parse(bytes, name, options));
  SLUICE_ASSIGN_OR_RETURN(Plan plan, PlanOf(file));
  return Model(std::move(name), file.options(), std::move(plan));
}

absl::StatusOr<Model> Model::Compile(Graph graph, std::string name, const ModelOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(Plan plan, Annotate(PlanOf(std::move(graph), options), name));
  return Model(std::move(name), options, std::move(plan));
}

absl::StatusOr<Model> Model::CompileToFile(const std::string& path, const std::string& output,
                                           const ModelOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(const ModelFile file, ModelFile::Open(path, options));
  SLUICE_ASSIGN_OR_RETURN(Plan plan, file.CompileTo(output));
  return Model(path, file.options(), std::move(plan));
}

std::span<const Port> Model::inputs() const { return plan_->inputs; }
std::span<const Port> Model::outputs() const { return plan_->outputs; }
const ModelMetadata& Model::metadata() const { return plan_->metadata; }

}  // namespace sluice
