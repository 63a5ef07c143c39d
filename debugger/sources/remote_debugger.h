// Putting a model's runs under the control of a debugger in another process.
#ifndef SLUICE_DEBUGGER_SOURCES_REMOTE_DEBUGGER_H_
#define SLUICE_DEBUGGER_SOURCES_REMOTE_DEBUGGER_H_

#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "graph_engine/model.h"
#include "graph_engine/trace/source_graph.h"

namespace sluice::debugger {

// Each run is a step. For one thread at a time.
class RemoteDebugger {
 public:
  // `address` is "HOST:PORT". `token` may be empty.
  static absl::StatusOr<std::unique_ptr<RemoteDebugger>> Connect(
      const std::string& address, const std::string& token, const Model& model,
      std::shared_ptr<const SourceGraph> source, int threads);
  virtual ~RemoteDebugger() = default;

  // Waits until the debugger wants the next step. Once it has failed, as it does when the debugger
  // terminates the program, it always does.
  virtual absl::Status BeforeRun(std::span<const Tensor> inputs) = 0;
  // Lets the debugger look at the last step, until it goes on.
  virtual absl::Status Finish() = 0;
};

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_SOURCES_REMOTE_DEBUGGER_H_
