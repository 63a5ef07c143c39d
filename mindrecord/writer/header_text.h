// A shard's header as JSON, with the keys in MindSpore's order.
#ifndef SLUICE_MINDRECORD_WRITER_HEADER_TEXT_H_
#define SLUICE_MINDRECORD_WRITER_HEADER_TEXT_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "mindrecord/header.h"

namespace sluice::mindrecord {

// What a header holds that reading has no use for, and that writing must carry over.
struct HeaderExtras {
  int64_t compression_size = 0;  // The bytes that integer compression saved, in all shards.
  std::string statistics = "null";
};

// Formats the headers of one data set's shards.
class HeaderFormat {
 public:
  // Ignores the groups and the shard's number.
  HeaderFormat(const Header& header, std::string_view statistics);

  // With its length in front, as it is stored.
  std::string Format(int64_t shard_id, std::span<const RowGroup> groups,
                     int64_t compression_size) const;

  // A header takes at most FixedSize plus the GroupSize of each group, and not much less.
  int64_t FixedSize() const;
  int64_t GroupSize(int64_t shard_id, const RowGroup& group) const;

 private:
  int64_t page_size_;
  // The text around what differs from shard to shard.
  std::string before_pages_;
  std::string before_shard_id_;
  std::string after_shard_id_;
};

// The JSON at the start of a data file. DataLoss if there is no sound length in front of it.
absl::StatusOr<std::string> ReadHeaderText(const std::string& path);

// `text` must be one that ParseHeader accepts.
HeaderExtras ParseExtras(std::string_view text);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_WRITER_HEADER_TEXT_H_
