// `sluice debug serve`: the debugger's server.
#include <functional>
#include <optional>
#include <utility>

#include "debugger/server.h"
#include "gflags/gflags.h"
#include "runtime/base/status.h"
#include "tools/cli/debug/batches.h"
#include "tools/cli/debug/commands.h"
#include "tools/cli/debug/serving.h"
#include "tools/cli/model_flags.h"
#include "tools/cli/output.h"
#include "tools/cli/serve/server_flags.h"

DEFINE_string(dump_root, "", "The folder under which clients may open dumps");

namespace sluice::cli {
namespace {

absl::StatusOr<std::jthread> StartLive(const Invocation& invocation, debugger::Session& session) {
  if (invocation.Has("grpc_port")) return UsageError("expected MODEL or --grpc_port, found both");
  const std::string& path = invocation.operands[0];
  SLUICE_ASSIGN_OR_RETURN(const ModelSettings settings, ReadModelFlags(invocation));
  SLUICE_ASSIGN_OR_RETURN(const Model model, Model::Load(path, settings.options));
  SLUICE_ASSIGN_OR_RETURN(const debugger::NextBatch next, OpenBatches(invocation, model));
  SLUICE_ASSIGN_OR_RETURN(const auto source, SourceGraph::Open(path, settings.options));
  const auto next_inputs = [next]() -> absl::StatusOr<std::optional<std::vector<Tensor>>> {
    SLUICE_ASSIGN_OR_RETURN(std::optional<InputBatch> batch, next());
    return batch ? std::optional(std::move(batch->inputs)) : std::nullopt;
  };
  return debugger::DebugModel({path, model, source, settings.threads, next_inputs, PrintNote},
                              session);
}

absl::Status Run(const Invocation& invocation) {
  SLUICE_ASSIGN_OR_RETURN(debugger::ServerOptions options, ReadServerOptions(invocation));
  options.dump_root = FLAGS_dump_root;
  if (invocation.operands.empty()) {
    SLUICE_RETURN_IF_ERROR(RefuseBatchFlags(invocation, "needs MODEL"));
    SLUICE_ASSIGN_OR_RETURN(options.grpc_port, ReadPortFlag(invocation, "grpc_port", 50051));
  } else {
    options.live = std::bind_front(StartLive, std::cref(invocation));
  }
  return ServeDebugger(std::move(options));
}

}  // namespace

Command DebugServeCommand() {
  return {
      .name = "debug serve",
      .operands = {"[MODEL]"},
      .summary = "Step through a model, a remote program or dumps, in a browser",
      .description =
          "Serves the debugger's web page, and MindInsight's REST routes, on port 8080.\n"
          "With MODEL, each batch of the data is a step. Without one it waits on port 50051\n"
          "for a program, such as `sluice run --debugger`.\n"
          "Dumps under --dump_root can be opened either way.",
      .examples = {"sluice debug serve model.onnx --data=rows.mindrecord",
                   "sluice debug serve --dump_root=dumps"},
      .flags = WithBatchFlags(WithServerFlags({{"dump_root", "DIR"}})),
      .run = Run,
  };
}

}  // namespace sluice::cli
