// What passes between the debugger and what it debugs, in one process or over gRPC.
#ifndef SLUICE_DEBUGGER_CORE_LINK_H_
#define SLUICE_DEBUGGER_CORE_LINK_H_

#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "debugger/core/conditions.h"
#include "debugger/core/tensor_data.h"

namespace sluice::debugger {

// A leaf, as its program knows it.
struct NodeKey {
  int rank = 0;
  std::string graph;
  std::string full_name;
  std::string type;

  // A program knows a parameter by the last part of the name alone.
  bool is_parameter() const { return type == "Parameter"; }
  std::string_view own_name() const {
    return std::string_view(full_name).substr(is_parameter() ? full_name.rfind('/') + 1 : 0);
  }
};

struct TensorKey {
  NodeKey node;
  int slot = 0;
  bool previous = false;  // As it was a step earlier.
};

// Each has all of the one before.
enum class Detail { kShape, kStatistics, kValues };

struct ExitCommand {};
struct RunCommand {
  enum Level { kStep, kNode, kRecheck } level = kStep;
};
// For a dump.
struct JumpCommand {
  int64_t step = 0;
};
struct WatchCommand {
  int id = 0;
  std::optional<Condition> condition;  // Absent to delete it.
  std::vector<NodeKey> nodes;
};
struct ViewCommand {
  std::vector<TensorKey> tensors;
  Detail detail = Detail::kValues;
};
using Command = std::variant<ExitCommand, RunCommand, JumpCommand, WatchCommand, ViewCommand>;

struct Position {
  int64_t step = 0;
  std::string node;  // The full name of the one that has just run, if it stands within a step.
  bool cannot_go_on = false;  // The last command to run found no further step.
};

struct Hit {
  int watchpoint = 0;
  TensorKey tensor;
  Verdict verdict;
};

struct Delivery {
  TensorKey key;
  Detail detail = Detail::kValues;
  absl::StatusOr<TensorData> data;
};

// The debugger, as what it debugs sees it.
class Link {
 public:
  virtual ~Link() = default;

  // Says where the program stands, and waits for a command.
  virtual absl::StatusOr<Command> Await(const Position& position, std::stop_token stop) = 0;
  // These two take effect at the next Await.
  virtual absl::Status Report(std::vector<Hit> hits) = 0;
  virtual absl::Status Deliver(std::vector<Delivery> tensors) = 0;
};

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_CORE_LINK_H_
