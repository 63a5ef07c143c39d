#include "tools/cli/run/watch_flags.h"

#include <string>

#include "debugger/sources/remote_debugger.h"
#include "gflags/gflags.h"
#include "graph_engine/trace/source_graph.h"
#include "runtime/base/status.h"
#include "tools/cli/serve/server_flags.h"

DEFINE_string(dump, "", "A folder to write every node's tensors to, for `sluice debug`");
DEFINE_string(debugger, "", "Runs under the control of the debugger that listens there");

namespace sluice::cli {

std::vector<Flag> WatchFlags() {
  return {{"dump", "DIR"}, {"debugger", "HOST:PORT"}, {"token_file", "FILE"}};
}

absl::Status WithWatchedModel(const Invocation& invocation, ModelSettings settings,
                              absl::FunctionRef<absl::Status(const Model&)> use) {
  if (invocation.Has("token_file") && !invocation.Has("debugger"))
    return UsageError("--token_file needs --debugger");
  if (invocation.Has("dump")) {
    settings.options.dump.enabled = true;
    settings.options.dump.path = FLAGS_dump;
  }
  if (settings.options.dump.enabled && invocation.Has("debugger"))
    return UsageError("expected a dump or --debugger, found both");
  const std::string& path = invocation.operands[0];
  SLUICE_ASSIGN_OR_RETURN(const Model model, Model::Load(path, settings.options));
  if (!invocation.Has("debugger")) return use(model);

  SLUICE_ASSIGN_OR_RETURN(const net::Access access, ReadAccessFlags(invocation));
  SLUICE_ASSIGN_OR_RETURN(const auto source, SourceGraph::Open(path, settings.options));
  SLUICE_ASSIGN_OR_RETURN(const auto remote,
                          debugger::RemoteDebugger::Connect(FLAGS_debugger, access.token, model,
                                                            source, settings.threads));
  SLUICE_RETURN_IF_ERROR(
      use(model.WithHook([&](std::span<const Tensor> inputs, ThreadPool& /*pool*/) {
        return remote->BeforeRun(inputs);
      })));
  return remote->Finish();
}

}  // namespace sluice::cli
