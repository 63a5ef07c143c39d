#include "mindrecord/shard_set.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "mindrecord/fork_locks.h"
#include "mindrecord/index.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {
namespace {

namespace fs = std::filesystem;

// Counting reads a part of every row, which would be most of the time of opening a large data set.
constexpr int64_t kMaxCountedRows = 1'000'000;

bool Exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

std::string Absolute(const std::string& path) {
  std::error_code error;
  const fs::path absolute = fs::absolute(path, error);
  return error ? path : absolute.string();
}

// A commit is marked beside the first shard. A lone shard may have been renamed.
std::string CommitMarkerOf(const std::string& path, const Header& header) {
  if (header.shard_names.size() == 1) return CommitMarkerPath(path);
  return CommitMarkerPath(fs::path(path).replace_filename(header.shard_names.front()));
}

absl::Status CheckNoCommit(const std::string& path, const std::string& marker) {
  if (!Exists(marker)) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat(path, ": a write is being committed, or was interrupted; if no writer is ",
                   "running, run `sluice record repair ", path, "`"));
}

// `path` is a shard, or the path that the writer was given. So "a7" gives itself, "a0", "a70",
// "a700" and "a7000".
std::vector<std::string> PossibleFirstShards(const std::string& path) {
  const size_t digits = path.size() - (path.find_last_not_of("0123456789") + 1);
  std::vector<std::string> paths = {path};
  for (const std::string_view zeros : {"0", "00", "000"}) {
    paths.push_back(absl::StrCat(path, zeros));
    if (zeros.size() <= digits) {
      paths.push_back(absl::StrCat(path.substr(0, path.size() - zeros.size()), zeros));
    }
  }
  return paths;
}

// While a commit lasts there is a marker, and each commit gives every shard a new index. So shards
// that were opened between the making of this and a successful Check are of one commit.
class CommitWatch {
 public:
  explicit CommitWatch(std::string path) : path_(std::move(path)), index_(IdentifyIndex()) {}

  absl::Status Check(const Header& header) const {
    SLUICE_RETURN_IF_ERROR(CheckNoCommit(path_, CommitMarkerPath(path_)));
    SLUICE_RETURN_IF_ERROR(CheckNoCommit(path_, CommitMarkerOf(path_, header)));
    if (IdentifyIndex() == index_) return absl::OkStatus();
    return absl::UnavailableError(
        absl::StrCat(path_, ": a write was committed while it was being opened; open it again"));
  }

  // What an error in opening the shard comes to, given what writers have left beside it.
  absl::Status Explain(const absl::Status& error) const {
    for (const std::string& first : PossibleFirstShards(path_)) {
      SLUICE_RETURN_IF_ERROR(CheckNoCommit(path_, CommitMarkerPath(first)));
      if (absl::IsNotFound(error) && Exists(PendingMarkerPath(first))) {
        return absl::NotFoundError(absl::StrCat(
            error.message(), "; its writer is still running, or stopped before it committed"));
      }
    }
    return error;
  }

 private:
  using Identity = std::array<int64_t, 3>;

  Identity IdentifyIndex() const {
    struct stat info = {};
    if (stat((path_ + ".db").c_str(), &info) != 0) return {};
    return {static_cast<int64_t>(info.st_ino), info.st_mtim.tv_sec, info.st_mtim.tv_nsec};
  }

  std::string path_;
  Identity index_;
};

// Shards find each other by name, so only a lone one may be renamed.
absl::Status CheckName(const fs::path& path, const Header& header) {
  const std::string& name = header.shard_names[header.shard_id];
  if (header.shard_names.size() == 1 || path.filename() == name) return absl::OkStatus();
  return absl::FailedPreconditionError(absl::StrCat(
      path.string(), ": expected shard ", header.shard_id, " of ", header.shard_names.size(),
      " to be named \"", name, "\", as it was written; give the shards their old names, or run ",
      "`sluice record repair ", path.string(), "` to keep the new ones"));
}

absl::Status CheckSibling(const Header& named, const Header& found, int64_t shard_id) {
  if (found.shard_id != shard_id || found.shard_names.size() != named.shard_names.size()) {
    return DataLoss("expected shard ", shard_id, " of ", named.shard_names.size(), ", found shard ",
                    found.shard_id, " of ", found.shard_names.size());
  }
  const auto [ours, theirs] = std::ranges::mismatch(named.shard_names, found.shard_names);
  if (ours != named.shard_names.end()) {
    return DataLoss("expected it to list the shard \"", *ours, "\", found \"", *theirs, "\"");
  }
  return CheckSameLayout(named, found);
}

absl::StatusOr<ShardFile> OpenSibling(fs::path path, const Header& named, int64_t shard_id) {
  const std::string named_path = path.string();
  path.replace_filename(named.shard_names[shard_id]);
  SLUICE_ASSIGN_OR_RETURN(ShardFile shard, Annotate(OpenShardFile(path), named_path, ": shard ",
                                                    shard_id, " of ", named.shard_names.size()));
  SLUICE_RETURN_IF_ERROR(Annotate(CheckSibling(named, shard.header, shard_id), path.string(),
                                  ": does not belong with ", named_path));
  return shard;
}

}  // namespace

std::vector<std::string> PartsIn(const std::string& path) {
  std::vector<std::string> parts;
  std::error_code error;
  for (fs::directory_iterator entry(path, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (name.starts_with("part-") && name.ends_with(".mindrecord")) parts.push_back(entry->path());
  }
  std::ranges::sort(parts);
  return parts;
}

Shard::Shard(InputFile file, const Header& header)
    : file_(std::move(file)),
      mapping_(file_),
      path_(Absolute(file_.path())),
      commit_marker_(CommitMarkerOf(path_, header)) {}

absl::StatusOr<std::optional<GroupChecksums>> Shard::ReadChecksums(const Schema& schema,
                                                                   const RowGroup& group,
                                                                   RecordKind kind) const {
  const std::scoped_lock lock(SqliteMutex());
  const absl::StatusOr<Index> index = Index::Open(path_);
  if (absl::IsResourceExhausted(index.status())) return index.status();
  if (!index.ok()) return std::nullopt;
  absl::StatusOr<std::optional<GroupChecksums>> checksums =
      index->ReadChecksums(schema, group, kind);
  if (!checksums.ok() && !absl::IsUnimplemented(checksums.status())) return std::nullopt;

  // If that was the index of a data set that replaces this one, then either its commit goes on, or
  // by now the path leads to another file.
  struct stat opened = {};
  struct stat current = {};
  if (Exists(commit_marker_) || fstat(file_.descriptor(), &opened) != 0 ||
      stat(path_.c_str(), &current) != 0 || opened.st_ino != current.st_ino) {
    return std::nullopt;
  }
  return checksums;
}

void ShardSet::Add(InputFile file, const Header& header) {
  if (shards_.empty()) header_ = header;
  const int64_t first_row = num_rows();
  infos_.push_back({.path = file.path(),
                    .first_row = first_row,
                    .num_rows = header.num_rows(),
                    .file_size = static_cast<int64_t>(file.size()),
                    .expected_size = header.data_end,
                    .groups = header.groups});
  const Shard& shard = shards_.emplace_back(std::move(file), header);
  for (const RowGroup& group : header.groups) {
    groups_.push_back({&shard, group, {first_row + group.rows.begin, first_row + group.rows.end}});
    first_rows_.push_back(groups_.back().rows.begin);
  }
}

absl::Status ShardSet::AddWithSiblings(const std::string& path, ShardFile& named) {
  SLUICE_RETURN_IF_ERROR(CheckName(path, named.header));
  for (int64_t id = 0; id < std::ssize(named.header.shard_names); ++id) {
    if (id == named.header.shard_id) {
      Add(std::move(named.file), named.header);
    } else {
      SLUICE_ASSIGN_OR_RETURN(ShardFile shard, OpenSibling(path, named.header, id));
      Add(std::move(shard.file), shard.header);
    }
  }
  return absl::OkStatus();
}

absl::Status ShardSet::CheckIndexes() const {
  const std::scoped_lock lock(SqliteMutex());
  for (const ShardInfo& shard : infos_) {
    const absl::StatusOr<Index> index = Index::Open(shard.path);
    const absl::Status status = index.ok()
                                    ? index->Check(fs::path(shard.path).filename(), shard.num_rows,
                                                   /*count=*/num_rows() <= kMaxCountedRows)
                                    : index.status();
    if (!status.ok()) {
      return absl::FailedPreconditionError(absl::StrCat(
          status.message(), "; `sluice record repair ", shard.path, "` rebuilds the index"));
    }
  }
  return absl::OkStatus();
}

absl::Status ShardSet::Open(const std::string& path, const ReaderOptions& options) {
  if (const std::vector<std::string> parts = PartsIn(path); !parts.empty()) {
    return AddList(parts, options, CheckSameRows);
  }
  const CommitWatch watch(path);
  absl::StatusOr<ShardFile> named = OpenShardFile(path);
  if (!named.ok()) return watch.Explain(named.status());
  SLUICE_RETURN_IF_ERROR(watch.Check(named->header));
  absl::Status status = AddWithSiblings(path, *named);
  if (status.ok() && options.require_index) status = CheckIndexes();
  SLUICE_RETURN_IF_ERROR(watch.Check(named->header));
  return status;
}

absl::Status ShardSet::OpenList(const std::vector<std::string>& paths,
                                const ReaderOptions& options) {
  if (paths.empty()) return InvalidArgument("expected the paths of shards, found an empty list");
  return AddList(paths, options, CheckSameLayout);
}

absl::Status ShardSet::AddList(const std::vector<std::string>& paths, const ReaderOptions& options,
                               absl::Status (*check)(const Header&, const Header&)) {
  const std::vector<CommitWatch> watches(paths.begin(), paths.end());
  for (size_t i = 0; i < paths.size(); ++i) {
    absl::StatusOr<ShardFile> shard = OpenShardFile(paths[i]);
    if (!shard.ok()) return watches[i].Explain(shard.status());
    SLUICE_RETURN_IF_ERROR(watches[i].Check(shard->header));
    if (i > 0) {
      SLUICE_RETURN_IF_ERROR(Annotate(check(header_, shard->header), paths[i],
                                      ": cannot be read along with ", paths[0]));
    }
    Add(std::move(shard->file), shard->header);
  }
  return options.require_index ? CheckIndexes() : absl::OkStatus();
}

}  // namespace sluice::mindrecord
