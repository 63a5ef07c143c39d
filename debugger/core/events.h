// What has happened in a session, for clients that poll.
#ifndef SLUICE_DEBUGGER_CORE_EVENTS_H_
#define SLUICE_DEBUGGER_CORE_EVENTS_H_

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace sluice::debugger {

enum class Phase { kPending, kMismatch, kWaiting, kSending, kRunning };

// Where a session stands.
struct Standing {
  Phase phase = Phase::kPending;
  int64_t step = 0;
  std::string node;  // Its name in the tree.
  std::string graph;
  bool can_recheck = false;
  bool was_advised = false;  // The recommended watchpoints have been taken or declined.
};

// What a client said in asking for tensors, which it hears again when they have come.
using Echo = std::map<std::string, std::variant<int64_t, bool, std::string>>;

struct Event {
  enum Kind { kStanding, kGraph, kHits, kTensors, kFile };

  Kind kind = kStanding;
  Standing standing;
  Echo echo;
};

// The last thousand. A cursor from before it was cleared, or any other text, reads from the start.
class Events {
 public:
  void Add(Event event) {
    events_.push_back(std::move(event));
    if (events_.size() <= kMost) return;
    events_.pop_front();
    ++first_;
  }

  void Clear() { *this = Events(); }
  const std::string& era() const { return era_; }
  // The cursor after the last.
  std::string End() const { return absl::StrCat(era_, first_ + events_.size()); }

  // The event, and the cursor after it.
  std::optional<std::pair<Event, std::string>> At(std::string_view cursor) const {
    uint64_t number = 0;
    if (!absl::ConsumePrefix(&cursor, era_) || !absl::SimpleAtoi(cursor, &number) ||
        number < first_)
      number = first_;
    if (number - first_ >= events_.size()) return std::nullopt;
    return std::pair(events_[number - first_], absl::StrCat(era_, number + 1));
  }

 private:
  static constexpr size_t kMost = 1000;

  std::string era_ = absl::StrCat(absl::Hex(std::random_device()()), ":");
  std::deque<Event> events_;
  uint64_t first_ = 0;
};

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_CORE_EVENTS_H_
