// `sluice debug serve`: the debugger's server.
#include <csignal>
#include <optional>
#include <utility>

#include "debugger/server.h"
#include "gflags/gflags.h"
#include "runtime/base/status.h"
#include "tools/cli/debug/batches.h"
#include "tools/cli/debug/commands.h"
#include "tools/cli/model_flags.h"
#include "tools/cli/output.h"
#include "tools/cli/serve/server_flags.h"

DEFINE_string(dump_root, "", "The folder under which clients may open dumps");

namespace sluice::cli {
namespace {

absl::StatusOr<debugger::LiveModel> OpenLive(const Invocation& invocation) {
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
  return debugger::LiveModel{model, source, settings.threads, next_inputs, PrintNote};
}

absl::Status Run(const Invocation& invocation) {
  debugger::ServerOptions options = {.dump_root = FLAGS_dump_root};
  SLUICE_ASSIGN_OR_RETURN(options.access, ReadAccessFlags(invocation));
  SLUICE_ASSIGN_OR_RETURN(const std::optional<int> port, ReadPortFlag(invocation, "port", 8080));
  options.port = *port;
  const Signals signals;
  if (invocation.operands.empty()) {
    SLUICE_RETURN_IF_ERROR(RefuseBatchFlags(invocation, "needs MODEL"));
    SLUICE_ASSIGN_OR_RETURN(options.grpc_port, ReadPortFlag(invocation, "grpc_port", 50051));
  } else {
    SLUICE_ASSIGN_OR_RETURN(options.live, OpenLive(invocation));
  }
  const net::Access access = options.access;
  SLUICE_ASSIGN_OR_RETURN(const auto server, debugger::Server::Start(std::move(options)));
  Table addresses = {{"HTTP", UrlOf(access, server->port())}};
  if (server->grpc_port()) addresses.push_back({"gRPC", access.Address(*server->grpc_port())});
  SLUICE_RETURN_IF_ERROR(Print(FormatTable(addresses)));
  for (int signal = 0; signal != SIGINT && signal != SIGTERM && !server->is_terminated();) {
    signal = signals.Await(std::chrono::seconds(1));
  }
  signals.Release();
  return absl::OkStatus();
}

}  // namespace

Command DebugServeCommand() {
  return {
      .name = "debug serve",
      .operands = {"[MODEL]"},
      .summary = "Step through a model, a remote program or dumps, by MindInsight's protocol",
      .description =
          "Serves the debugger's REST routes on port 8080. With MODEL, each batch of the data is "
          "a\n"
          "step. Without one it waits on port 50051 for a program, such as `sluice run "
          "--debugger`.\n"
          "Dumps under --dump_root can be opened either way.",
      .examples = {"sluice debug serve model.onnx --data=rows.mindrecord",
                   "sluice debug serve --dump_root=dumps"},
      .flags = WithBatchFlags(WithServerFlags({{"dump_root", "DIR"}})),
      .run = Run,
  };
}

}  // namespace sluice::cli
