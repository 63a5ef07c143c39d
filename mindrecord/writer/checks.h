// What a writer accepts as a schema, index fields, sizes and names. Writer::Create makes all of
// these checks; they stand alone for callers that collect its arguments one at a time.
#ifndef SLUICE_MINDRECORD_WRITER_CHECKS_H_
#define SLUICE_MINDRECORD_WRITER_CHECKS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "mindrecord/schema.h"

namespace sluice::mindrecord {

absl::Status CheckSchema(const Schema& schema);
absl::Status CheckIndexFields(const Schema& schema, absl::Span<const std::string> index_fields);
absl::Status CheckHeaderSize(int64_t size);
absl::Status CheckPageSize(int64_t size);
// Of a data file, without its folder.
absl::Status CheckShardName(const std::string& name);

// The data files of a data set that is written to `path`. Fails on a bad name or count.
absl::StatusOr<std::vector<std::string>> ShardPaths(const std::string& path, int shards);

// The scalar fields in the order of their names, less those that CheckIndexFields would refuse.
std::vector<std::string> DefaultIndexFields(const Schema& schema);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_WRITER_CHECKS_H_
