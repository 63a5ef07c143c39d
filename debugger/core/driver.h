// Obeys a debugger, on behalf of a source of tensors.
#ifndef SLUICE_DEBUGGER_CORE_DRIVER_H_
#define SLUICE_DEBUGGER_CORE_DRIVER_H_

#include <cstdint>
#include <map>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "debugger/core/link.h"

namespace sluice::debugger {

// The tensors of the current step, and of the one before.
class Source {
 public:
  virtual ~Source() = default;

  // The full names of the operators, in running order.
  virtual std::span<const std::string> Order() const = 0;
  virtual std::vector<int> SlotsOf(const NodeKey& node) = 0;
  virtual absl::StatusOr<TensorData> Read(const TensorKey& key) = 0;
  // False if it is known, more cheaply than by reading them, that all operators' tensors are
  // finite.
  virtual bool MayOverflow() { return true; }
};

// A step has run, as far as the source goes, before its first node is shown. Going node by node
// only moves the place up to which tensors can be seen.
//
//   while (driver.AwaitStep() == Driver::kNextStep) { source.Load(...); driver.Enter(++step); }
class Driver {
 public:
  enum Wish { kNextStep, kJump, kExit };

  Driver(Source& source, Link& link, std::stop_token stop)
      : source_(source), link_(link), stop_(std::move(stop)) {}

  // Obeys commands until one needs its caller. After kNextStep the caller calls Enter, or else
  // there is no next step. After kJump, it moves the source to step().
  absl::StatusOr<Wish> AwaitStep();
  absl::Status Enter(int64_t step);

  int64_t step() const { return position_.step; }

 private:
  // Shows the operators up to `end`, and reports their hits.
  absl::Status RunTo(size_t end);
  // Of the operators in that range, and with the first of them the parameters.
  absl::Status Check(size_t begin, size_t end);
  absl::Status View(const ViewCommand& view);
  // Parameters, and what is not in the order, are at 0, and operators count from 1.
  size_t PlaceOf(const NodeKey& node);

  Source& source_;
  Link& link_;
  const std::stop_token stop_;
  Position position_;
  std::optional<size_t> shown_;  // How many operators, unless it is all.
  RunCommand::Level wanted_level_ = RunCommand::kStep;
  std::map<int, WatchCommand> watches_;
  absl::flat_hash_map<std::string_view, size_t> places_;
};

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_CORE_DRIVER_H_
