#include "graph_engine/model.h"

#include <unistd.h>

#include <filesystem>
#include <optional>
#include <utility>

#include "graph_engine/compiled/cache.h"
#include "graph_engine/compiled/model_file.h"
#include "graph_engine/compiler.h"
#include "graph_engine/plan/plan.h"
#include "graph_engine/timeline/timeline.h"
#include "graph_engine/trace/dump_writer.h"
#include "graph_engine/trace/source_graph.h"
#include "profiling/trace_file.h"
#include "runtime/base/status.h"
#include "runtime/spans/span.h"

namespace sluice {
namespace {

using compiled::ModelFile;

absl::StatusOr<Graph> Import(const ModelFile& file) {
  SLUICE_SPAN("load", "import");
  return file.Import();
}

absl::StatusOr<Plan> PlanOf(const ModelFile& file) {
  if (file.has_plan()) {
    SLUICE_SPAN("load", "read plan");
    return file.ReadPlan();
  }
  if (!file.options().cache_directory.empty()) return compiled::CompileCached(file);
  SLUICE_ASSIGN_OR_RETURN(Graph graph, Import(file));
  return Annotate(CompileGraph(std::move(graph), file.options()), file.name());
}

absl::StatusOr<Plan> PlanOf(Graph graph, const ModelOptions& options) {
  SLUICE_RETURN_IF_ERROR(options.Check());
  return options.cache_directory.empty() ? CompileGraph(std::move(graph), options)
                                         : compiled::CompileCached(std::move(graph), options);
}

std::string TracePath(const std::string& output) {
  std::error_code ignored;  // Creating the file reports it.
  if (output.ends_with('/')) std::filesystem::create_directories(output, ignored);
  if (!output.empty() && !std::filesystem::is_directory(output, ignored)) return output;
  return std::filesystem::path(output) / absl::StrCat("sluice_trace_", getpid(), ".json");
}

}  // namespace

absl::StatusOr<Model> Model::Make(std::string name, const ModelOptions& options,
                                  absl::FunctionRef<absl::Status(Model&)> load) {
  Model model;
  model.name_ = std::move(name);
  if (options.profiling) {
    SLUICE_ASSIGN_OR_RETURN(
        model.trace_, Annotate(profiling::TraceFile::Start(TracePath(options.profiling_output),
                                                           profiling::TraceFile::Mode::kJoin),
                               "ge.exec.profilingOptions"));
  }
  std::optional<Span> span;
  if (IsRecording()) span.emplace(InternLabel({"load", "load", model.name_}));
  SLUICE_RETURN_IF_ERROR(load(model));
  return model;
}

absl::Status Model::Set(const ModelOptions& options, absl::StatusOr<Plan> plan) {
  SLUICE_RETURN_IF_ERROR(plan.status());
  options_ = std::make_shared<const ModelOptions>(options);
  plan_ = std::make_shared<const Plan>(*std::move(plan));
  SLUICE_ASSIGN_OR_RETURN(network_, timeline::Network::Load(name_, *plan_, *options_));
  return absl::OkStatus();
}

absl::Status Model::StartDump(absl::FunctionRef<absl::StatusOr<Graph>()> import) {
  if (!options_->dump.enabled) return absl::OkStatus();
  SLUICE_ASSIGN_OR_RETURN(Graph graph, import());
  SLUICE_ASSIGN_OR_RETURN(const auto writer, DumpWriter::Create(std::move(graph), *options_));
  hook_ = std::make_shared<const Hook>(std::bind_front(&DumpWriter::OnRun, writer));
  return absl::OkStatus();
}

Model Model::WithHook(Hook hook) const {
  Model copy = *this;
  copy.hook_ = std::make_shared<const Hook>(std::move(hook));
  return copy;
}

absl::StatusOr<Model> Model::Load(const std::string& path, const ModelOptions& options) {
  return Make(path, options, [&](Model& model) -> absl::Status {
    SLUICE_ASSIGN_OR_RETURN(const ModelFile file, ModelFile::Open(path, options));
    SLUICE_RETURN_IF_ERROR(model.Set(file.options(), PlanOf(file)));
    return model.StartDump([&] { return Import(file); });
  });
}

absl::StatusOr<Model> Model::Parse(std::string_view bytes, std::string name,
                                   const ModelOptions& options) {
  return Make(std::move(name), options, [&](Model& model) -> absl::Status {
    SLUICE_ASSIGN_OR_RETURN(const ModelFile file, ModelFile::Parse(bytes, model.name_, options));
    SLUICE_RETURN_IF_ERROR(model.Set(file.options(), PlanOf(file)));
    return model.StartDump([&] { return Import(file); });
  });
}

absl::StatusOr<Model> Model::Compile(Graph graph, std::string name, const ModelOptions& options) {
  return Make(std::move(name), options, [&](Model& model) -> absl::Status {
    Graph copy = options.dump.enabled ? CopyGraph(graph) : Graph();
    SLUICE_RETURN_IF_ERROR(
        model.Set(options, Annotate(PlanOf(std::move(graph), options), model.name_)));
    return model.StartDump([&] { return std::move(copy); });
  });
}

absl::StatusOr<Model> Model::CompileToFile(const std::string& path, const std::string& output,
                                           const ModelOptions& options) {
  return Make(path, options, [&](Model& model) -> absl::Status {
    SLUICE_ASSIGN_OR_RETURN(const ModelFile file, ModelFile::Open(path, options));
    SLUICE_RETURN_IF_ERROR(model.Set(file.options(), file.CompileTo(output)));
    return model.StartDump([&] { return Import(file); });
  });
}

std::span<const Port> Model::inputs() const { return plan_->inputs; }
std::span<const Port> Model::outputs() const { return plan_->outputs; }
const ModelMetadata& Model::metadata() const { return plan_->metadata; }

}  // namespace sluice
