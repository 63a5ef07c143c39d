#include "graph_engine/passes/pipeline.h"

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_join.h"
#include "graph_engine/ir/printer.h"
#include "graph_engine/ops/inference.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/passes/passes.h"
#include "runtime/base/file.h"
#include "runtime/base/status.h"
#include "runtime/spans/span.h"

namespace sluice {
namespace {

// No operator can run without it, so it cannot be switched off.
constexpr Pass kWidenHalves = {"widen_halves", WidenHalves};
constexpr Pass kFoldConstants = {"fold_constants", FoldConstants};
constexpr Pass kMergeDuplicates = {"merge_duplicates", MergeDuplicates};
constexpr Pass kSimplifyShapes = {"simplify_shapes", SimplifyShapes, /*repeat=*/true};

constexpr Pass kStandardPasses[] = {
    {"remove_dead_nodes", RemoveDeadNodes},
    {"use_integer_products", UseIntegerProducts},
    kFoldConstants,
    {"inline_branches", InlineBranches, /*repeat=*/true},
    kMergeDuplicates,
    kSimplifyShapes,
    // These look for the model's own spelling, before MatMul and the layout change.
    {"fuse_layer_norm", FuseLayerNorm},
    {"fuse_activations", FuseActivations},
    {"fuse_attention", FuseAttention},
    {"expand_batch_norm", ExpandBatchNorm},
    {"use_linear", UseLinear},
    {"use_channels_last", UseChannelsLast},
    // Those left Transposes to fold, share and cancel.
    kFoldConstants,
    kMergeDuplicates,
    kSimplifyShapes,
    {"fuse_epilogues", FuseEpilogues},
    {"fuse_quantizers", FuseQuantizers},
    {"read_heads_in_place", ReadHeadsInPlace},
    {"skip_unread_rows", SkipUnreadRows},
    {"use_winograd", UseWinograd},
    {"chain_convolutions", ChainConvolutions},
};

// Repeating is an optimisation, so it may stop early.
constexpr int kMaxRepeats = 8;

using Rewrite = absl::FunctionRef<absl::StatusOr<bool>(Graph&)>;

absl::StatusOr<bool> RunOnAllGraphs(Rewrite pass, Graph& graph) {
  bool changed = false;
  for (const Node& node : graph.nodes()) {
    for (Graph* subgraph : node.subgraphs()) {
      SLUICE_ASSIGN_OR_RETURN(const bool subgraph_changed, RunOnAllGraphs(pass, *subgraph));
      changed |= subgraph_changed;
    }
  }
  SLUICE_ASSIGN_OR_RETURN(const bool graph_changed, pass(graph));
  return changed || graph_changed;
}

absl::StatusOr<bool> RunVerified(std::string_view name, Rewrite pass, Graph& graph) {
  std::optional<Span> span;
  if (IsRecording()) span.emplace(InternLabel({"pass", name}));
  std::vector<TensorType> before;
  for (const Graph::Output& output : graph.outputs()) before.push_back(output.value->type);
  SLUICE_ASSIGN_OR_RETURN(const bool changed, RunOnAllGraphs(pass, graph));
  if (!changed) return false;
  SLUICE_RETURN_IF_ERROR(graph.Verify());
  SLUICE_RETURN_IF_ERROR(InferTypes(graph));
  for (size_t i = 0; i < before.size(); ++i) {
    const TensorType& after = graph.outputs()[i].value->type;
    if (after.dtype != before[i].dtype ||
        (after.dims && before[i].dims && !CheckDims("", after, *before[i].dims).ok())) {
      return Internal("output '", graph.outputs()[i].name, "' changed from ", before[i].ToString(),
                      " to ", after.ToString());
    }
  }
  return true;
}

absl::Status CheckNames(std::span<const Pass> passes, const std::vector<std::string>& names) {
  std::set<std::string_view> known = {"all"};
  for (const Pass& pass : passes) known.insert(pass.name);
  for (const std::string& name : names) {
    if (!known.contains(name)) {
      return InvalidArgument("expected a pass (", absl::StrJoin(known, ", "), "), found '", name,
                             "'");
    }
  }
  return absl::OkStatus();
}

absl::Status Dump(const Graph& graph, const std::string& directory, int number,
                  std::string_view name) {
  if (directory.empty()) return absl::OkStatus();
  std::error_code ignored;  // Writing the file reports it.
  std::filesystem::create_directories(directory, ignored);
  return WriteFileAtomically(
      absl::StrCat(directory, "/", absl::Dec(number, absl::kZeroPad2), "_", name, ".txt"),
      PrintGraph(graph));
}

}  // namespace

std::span<const Pass> StandardPasses() { return kStandardPasses; }

absl::Status RunPasses(std::span<const Pass> passes, Graph& graph, const PipelineOptions& options) {
  SLUICE_RETURN_IF_ERROR(CheckNames(passes, options.disabled_passes));
  {
    SLUICE_SPAN("load", "infer types");
    SLUICE_RETURN_IF_ERROR(InferTypes(graph));
  }
  int dumps = 0;
  SLUICE_RETURN_IF_ERROR(Dump(graph, options.dump_directory, dumps++, "input"));
  SLUICE_RETURN_IF_ERROR(
      Annotate(RunVerified(kWidenHalves.name, kWidenHalves.run, graph), "pass ", kWidenHalves.name)
          .status());
  const auto run = [&](std::string_view name, Rewrite pass, int rounds = 1) -> absl::Status {
    for (int round = 0; round < rounds; ++round) {
      SLUICE_ASSIGN_OR_RETURN(const bool changed,
                              Annotate(RunVerified(name, pass, graph), "pass ", name));
      if (!changed) break;
      SLUICE_RETURN_IF_ERROR(Dump(graph, options.dump_directory, dumps++, name));
    }
    return absl::OkStatus();
  };
  for (const Pass& pass : passes) {
    const auto names_it = [&](const std::string& name) {
      return name == pass.name || name == "all";
    };
    if (std::ranges::any_of(options.disabled_passes, names_it)) continue;
    SLUICE_RETURN_IF_ERROR(run(pass.name, pass.run, pass.repeat ? kMaxRepeats : 1));
  }
  if (!options.padding_mask.empty()) {
    SLUICE_RETURN_IF_ERROR(
        run("skip_padding", [&](Graph& each) { return SkipPadding(each, options.padding_mask); }));
  }
  if (!options.mixed_precision) return absl::OkStatus();
  return run("narrow_products",
             [&](Graph& each) { return NarrowProducts(each, options.exact_nodes); });
}

}  // namespace sluice
