#include <utility>

#include "graph_engine/session/session.h"
#include "graph_engine/session/session_state.h"
#include "runtime/base/status.h"

namespace sluice {

Engine::Engine() : state_(std::make_unique<State>()) {}

Engine::~Engine() { Finalize().IgnoreError(); }

absl::Status Engine::Initialize(const Options& options) {
  const std::lock_guard lock(state_->mutex);
  if (state_->options) {
    return state_->options->CheckUnchanged(options, "the engine is initialised; finalise it first");
  }
  SLUICE_ASSIGN_OR_RETURN(state_->options, OptionLevel().Override(options));
  return absl::OkStatus();
}

absl::Status Engine::Finalize() {
  std::vector<std::shared_ptr<Session::State>> sessions;
  {
    const std::lock_guard lock(state_->mutex);
    state_->options.reset();
    for (const auto& entry : std::exchange(state_->sessions, {})) {
      if (auto session = entry.lock()) sessions.push_back(std::move(session));
    }
    for (const auto& session : sessions) {
      session->Refuse(absl::FailedPreconditionError("the session's engine has been finalised"));
    }
  }
  for (const auto& session : sessions) session->Drain();
  return absl::OkStatus();
}

}  // namespace sluice
