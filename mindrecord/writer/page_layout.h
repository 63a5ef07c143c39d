// Where a shard's next rows go. The rules are MindSpore's, so that the files are the same.
#ifndef SLUICE_MINDRECORD_WRITER_PAGE_LAYOUT_H_
#define SLUICE_MINDRECORD_WRITER_PAGE_LAYOUT_H_

#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "mindrecord/header.h"

namespace sluice::mindrecord {

// Of a row's two records, their lengths included.
struct RecordSizes {
  int64_t raw = 0;
  int64_t blob = 0;
};

struct PageLayout {
  std::vector<RowGroup> groups;
  int64_t num_pages = 0;
};

// The end of a layout that has gained rows: the group that was last, if there was one, and the new
// groups. The first may have grown, and its raw records may then have moved to a new page.
// Each record must fit in a page.
PageLayout ExtendLayout(const PageLayout& layout, std::span<const RecordSizes> rows,
                        int64_t header_size, int64_t page_size);

// The layout of a file. Fails if it is one that ExtendLayout could not safely continue.
absl::StatusOr<PageLayout> LayoutOf(const Header& header);

// The parts of a file of `file_size` bytes that hold nothing and that extending it may fill.
std::vector<Range> UnusedTails(const Header& header, int64_t file_size);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_WRITER_PAGE_LAYOUT_H_
