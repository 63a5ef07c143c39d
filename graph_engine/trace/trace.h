// Every tensor of one run, by the user's names.
#ifndef SLUICE_GRAPH_ENGINE_TRACE_TRACE_H_
#define SLUICE_GRAPH_ENGINE_TRACE_TRACE_H_

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "graph_engine/trace/source_graph.h"

namespace sluice {

// It has the optimised run's own tensors where its steps end. One that fusion removed is recomputed
// from those, by the plain operators. For one thread at a time.
class Trace {
 public:
  // It keeps nothing but the inputs, which must own their memory.
  Trace(std::shared_ptr<const SourceGraph> source, std::span<const Tensor> inputs,
        ThreadPool& pool);

  const SourceGraph& source() const { return *source_; }
  // That of the run. After an error, the tensors before the node at fault can still be had.
  const absl::Status& status() const { return status_; }

  absl::StatusOr<Tensor> Get(const Value& value);
  // Takes a tensor from another run on the same inputs. It must own its memory.
  void Keep(const Value& value, Tensor tensor) { kept_[&value] = std::move(tensor); }
  // Null unless it is an input or the run's own.
  const Tensor* Kept(const Value& value) const;

 private:
  friend class Tracer;
  using Tensors = absl::flat_hash_map<const Value*, Tensor>;

  std::shared_ptr<const SourceGraph> source_;
  ThreadPool* pool_;
  absl::Status status_;
  Tensors kept_;
  Tensors recomputed_;
  int64_t recomputed_bytes_ = 0;
};

// The model, compiled to keep tensors. Thread-safe.
class Tracer {
 public:
  // It keeps `kept`, or else the ends of all steps.
  static absl::StatusOr<Tracer> Make(std::shared_ptr<const SourceGraph> source,
                                     std::vector<const Value*> kept = {});

  Trace Run(std::span<const Tensor> inputs, ThreadPool& pool) const;

 private:
  Tracer() = default;

  std::shared_ptr<const SourceGraph> source_;
  std::vector<const Value*> kept_;
  Plan plan_;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_TRACE_TRACE_H_
