#include "mindrecord/writer/open_shards.h"

#include <algorithm>
#include <set>
#include <utility>

#include "mindrecord/shard_file.h"
#include "mindrecord/writer/checks.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {
namespace {

absl::Status CheckReplaceable(const std::string& path, bool overwrite) {
  if (!Exists(path)) return absl::OkStatus();
  std::error_code ignored;
  if (std::filesystem::exists(path, ignored) && !std::filesystem::is_regular_file(path, ignored)) {
    return InvalidArgument(path, ": cannot write: it exists and is not a regular file");
  }
  if (overwrite) return absl::OkStatus();
  return absl::AlreadyExistsError(path + ": already exists; to replace it, ask to overwrite");
}

// If the same name was last written with more shards, those past the new last one. Left there, they
// would be taken for part of the new data set by anyone who lists "name*".
std::vector<std::string> SurplusShards(const Transaction& transaction, const std::string& name,
                                       const std::vector<std::string>& new_names) {
  const absl::StatusOr<ShardFile> first = OpenShardFile(transaction.PathOf(new_names.front()));
  if (!first.ok()) return {};
  const std::vector<std::string>& old_names = first->header.shard_names;
  const auto expected = ShardPaths(name, static_cast<int>(old_names.size()));
  if (!expected.ok() || *expected != old_names) return {};
  std::vector<std::string> surplus;
  for (size_t i = new_names.size(); i < old_names.size(); ++i) {
    const absl::StatusOr<ShardFile> shard = OpenShardFile(transaction.PathOf(old_names[i]));
    if (shard.ok() && shard->header.shard_names == old_names) surplus.push_back(old_names[i]);
  }
  return surplus;
}

absl::Status SuggestRepair(const absl::Status& error, const std::string& path) {
  if (!absl::IsDataLoss(error) && !absl::IsNotFound(error)) return error;
  return {error.code(), absl::StrCat(error.message(), "; before appending, run `sluice record ",
                                     "repair ", path, "`")};
}

absl::StatusOr<ShardFile> OpenToAppend(const std::string& path, const Header& named,
                                       int64_t shard_id) {
  SLUICE_ASSIGN_OR_RETURN(ShardFile shard, OpenShardFile(path));
  if (shard.header.shard_names != named.shard_names || shard.header.shard_id != shard_id) {
    return DataLoss(path, ": expected shard ", shard_id, " of this data set, found another file");
  }
  SLUICE_RETURN_IF_ERROR(Annotate(CheckSameLayout(named, shard.header), path));
  if (shard.file.size() < shard.header.data_end) {
    return DataLoss(path, ": truncated: expected ", shard.header.data_end, " bytes, found ",
                    shard.file.size());
  }
  SLUICE_RETURN_IF_ERROR(CheckNotLinked(path));
  return shard;
}

absl::Status BeginAppend(Transaction& transaction, OpenShards& shards) {
  const std::vector<std::string>& names = shards.header.shard_names;
  Journal journal;
  std::vector<std::vector<RowGroup>> groups;
  for (int64_t id = 0; id < std::ssize(names); ++id) {
    SLUICE_ASSIGN_OR_RETURN(ShardFile shard,
                            OpenToAppend(transaction.PathOf(names[id]), shards.header, id));
    const auto size = static_cast<int64_t>(shard.file.size());
    journal.push_back(
        {.name = names[id], .old_size = size, .unused = UnusedTails(shard.header, size)});
    groups.push_back(std::move(shard.header.groups));
  }
  SLUICE_RETURN_IF_ERROR(transaction.Begin(std::move(journal)));
  for (int64_t id = 0; id < std::ssize(names); ++id) {
    shards.header.shard_id = id;
    shards.header.groups = std::move(groups[id]);
    SLUICE_ASSIGN_OR_RETURN(shards.writers.emplace_back(),
                            ShardWriter::Append(transaction, *shards.format, shards.header));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<OpenShards> CreateShards(Transaction& transaction, const std::string& name,
                                        Header header, bool overwrite) {
  OpenShards shards{.header = std::move(header)};
  const std::vector<std::string>& names = shards.header.shard_names;
  shards.format = std::make_unique<HeaderFormat>(shards.header, HeaderExtras().statistics);
  if (shards.format->FixedSize() > shards.header.header_size) {
    return InvalidArgument(transaction.PathOf(name), ": header size: expected at least ",
                           shards.format->FixedSize(), " bytes for the schema, the description ",
                           "and the shards' names, found ", shards.header.header_size);
  }

  SLUICE_RETURN_IF_ERROR(transaction.Claim(names));
  Journal journal;
  for (const std::string& shard : names) {
    SLUICE_RETURN_IF_ERROR(CheckReplaceable(transaction.PathOf(shard), overwrite));
    SLUICE_RETURN_IF_ERROR(CheckReplaceable(transaction.PathOf(shard + ".db"), overwrite));
    journal.push_back({.name = shard});
  }
  const std::vector<std::string> surplus = SurplusShards(transaction, name, names);
  SLUICE_RETURN_IF_ERROR(transaction.Claim(surplus));
  for (const std::string& shard : surplus) journal.push_back({.name = shard, .remove = true});
  SLUICE_RETURN_IF_ERROR(transaction.Begin(std::move(journal)));

  for (int64_t id = 0; id < std::ssize(names); ++id) {
    shards.header.shard_id = id;
    SLUICE_ASSIGN_OR_RETURN(shards.writers.emplace_back(),
                            ShardWriter::Create(transaction, *shards.format, shards.header));
  }
  return shards;
}

absl::StatusOr<OpenShards> ReopenShards(Transaction& transaction, const std::string& name) {
  const std::string path = transaction.PathOf(name);
  // Locks are taken in the shards' order, so that of two who try at once, one succeeds. What is
  // read before they are held is only a guess at that order.
  const absl::StatusOr<ShardFile> guess = OpenShardFile(path);
  if (guess.ok()) SLUICE_RETURN_IF_ERROR(transaction.Claim(guess->header.shard_names));
  SLUICE_RETURN_IF_ERROR(transaction.Claim({name}));
  SLUICE_ASSIGN_OR_RETURN(ShardFile named, OpenShardFile(path));
  SLUICE_RETURN_IF_ERROR(transaction.Claim(named.header.shard_names));

  OpenShards shards{.header = std::move(named.header)};
  const Header& header = shards.header;
  if (const std::string& written = header.shard_names[header.shard_id]; written != name) {
    SLUICE_RETURN_IF_ERROR(CheckNotLinked(path));
    return SuggestRepair(DataLoss(path, ": renamed: it was written as \"", written, "\""), path);
  }
  SLUICE_RETURN_IF_ERROR(Annotate(CheckIndexFields(header.schema, header.index_fields), path));
  SLUICE_ASSIGN_OR_RETURN(const std::string text, ReadHeaderText(path));
  const HeaderExtras extras = ParseExtras(text);
  shards.compression_size = extras.compression_size;
  shards.format = std::make_unique<HeaderFormat>(header, extras.statistics);
  SLUICE_RETURN_IF_ERROR(SuggestRepair(BeginAppend(transaction, shards), path));
  return shards;
}

}  // namespace sluice::mindrecord
