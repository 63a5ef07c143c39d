// Letting a job clean up before a signal ends the program.
#ifndef SLUICE_TOOLS_CLI_CREATE_DEFERRED_SIGNALS_H_
#define SLUICE_TOOLS_CLI_CREATE_DEFERRED_SIGNALS_H_

#include <array>
#include <csignal>

#include "absl/status/status.h"

namespace sluice::cli {

// While one exists, SIGHUP, SIGINT and SIGTERM are only noted, and its destructor passes the signal
// on. Declare it before whatever has files to remove. There is at most one at a time.
class DeferredSignals {
 public:
  DeferredSignals();
  DeferredSignals(const DeferredSignals&) = delete;
  DeferredSignals& operator=(const DeferredSignals&) = delete;
  ~DeferredSignals();

  // Fails once a signal has come.
  absl::Status Check() const;

 private:
  static constexpr std::array<int, 3> kSignals = {SIGHUP, SIGINT, SIGTERM};

  std::array<struct sigaction, kSignals.size()> earlier_{};
};

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_CREATE_DEFERRED_SIGNALS_H_
