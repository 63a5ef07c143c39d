// Finding the files of a data set whose shards may be renamed, damaged or missing.
#ifndef SLUICE_MINDRECORD_WRITER_MEMBERS_H_
#define SLUICE_MINDRECORD_WRITER_MEMBERS_H_

#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "mindrecord/header.h"
#include "mindrecord/writer/header_text.h"

namespace sluice::mindrecord {

// What follows a shard's name in the name of a damaged file that repair has kept.
inline constexpr char kDamaged[] = ".damaged";

struct Members {
  // Of a shard whose header is sound. It lists the names that the shards were written under.
  Header header;
  HeaderExtras extras;
  // The name that each shard has now, or should have if it is missing.
  std::vector<std::string> names;
};

// `name` is any one shard's. Fails sooner than guess: a file of another data set that was taken for
// a shard of this one would have its header rewritten.
absl::StatusOr<Members> FindMembers(const std::filesystem::path& folder, const std::string& name);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_WRITER_MEMBERS_H_
