#include "mindrecord/tables/record_sizes.h"

#include <algorithm>
#include <bit>

#include "mindrecord/header.h"

namespace sluice::mindrecord {
namespace {

constexpr int64_t kLeastSize = 1 << 20;
constexpr int64_t kUsualPageSize = 32 << 20;
// How many times larger the rows, or the data set, may become by appending.
constexpr int64_t kGrowth = 16;

int64_t PowerOfTwo(int64_t size, int64_t max) {
  return static_cast<int64_t>(std::bit_ceil<uint64_t>(std::clamp(size, kLeastSize, max)));
}

}  // namespace

int64_t SuitablePageSize(const TableInfo& table, int shards) {
  const int64_t roomy =
      std::max(table.total_bytes / shards / kGrowth, kGrowth * table.max_row_bytes);
  return std::max(PowerOfTwo(roomy, kUsualPageSize),
                  PowerOfTwo(2 * table.max_row_bytes, kMaxPageSize));
}

int64_t SuitableHeaderSize(const TableInfo& table, int shards, int64_t page_size) {
  // A row group is at least half full, and has at most two pages.
  const int64_t pages = 4 * (table.total_bytes / shards / page_size + 1);
  constexpr int64_t kBytesPerPage = 200;
  constexpr int64_t kBytesPerShardName = 260;
  int64_t bytes = kGrowth * pages * kBytesPerPage + shards * kBytesPerShardName;
  // In the schema, and in the list of blob fields or of index fields.
  for (const Field& field : table.schema.fields) bytes += 2 * std::ssize(field.name) + 100;
  return PowerOfTwo(bytes, kMaxHeaderSize);
}

}  // namespace sluice::mindrecord
