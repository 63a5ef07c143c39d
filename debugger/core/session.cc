#include "debugger/core/session.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace sluice::debugger {

std::vector<GraphRef> SessionState::GraphsOf(int rank) const {
  std::vector<GraphRef> graphs;
  std::ranges::copy_if(subject.graphs, std::back_inserter(graphs),
                       [&](const GraphRef& each) { return each.rank == rank; });
  return graphs;
}

std::optional<std::pair<GraphRef, NodeId>> SessionState::FindFull(const NodeKey& node) const {
  for (const GraphRef& graph : std::views::reverse(subject.graphs)) {
    if (graph.rank != node.rank || (!node.graph.empty() && node.graph != graph.tree->name))
      continue;
    if (const std::optional<NodeId> id = graph.tree->FindFull(node.full_name))
      return std::pair(graph, *id);
  }
  return std::nullopt;
}

void SessionState::Enter(Phase phase) {
  standing.can_recheck = false;
  if (std::exchange(standing.phase, phase) != phase) Announce();
}

void SessionState::Start(const Run& run) {
  note.clear();
  const bool rechecks =
      run.level == RunCommand::kRecheck || (standing.step == 0 && watchpoints.is_outdated());
  for (WatchCommand& command : watchpoints.TakeChanges()) queue_.push_back({std::move(command)});
  if (rechecks) queue_.push_back({Run{RunCommand::kRecheck}});
  if (run.level != RunCommand::kRecheck) queue_.push_back({run});
  Enter(Phase::kSending);
}

void SessionState::Pause() {
  // The program must still hear of its watchpoints, which count as sent.
  std::erase_if(queue_, [](const Queued& each) {
    const auto* command = std::get_if<Command>(&each.what);
    return !command || !std::holds_alternative<WatchCommand>(*command);
  });
  run_.reset();
  Enter(Phase::kSending);
}

void SessionState::Terminate() {
  events.Clear();
  run_.reset();
  queue_ = {{ExitCommand()}};
  Enter(Phase::kSending);
}

void SessionState::JumpTo(int64_t step) {
  Pause();
  note.clear();
  queue_.push_back({JumpCommand{step}});
  is_jumping_ = false;
  fetched_.reset();
  new_tensors_.clear();
  new_hits_.clear();
  Arrive({step});
  hits = {};
  is_jumping_ = true;
  standing.phase = Phase::kWaiting;
  events.Clear();
  Announce();
}

bool SessionState::Fetch(std::vector<TensorKey> keys, Detail detail, Event event) {
  constexpr size_t kMaxQueued = 1000;
  std::erase_if(keys,
                [&](const TensorKey& key) { return tensors.Has(key, standing.step, detail); });
  if (keys.empty()) return false;
  if (queue_.size() < kMaxQueued)
    queue_.push_back({ViewCommand{std::move(keys), detail}, std::move(event)});
  return true;
}

void SessionState::Arrive(const Position& position) {
  // What comes from before a jump is of no interest.
  if (is_jumping_) {
    new_hits_.clear();
    new_tensors_.clear();
    return;
  }
  const bool has_moved = position.step != position_.step || position.node != position_.node;
  if (position.step != position_.step) hits = {};
  position_ = position;
  if (has_moved) {
    const auto found = FindFull({.full_name = position.node});
    standing.step = position.step;
    standing.node =
        found && !position.node.empty() ? found->first.tree->nodes[found->second].name : "";
    if (!standing.node.empty()) standing.graph = found->first.tree->name;
    tensors.MoveTo(position.step);
    events.Clear();
    Announce();
  }
  if (standing.phase == Phase::kPending) {
    standing.phase = Phase::kWaiting;
    Announce(Event::kGraph);
  }
  for (Delivery& delivery : std::exchange(new_tensors_, {}))
    tensors.Add(std::move(delivery), standing.step);
  if (std::optional<Event> event = std::exchange(fetched_, std::nullopt)) {
    event->standing = standing;
    events.Add(*std::move(event));
  }
  for (const Hit& hit : new_hits_) {
    const auto found = FindFull(hit.tensor.node);
    const absl::StatusOr<const Watchpoint*> watchpoint = watchpoints.Find(hit.watchpoint);
    if (found && watchpoint.ok())
      hits.Add(found->first, found->second, hit, (*watchpoint)->condition);
  }
  if (!new_hits_.empty()) Announce(Event::kHits);
  if (!new_hits_.empty() || position.cannot_go_on ||
      (run_ && !run_->node.empty() && has_moved && run_->node == position.node)) {
    run_.reset();
  }
  new_hits_.clear();
}

std::optional<Command> SessionState::NextCommand() {
  if (!queue_.empty()) {
    Queued next = std::move(queue_.front());
    queue_.pop_front();
    fetched_ = std::move(next.then);
    if (auto* command = std::get_if<Command>(&next.what)) {
      if (std::holds_alternative<JumpCommand>(*command)) is_jumping_ = false;
      return std::move(*command);
    }
    run_ = std::get<Run>(next.what);
    if (run_->level == RunCommand::kRecheck) hits = {};
    Enter(Phase::kRunning);
  }
  if (run_) {
    const RunCommand command = {run_->level};
    if (run_->steps > 0) --run_->steps;
    const bool goes_on =
        command.level == RunCommand::kStep ? run_->steps != 0 : !run_->node.empty();
    if (!goes_on) run_.reset();
    return command;
  }
  if (standing.phase == Phase::kSending || standing.phase == Phase::kRunning)
    Enter(Phase::kWaiting);
  return std::nullopt;
}

void Session::Reset(Subject subject, Phase phase) {
  const Locked state(*this);
  ++resets_;
  *state = {};
  state->subject = std::move(subject);
  state->standing.phase = phase;
  state->Announce();
}

absl::StatusOr<Command> Session::Await(const Position& position, std::stop_token stop) {
  std::unique_lock lock(mutex_);
  if (state_.standing.phase != Phase::kMismatch && !state_.subject.backend.empty())
    state_.Arrive(position);
  const uint64_t resets = resets_;
  std::optional<Command> command = state_.NextCommand();
  changed_.notify_all();
  if (!command) {
    changed_.wait(lock, stop, [&] {
      return resets_ != resets || (command = state_.NextCommand()).has_value();
    });
    changed_.notify_all();
  }
  if (!command || stop.stop_requested()) return absl::CancelledError("the session has ended");
  return *std::move(command);
}

absl::Status Session::Report(std::vector<Hit> hits) {
  std::ranges::move(hits, std::back_inserter(Locked(*this)->new_hits_));
  return absl::OkStatus();
}

absl::Status Session::Deliver(std::vector<Delivery> tensors) {
  std::ranges::move(tensors, std::back_inserter(Locked(*this)->new_tensors_));
  return absl::OkStatus();
}

absl::StatusOr<TensorData> Session::AwaitTensor(const TensorKey& key, Detail detail,
                                                std::stop_token stop) {
  std::unique_lock lock(mutex_);
  if (state_.subject.dialect == Dialect::kBase) detail = Detail::kValues;
  const auto has_come = [&] { return state_.tensors.Has(key, state_.standing.step, detail); };
  if (!state_.subject.backend.empty() && state_.Fetch({key}, detail, {Event::kStanding})) {
    changed_.notify_all();
    // A pause, a jump or a reset drops the request.
    changed_.wait(lock, std::move(stop),
                  [&] { return has_come() || (state_.queue_.empty() && !state_.fetched_); });
  }
  if (!has_come()) return absl::UnavailableError("it was not sent");
  return state_.tensors.Find(key, state_.standing.step)->data;
}

std::pair<std::optional<Event>, std::string> Session::Poll(const std::string& cursor,
                                                           std::chrono::milliseconds patience,
                                                           std::stop_token stop) {
  std::unique_lock lock(mutex_);
  const std::string era = state_.events.era();
  changed_.wait_for(lock, std::move(stop), patience,
                    [&] { return state_.events.era() != era || state_.events.At(cursor); });
  if (state_.events.era() != era) return {std::nullopt, "0"};
  if (auto found = state_.events.At(cursor)) return *std::move(found);
  return {std::nullopt, cursor};
}

}  // namespace sluice::debugger
