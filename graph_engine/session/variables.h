// The variables of a session.
#ifndef SLUICE_GRAPH_ENGINE_SESSION_VARIABLES_H_
#define SLUICE_GRAPH_ENGINE_SESSION_VARIABLES_H_

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graph_engine/session/session.h"
#include "runtime/tensor/tensor.h"

namespace sluice {

// A variable's elements are never written: an assignment replaces its tensor. So a run reads the
// handles under a brief lock, and needs none while it computes. Thread-safe.
class Variables {
 public:
  // It lasts as long as the Variables do, and only they look inside.
  using Handle = Tensor*;

  explicit Variables(std::optional<int64_t> byte_limit) : byte_limit_(byte_limit) {}

  // Finds each variable, which must have the type and shape of its tensor, or makes it of zeros.
  // After a failure, none has been made.
  absl::StatusOr<std::vector<Handle>> Declare(std::span<const NamedTensor> variables);

  // Each is atomic.
  void Read(std::span<const Handle> variables, std::span<Tensor> values) const;
  // Leaves the old values in `values`.
  void Exchange(std::span<const Handle> variables, std::span<Tensor> values);

  // To hold from reading variables until writing what was computed from them.
  std::unique_lock<std::mutex> TakeTurnToWrite() { return std::unique_lock(writer_); }

  // As Session::GetVariables.
  absl::StatusOr<std::vector<NamedTensor>> Copy(std::span<const std::string> names) const;

 private:
  const std::optional<int64_t> byte_limit_;
  std::mutex writer_;
  mutable std::mutex mutex_;
  std::map<std::string, Tensor> values_;
  int64_t bytes_ = 0;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_SESSION_VARIABLES_H_
