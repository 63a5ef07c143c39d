// One thing being debugged: its graphs and watchpoints, and the control of its run.
#ifndef SLUICE_DEBUGGER_CORE_SESSION_H_
#define SLUICE_DEBUGGER_CORE_SESSION_H_

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "debugger/core/events.h"
#include "debugger/core/figures.h"
#include "debugger/core/link.h"
#include "debugger/core/tensor_cache.h"
#include "debugger/core/watchpoints.h"

namespace sluice::debugger {

// The generations of MindInsight's protocol.
enum class Dialect { kBase, k23 };

struct GraphRun {
  int64_t step = 0;
  std::string graph;
  bool has_data = false;
  std::vector<std::string> subgraphs;
};

struct Device {
  int rank = 0;
  std::string server = "localhost";
  int64_t id = 0;
  std::optional<std::string> address;
  int64_t steps = 0;
  absl::StatusOr<std::vector<GraphRun>> runs = std::vector<GraphRun>();
};

// What does not change while it is debugged.
struct Subject {
  Dialect dialect = Dialect::kBase;
  std::string backend;
  std::string version;
  std::string device_name;
  std::string address;
  std::optional<int64_t> steps;  // Only a dump has them.
  std::vector<Device> devices;
  std::vector<GraphRef> graphs;  // By rank, and then by number.
  std::string title;             // A remote program has none.
};

// The state of a session and the moves that its user can make. It knows no threads.
class SessionState {
 public:
  struct Run {
    RunCommand::Level level = RunCommand::kStep;
    int64_t steps = 1;  // Or -1, for no limit.
    std::string node;   // The full name of the one to run to.
  };

  std::vector<GraphRef> GraphsOf(int rank) const;
  bool is_waiting() const { return standing.phase == Phase::kWaiting; }

  // Continue, or recheck. The session must be waiting.
  void Start(const Run& run);
  void Pause();
  void Terminate();
  void JumpTo(int64_t step);
  // Asks for those of the tensors that it lacks, and returns whether there are any. `event` is
  // added when they have come.
  bool Fetch(std::vector<TensorKey> keys, Detail detail, Event event);
  void Announce(Event::Kind kind = Event::kStanding) { events.Add({kind, standing}); }

  Subject subject;
  Standing standing;
  Watchpoints watchpoints;
  Hits hits;
  TensorCache tensors;
  Events events;

  // It differs between subjects, even across processes.
  uint32_t identity = std::random_device()();
  std::string note;  // Why the last run went no further, or how its step failed.
  std::optional<DiffFigures> diff;
  // Of the current step, if it can be run again. It may be called without the lock.
  std::function<absl::StatusOr<Figures>()> time_nodes;

 private:
  friend class Session;

  struct Queued {
    std::variant<Command, Run> what;
    std::optional<Event> then;
  };

  void Enter(Phase phase);
  void Arrive(const Position& position);
  std::optional<Command> NextCommand();
  // Where several graphs have the name, in the last.
  std::optional<std::pair<GraphRef, NodeId>> FindFull(const NodeKey& node) const;

  std::deque<Queued> queue_;
  std::optional<Run> run_;
  Position position_;
  bool is_jumping_ = false;
  // What the next call of Await is to take in.
  std::vector<Hit> new_hits_;
  std::vector<Delivery> new_tensors_;
  std::optional<Event> fetched_;
};

// Thread-safe.
class Session final : public Link {
 public:
  // The state, for as long as it holds the lock.
  class Locked {
   public:
    explicit Locked(Session& session) : session_(session), lock_(session.mutex_) {}
    ~Locked() { session_.changed_.notify_all(); }

    SessionState* operator->() const { return &session_.state_; }
    SessionState& operator*() const { return session_.state_; }

   private:
    Session& session_;
    std::lock_guard<std::mutex> lock_;
  };

  // Forgets all, and ends any Await. The session is then pending until the subject's first Await.
  void Reset(Subject subject = {}, Phase phase = Phase::kPending);

  absl::StatusOr<Command> Await(const Position& position, std::stop_token stop) override;
  absl::Status Report(std::vector<Hit> hits) override;
  absl::Status Deliver(std::vector<Delivery> tensors) override;

  // At the current step. It asks for the tensor unless it has it.
  absl::StatusOr<TensorData> AwaitTensor(const TensorKey& key, Detail detail, std::stop_token stop);

  // The next event and the cursor after it. Without one it is the cursor to go on from.
  std::pair<std::optional<Event>, std::string> Poll(const std::string& cursor,
                                                    std::chrono::milliseconds patience,
                                                    std::stop_token stop);

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
  SessionState state_;
  uint64_t resets_ = 0;
};

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_CORE_SESSION_H_
