// Writing the tensors of runs in MindSpore's rank layout. docs/dumps.md describes it.
#ifndef SLUICE_GRAPH_ENGINE_TRACE_DUMP_WRITER_H_
#define SLUICE_GRAPH_ENGINE_TRACE_DUMP_WRITER_H_

#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "graph_engine/ir/graph.h"
#include "graph_engine/model_options.h"
#include "runtime/threads/thread_pool.h"

namespace sluice {

// Thread-safe.
class DumpWriter {
 public:
  // `imported` is as the importer gives it. It writes the graph and the settings, and fails if the
  // folder has a dump.
  static absl::StatusOr<std::shared_ptr<DumpWriter>> Create(Graph imported,
                                                            const ModelOptions& options);
  virtual ~DumpWriter() = default;

  // Counts a run, and if it is one of the chosen, runs the model again to write its tensors.
  virtual absl::Status OnRun(std::span<const Tensor> inputs, ThreadPool& pool) = 0;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_TRACE_DUMP_WRITER_H_
