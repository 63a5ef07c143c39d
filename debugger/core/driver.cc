#include "debugger/core/driver.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "runtime/base/status.h"

namespace sluice::debugger {

size_t Driver::PlaceOf(const NodeKey& node) {
  if (places_.empty()) {
    for (size_t place = 0; const std::string& name : source_.Order()) places_[name] = ++place;
  }
  const auto found = places_.find(node.full_name);
  return found == places_.end() ? 0 : found->second;
}

absl::StatusOr<Driver::Wish> Driver::AwaitStep() {
  for (;;) {
    SLUICE_ASSIGN_OR_RETURN(Command command, link_.Await(position_, stop_));
    position_.cannot_go_on = false;
    const size_t all = source_.Order().size();
    if (auto* watch = std::get_if<WatchCommand>(&command)) {
      const int id = watch->id;
      watches_.erase(id);
      if (watch->condition) watches_[id] = std::move(*watch);
    } else if (const auto* view = std::get_if<ViewCommand>(&command)) {
      SLUICE_RETURN_IF_ERROR(View(*view));
    } else if (const auto* jump = std::get_if<JumpCommand>(&command)) {
      position_ = {jump->step};
      shown_.reset();
      return kJump;
    } else if (const auto* run = std::get_if<RunCommand>(&command); !run) {
      return kExit;
    } else if (run->level == RunCommand::kRecheck) {
      SLUICE_RETURN_IF_ERROR(Check(0, shown_.value_or(all)));
    } else if (shown_) {
      SLUICE_RETURN_IF_ERROR(RunTo(run->level == RunCommand::kNode ? *shown_ + 1 : all));
      if (run->level == RunCommand::kStep) position_.node.clear();
    } else {
      wanted_level_ = run->level;
      position_.cannot_go_on = true;
      return kNextStep;
    }
  }
}

absl::Status Driver::Enter(int64_t step) {
  position_ = {step};
  shown_ = 0;
  const size_t all = source_.Order().size();
  SLUICE_RETURN_IF_ERROR(
      RunTo(wanted_level_ == RunCommand::kNode ? std::min<size_t>(1, all) : all));
  if (wanted_level_ == RunCommand::kStep) position_.node.clear();
  return absl::OkStatus();
}

absl::Status Driver::RunTo(size_t end) {
  const size_t begin = *shown_;
  shown_ = end < source_.Order().size() ? std::optional(end) : std::nullopt;
  if (end > 0) position_.node = source_.Order()[end - 1];
  return Check(begin, end);
}

absl::Status Driver::Check(size_t begin, size_t end) {
  // By place, so that the first hit is the first in the run, and each tensor is read once.
  std::map<std::tuple<size_t, int, std::string_view>,
           std::vector<std::pair<const NodeKey*, const WatchCommand*>>>
      watched;
  for (const auto& [id, watch] : watches_) {
    const Test test = watch.condition->kind->test;
    const bool is_clear =
        (test == Test::kOverflow || test == Test::kOperatorOverflow) && !source_.MayOverflow();
    for (const NodeKey& node : watch.nodes) {
      const size_t place = PlaceOf(node);
      if (place == 0 ? begin == 0 : place > begin && place <= end && !is_clear) {
        watched[{place, node.rank, node.full_name}].emplace_back(&node, &watch);
      }
    }
  }
  std::vector<Hit> hits;
  for (const auto& [place, watchers] : watched) {
    if (stop_.stop_requested()) break;
    const NodeKey& node = *watchers[0].first;
    for (const int slot : source_.SlotsOf(node)) {
      // One that cannot be read is no hit. Viewing it says why.
      absl::StatusOr<TensorData> tensor = source_.Read({node, slot});
      if (!tensor.ok() || !tensor->Summarize().ok()) continue;
      for (const auto& [same_node, watch] : watchers) {
        absl::StatusOr<Verdict> verdict =
            Judge(*watch->condition, *tensor, [&] { return source_.Read({node, slot, true}); });
        if (verdict.ok() && verdict->is_hit)
          hits.push_back({watch->id, {node, slot}, *std::move(verdict)});
      }
    }
  }
  return hits.empty() ? absl::OkStatus() : link_.Report(std::move(hits));
}

absl::Status Driver::View(const ViewCommand& view) {
  std::vector<Delivery> deliveries;
  for (const TensorKey& key : view.tensors) {
    absl::StatusOr<TensorData> data = absl::NotFoundError("its node has not run yet");
    if (key.previous || !shown_ || PlaceOf(key.node) <= *shown_) data = source_.Read(key);
    if (data.ok() && view.detail > Detail::kShape) {
      if (const absl::Status status = data->Summarize(); !status.ok()) data = status;
    }
    deliveries.push_back({key, view.detail, std::move(data)});
  }
  return link_.Deliver(std::move(deliveries));
}

}  // namespace sluice::debugger
