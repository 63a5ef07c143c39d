// The sessions of a server: the online one, what that is compared with, and the dumps that are
// open.
#ifndef SLUICE_DEBUGGER_REST_SESSIONS_H_
#define SLUICE_DEBUGGER_REST_SESSIONS_H_

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "debugger/core/session.h"
#include "debugger/sources/dump_root.h"

namespace sluice::debugger {

// Thread-safe.
class Sessions {
 public:
  static constexpr std::string_view kOnline = "0";
  static constexpr std::string_view kReference = "reference";

  explicit Sessions(std::optional<DumpRoot> root) : root_(std::move(root)) {}

  Session& online() const { return *online_; }
  // The first run of a comparison, of which the online one is the second.
  Session& reference() const { return *reference_; }

  // Returns the id, which is the same for a dump that is open.
  absl::StatusOr<std::string> OpenDump(const std::string& folder);
  absl::StatusOr<std::shared_ptr<Session>> Find(const std::string& id) const;
  absl::Status Close(const std::string& id);
  // By folder, the id.
  std::map<std::string, std::string> Dumps() const;
  // By id.
  std::map<std::string, std::shared_ptr<Session>> All() const;
  // Those that could be opened. Absent if there is no root.
  std::optional<std::vector<std::string>> FindDumps() const;

 private:
  struct OpenOne {
    std::string folder;
    DumpRoot::Path path;
    std::shared_ptr<Session> session;
    std::jthread driver;
  };

  const std::optional<DumpRoot> root_;
  const std::shared_ptr<Session> online_ = std::make_shared<Session>();
  const std::shared_ptr<Session> reference_ = std::make_shared<Session>();
  std::mutex opening_;
  mutable std::mutex mutex_;
  std::map<std::string, OpenOne> dumps_;
  int last_id_ = 0;
};

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_REST_SESSIONS_H_
