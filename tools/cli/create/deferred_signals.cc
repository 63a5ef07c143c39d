#include "tools/cli/create/deferred_signals.h"

#include <atomic>

namespace sluice::cli {
namespace {

std::atomic<int> pending_signal = 0;

}  // namespace

DeferredSignals::DeferredSignals() {
  struct sigaction note{};
  note.sa_handler = [](int number) { pending_signal = number; };
  note.sa_flags = SA_RESTART;
  for (size_t i = 0; i < kSignals.size(); ++i) {
    sigaction(kSignals[i], nullptr, &earlier_[i]);
    // A signal that the caller ignores, as nohup does SIGHUP, stays ignored.
    if (earlier_[i].sa_handler != SIG_IGN) sigaction(kSignals[i], &note, nullptr);
  }
}

DeferredSignals::~DeferredSignals() {
  for (size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &earlier_[i], nullptr);
  if (const int number = pending_signal.exchange(0)) raise(number);
}

absl::Status DeferredSignals::Check() const {
  return pending_signal == 0 ? absl::OkStatus() : absl::CancelledError("interrupted");
}

}  // namespace sluice::cli
