#include "graph_engine/compiler.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "graph_engine/interface.h"
#include "graph_engine/ops/inference.h"
#include "graph_engine/passes/pipeline.h"
#include "graph_engine/precision.h"
#include "runtime/base/status.h"
#include "runtime/spans/span.h"
#include "runtime/tensor/buffer.h"
#include "runtime/threads/float_mode.h"

namespace sluice {
namespace {

// The passes begin by inferring types, which stops at the first thing that is missing.
absl::Status Explain(const absl::Status& error, Graph& graph) {
  if (absl::IsInternal(error)) return error;
  const absl::StatusOr<std::vector<std::string>> unsupported = FindUnsupported(graph);
  if (!unsupported.ok()) return absl::IsUnimplemented(error) ? unsupported.status() : error;
  if (unsupported->empty()) return error;
  return Unimplemented("not supported: ", absl::StrJoin(*unsupported, "; "));
}

}  // namespace

absl::StatusOr<Plan> CompileGraph(Graph graph, const ModelOptions& options) {
  SLUICE_RETURN_IF_ERROR(ApplyInterface(options, graph));
  return Lower(std::move(graph), options);
}

absl::StatusOr<Plan> Lower(Graph graph, const ModelOptions& options) {
  const ScopedFloatMode float_mode;
  const ScopedBufferReuse reuse;
  SLUICE_ASSIGN_OR_RETURN(const Mixlist mixlist, ReadMixlist(options.mixlist));
  const absl::Status status = RunPasses(
      StandardPasses(), graph,
      {options.disabled_passes, options.dump_directory, options.precision == Precision::kMixed,
       ExactNodes(mixlist, graph), options.padding_mask});
  if (!status.ok()) return Explain(status, graph);
  SLUICE_SPAN("load", "pack weights");
  return BuildPlan(std::move(graph));
}

}  // namespace sluice
