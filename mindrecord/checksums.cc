#include "mindrecord/checksums.h"

#include <algorithm>

#include "absl/container/inlined_vector.h"
#include "glog/logging.h"
#include "mindrecord/plain_bytes.h"
#include "runtime/base/crc32c.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {
namespace {

constexpr uint32_t kVersion = 1;
constexpr int64_t kWordBytes = sizeof(uint32_t);

// An entry is this, the words, and the CRC32C of both. Every version must begin with its number and
// end with that CRC32C: it is what tells a newer entry from a damaged one.
struct Preamble {
  uint32_t version;
  uint32_t kind;
  uint64_t first_row;
  uint32_t parts;
  uint32_t records;
};
static_assert(sizeof(Preamble) == 24);

// Where a length does not fit, the CRC32C of the bytes from there on takes the field's place.
absl::InlinedVector<uint32_t, 8> CrcsOfParts(std::string_view payload, int64_t parts) {
  if (parts == 1) return {Crc32c(payload)};
  absl::InlinedVector<uint32_t, 8> crcs(parts);
  for (uint32_t& crc : crcs) {
    if (payload.size() >= kLengthBytes) {
      const uint64_t length = __builtin_bswap64(LoadPlain<uint64_t>(payload));
      if (length <= payload.size() - kLengthBytes) {
        crc = Crc32c(payload.substr(kLengthBytes, length));
        payload.remove_prefix(kLengthBytes + length);
        continue;
      }
    }
    crc = ~Crc32c(payload);
  }
  return crcs;
}

}  // namespace

GroupChecksums::GroupChecksums(const Schema& schema, RecordKind kind, int64_t first_row)
    : kind_(kind), first_row_(first_row), parts_(1) {
  if (kind == RecordKind::kBlob) {
    parts_ = std::max<int64_t>(1, std::ranges::count_if(schema.fields, &Field::is_blob));
  }
}

absl::StatusOr<GroupChecksums> GroupChecksums::Decode(std::string_view entry, const Schema& schema,
                                                      RecordKind kind, int64_t first_row) {
  if (entry.size() < 2 * kWordBytes) {
    return DataLoss("expected a version and a checksum, found ", entry.size(), " bytes");
  }
  const std::string_view body = entry.substr(0, entry.size() - kWordBytes);
  if (const auto stored = LoadPlain<uint32_t>(entry.substr(body.size())); stored != Crc32c(body)) {
    return DataLoss("expected the entry's own checksum to be ", absl::Hex(stored, absl::kZeroPad8),
                    ", found ", absl::Hex(Crc32c(body), absl::kZeroPad8));
  }
  if (const auto version = LoadPlain<uint32_t>(body); version > kVersion) {
    return Unimplemented("expected version ", kVersion, ", found ", version,
                         "; a newer Sluice wrote them, and one is needed to read them");
  }

  GroupChecksums checksums(schema, kind, first_row);
  const Preamble found = body.size() < sizeof(Preamble) ? Preamble{} : LoadPlain<Preamble>(body);
  const uint64_t words = uint64_t{found.records} * (1 + checksums.parts_);
  if (found.version != kVersion || found.kind != static_cast<uint32_t>(kind) ||
      found.first_row != first_row || found.parts != checksums.parts_ ||
      body.size() != sizeof(Preamble) + words * kWordBytes) {
    return DataLoss("expected an entry for these rows and columns, found one for others");
  }
  checksums.words_.resize(words);
  body.substr(sizeof(Preamble))
      .copy(reinterpret_cast<char*>(checksums.words_.data()), words * kWordBytes);
  return checksums;
}

std::string GroupChecksums::Encode() const {
  const Preamble preamble = {.version = kVersion,
                             .kind = static_cast<uint32_t>(kind_),
                             .first_row = static_cast<uint64_t>(first_row_),
                             .parts = static_cast<uint32_t>(parts_),
                             .records = static_cast<uint32_t>(num_records())};
  const std::string_view words = PlainBytes(words_.data(), words_.size());
  const uint32_t crc = Crc32c(words, Crc32c(PlainBytes(&preamble)));
  return absl::StrCat(PlainBytes(&preamble), words, PlainBytes(&crc));
}

void GroupChecksums::Add(std::string_view payload) {
  Add(std::ssize(payload), CrcsOfParts(payload, parts_));
}

void GroupChecksums::Add(int64_t payload_size, std::span<const uint32_t> crcs) {
  CHECK_EQ(crcs.size(), parts_);
  words_.push_back(payload_size);
  for (const uint32_t crc : crcs) words_.push_back(crc);
}

void GroupChecksums::Truncate(int64_t records) {
  words_.resize(std::min(records, num_records()) * (1 + parts_));
}

bool GroupChecksums::Matches(int64_t record, std::string_view payload) const {
  return payload.size() == payload_size(record) &&
         std::ranges::equal(CrcsOfParts(payload, parts_), crcs(record));
}

}  // namespace sluice::mindrecord
