// The JSON header at the start of a shard, checked and turned into row groups.
#ifndef SLUICE_MINDRECORD_HEADER_H_
#define SLUICE_MINDRECORD_HEADER_H_

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "mindrecord/schema.h"
#include "runtime/base/arithmetic.h"

namespace sluice::mindrecord {

// Integers and arrays are read straight into place.
static_assert(std::endian::native == std::endian::little);

// The header and every record begin with their length, as a little-endian integer of this size.
inline constexpr int64_t kLengthBytes = 8;

inline constexpr int64_t kMinHeaderSize = int64_t{16} << 10;
inline constexpr int64_t kMaxHeaderSize = int64_t{128} << 20;
inline constexpr int64_t kMinPageSize = int64_t{32} << 10;
inline constexpr int64_t kMaxPageSize = int64_t{256} << 20;
inline constexpr int kMaxShards = 1000;
inline constexpr size_t kMaxRank = 64;  // NumPy's limit, and so that of MindSpore's writer.

// Each row has one record of each kind: its scalar fields, and its blob fields.
enum class RecordKind : uint8_t { kRaw = 0, kBlob = 1 };

// The part of a page that holds one row group's records, back to back.
struct Extent {
  int64_t page_id = 0;
  int64_t page_offset = 0;  // Of the page, in the file.
  Range bytes;              // In the page.
};

struct RowGroup {
  int64_t id = 0;
  Range rows;  // Counted from the start of the shard.
  Extent raw;
  Extent blob;

  const Extent& extent(RecordKind kind) const { return kind == RecordKind::kRaw ? raw : blob; }
};

struct Header {
  std::string version;
  int64_t header_size = 0;
  int64_t page_size = 0;
  Schema schema;
  std::string description;
  std::vector<std::string> index_fields;

  std::vector<std::string> shard_names;  // Of all shards, in order, without their folder.
  int64_t shard_id = 0;

  // None is empty, and together they hold the shard's rows in order.
  std::vector<RowGroup> groups;
  // The offset just past the last byte in use.
  int64_t data_end = 0;

  bool compresses_integers() const { return version != "2.0"; }
  int64_t num_rows() const { return groups.empty() ? 0 : groups.back().rows.end; }
};

absl::StatusOr<Header> ParseHeader(std::string_view text);

// The fields of a schema as MindSpore's `add_schema` takes them: {"label":{"type":"int32"}}.
absl::StatusOr<Schema> ParseSchemaJson(std::string_view text);

// Fails unless the two describe rows in the same way.
absl::Status CheckSameRows(const Header& expected, const Header& found);
// Fails unless the two describe rows and pages in the same way, as shards of one data set do.
absl::Status CheckSameLayout(const Header& expected, const Header& found);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_HEADER_H_
