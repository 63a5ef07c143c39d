// A session whose subject is in this process, on a thread of its own.
#ifndef SLUICE_DEBUGGER_SOURCES_LOCAL_RUN_H_
#define SLUICE_DEBUGGER_SOURCES_LOCAL_RUN_H_

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "debugger/core/session.h"
#include "debugger/sources/dump_root.h"
#include "graph_engine/model.h"
#include "graph_engine/trace/source_graph.h"

namespace sluice::debugger {

struct LiveModel {
  std::string title;
  Model model;
  std::shared_ptr<const SourceGraph> source;
  int threads = 1;
  // The inputs of the next step, which own their memory. There are none at the end.
  std::function<absl::StatusOr<std::optional<std::vector<Tensor>>>()> next;
  // For the end of the data, and errors.
  std::function<void(std::string_view)> note;
};

using StartRun = std::function<absl::StatusOr<std::jthread>(Session&)>;

// Each returns once the session is waiting. `session` must outlive the thread, which ends when it
// is told to stop or the session is terminated.
absl::StatusOr<std::jthread> DebugModel(LiveModel live, Session& session);
absl::StatusOr<std::jthread> DebugDump(const DumpRoot& root, const DumpRoot::Path& folder,
                                       Session& session);

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_SOURCES_LOCAL_RUN_H_
