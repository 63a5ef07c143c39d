#include "debugger/rest/sessions.h"

#include "debugger/core/fault.h"
#include "debugger/sources/dump_layout.h"
#include "debugger/sources/local_run.h"
#include "runtime/base/status.h"

namespace sluice::debugger {
namespace {

// As in MindInsight.
constexpr size_t kMaxDumps = 2;

absl::Status NoSession(const std::string& id) {
  return Refuse(Fault::kNoSession, "Session ", id, " not found.");
}

}  // namespace

absl::StatusOr<std::string> Sessions::OpenDump(const std::string& folder) {
  if (!root_) return Refuse(Fault::kValue, "The server was started without --dump_root.");
  SLUICE_ASSIGN_OR_RETURN(const DumpRoot::Path path, root_->Resolve(folder));
  const std::lock_guard one_at_a_time(opening_);
  std::unique_lock lock(mutex_);
  std::erase_if(dumps_, [](const auto& each) {
    return Session::Locked(*each.second.session)->subject.backend.empty();
  });
  for (const auto& [id, dump] : dumps_) {
    if (dump.path == path) return id;
  }
  if (dumps_.size() >= kMaxDumps)
    return Refuse(Fault::kTooManySessions, "The number of sessions is over limitation.");
  lock.unlock();
  OpenOne dump = {folder, path, std::make_shared<Session>()};
  SLUICE_ASSIGN_OR_RETURN(dump.driver, DebugDump(*root_, folder, *dump.session));
  lock.lock();
  return dumps_.emplace(absl::StrCat(++last_id_), std::move(dump)).first->first;
}

absl::StatusOr<std::shared_ptr<Session>> Sessions::Find(const std::string& id) const {
  if (id == kOnline) return online_;
  if (id == kReference) return reference_;
  const std::lock_guard lock(mutex_);
  const auto found = dumps_.find(id);
  if (found == dumps_.end()) return NoSession(id);
  return found->second.session;
}

absl::Status Sessions::Close(const std::string& id) {
  if (id == kOnline)
    return Refuse(Fault::kValue, "The online session cannot be deleted; terminate it.");
  std::unique_lock lock(mutex_);
  const auto closed = dumps_.extract(id);
  lock.unlock();
  return closed ? absl::OkStatus() : NoSession(id);
}

std::map<std::string, std::string> Sessions::Dumps() const {
  const std::lock_guard lock(mutex_);
  std::map<std::string, std::string> ids;
  for (const auto& [id, dump] : dumps_) ids[dump.folder] = id;
  return ids;
}

std::map<std::string, std::shared_ptr<Session>> Sessions::All() const {
  std::map<std::string, std::shared_ptr<Session>> all = {{std::string(kOnline), online_},
                                                         {std::string(kReference), reference_}};
  const std::lock_guard lock(mutex_);
  for (const auto& [id, dump] : dumps_) all[id] = dump.session;
  return all;
}

std::optional<std::vector<std::string>> Sessions::FindDumps() const {
  return root_ ? std::optional(DumpLayout::FindAll(*root_)) : std::nullopt;
}

}  // namespace sluice::debugger
