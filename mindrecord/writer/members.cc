#include "mindrecord/writer/members.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "mindrecord/shard_file.h"
#include "mindrecord/writer/file_system.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {
namespace {

using Path = std::filesystem::path;

// The files of a folder that may be shards.
absl::StatusOr<std::vector<std::string>> Candidates(const Path& folder) {
  SLUICE_ASSIGN_OR_RETURN(std::vector<std::string> names, ListFolder(folder));
  std::erase_if(names, [](const std::string& name) {
    return absl::StrContains(name, ".sluice-") || absl::StrContains(name, kDamaged);
  });
  return names;
}

// The number of the shard at `path`, if it is one of the data set that `header` is from.
std::optional<int64_t> MemberId(const Path& path, const Header& header) {
  const absl::StatusOr<ShardFile> shard = OpenShardFile(path);
  if (!shard.ok() || shard->header.shard_names != header.shard_names ||
      shard->header.description != header.description ||
      !CheckSameLayout(header, shard->header).ok()) {
    return std::nullopt;
  }
  return shard->header.shard_id;
}

// `name` itself, or else a shard that lists it.
absl::StatusOr<std::string> FindSoundShard(const Path& folder, const std::string& name) {
  const absl::Status error = OpenShardFile(folder / name).status();
  if (error.ok()) return name;
  if (!absl::IsNotFound(error) && !absl::IsDataLoss(error)) return error;
  SLUICE_ASSIGN_OR_RETURN(const std::vector<std::string> candidates, Candidates(folder));
  for (const std::string& other : candidates) {
    const absl::StatusOr<ShardFile> shard = OpenShardFile(folder / other);
    if (!shard.ok() || std::ranges::count(shard->header.shard_names, name) == 0) continue;
    const Header& header = shard->header;
    if (header.shard_names[header.shard_id] == other || !Exists(folder / name)) return other;
  }
  if (absl::IsNotFound(error)) return error;
  return DataLoss(error.message(),
                  "; no other shard's header gives the schema, so nothing was changed");
}

// The name of shard `id` if it was renamed as the header's own shard was to `name`: when "data1"
// has become "train-1.mr", "data2" is looked for as "train-2.mr".
std::string RenamedAlike(const Header& header, std::string name, int64_t id) {
  if (id == header.shard_id) return name;
  const int digits = static_cast<int>(absl::StrCat(header.shard_names.size() - 1).size());
  const size_t at = name.rfind(absl::StrFormat("%0*d", digits, header.shard_id));
  if (name == header.shard_names[header.shard_id] || at == name.npos) return header.shard_names[id];
  return name.replace(at, digits, absl::StrFormat("%0*d", digits, id));
}

// Looks through the folder for the shards in `unplaced`, which are not where `names` expects them.
absl::Status PlaceTheRest(const Path& folder, const std::vector<int64_t>& unplaced,
                          Members& members) {
  std::map<int64_t, std::vector<std::string>> files;  // By shard.
  SLUICE_ASSIGN_OR_RETURN(const std::vector<std::string> candidates, Candidates(folder));
  for (const std::string& name : candidates) {
    if (const auto id = MemberId(folder / name, members.header)) files[*id].push_back(name);
  }
  const auto rivals =
      std::ranges::find_if(files, [](const auto& shard) { return shard.second.size() > 1; });

  for (const int64_t id : unplaced) {
    const Path expected = folder / members.names[id];
    const absl::Status opened = OpenShardFile(expected).status();
    if (absl::IsDataLoss(opened)) continue;
    if (!opened.ok() && !absl::IsNotFound(opened)) return opened;
    if (!files.contains(id)) {
      if (!opened.ok() || MemberId(expected, members.header)) continue;
      return InvalidArgument(expected.string(), ": expected shard ", id, " of this data set, ",
                             "found a file of another; put the shard there, or move that file ",
                             "away to go on without it");
    }
    // With two data sets or copies in the folder, even a shard's only file may be the other's.
    if (rivals != files.end()) {
      return InvalidArgument(expected.string(), ": cannot tell which file is shard ", id, ", as ",
                             absl::StrJoin(rivals->second, " and "), " were written under one ",
                             "name; move this data set's files to a folder of their own");
    }
    members.names[id] = files[id].front();
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Members> FindMembers(const Path& folder, const std::string& name) {
  SLUICE_ASSIGN_OR_RETURN(const std::string sound, FindSoundShard(folder, name));
  SLUICE_ASSIGN_OR_RETURN(ShardFile shard, OpenShardFile(folder / sound));
  SLUICE_ASSIGN_OR_RETURN(const std::string text, ReadHeaderText(folder / sound));
  Members members{std::move(shard.header), ParseExtras(text)};

  std::vector<int64_t> unplaced;
  for (int64_t id = 0; id < std::ssize(members.header.shard_names); ++id) {
    members.names.push_back(RenamedAlike(members.header, sound, id));
    if (MemberId(folder / members.names.back(), members.header) != id) unplaced.push_back(id);
  }
  if (!unplaced.empty()) SLUICE_RETURN_IF_ERROR(PlaceTheRest(folder, unplaced, members));

  std::vector<std::string> sorted = members.names;
  std::ranges::sort(sorted);
  if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end()) {
    return InvalidArgument((folder / *twice).string(), ": it holds one shard under the name of ",
                           "another, which is missing; give it its own name");
  }
  return members;
}

}  // namespace sluice::mindrecord
