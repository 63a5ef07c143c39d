#include "mindrecord/writer/page_layout.h"

#include <algorithm>
#include <map>

#include "runtime/base/status.h"

namespace sluice::mindrecord {

PageLayout ExtendLayout(const PageLayout& layout, std::span<const RecordSizes> rows,
                        int64_t header_size, int64_t page_size) {
  PageLayout tail{.num_pages = layout.num_pages};
  std::vector<RowGroup>& groups = tail.groups;
  if (!layout.groups.empty()) groups.push_back(layout.groups.back());
  const auto new_page = [&](int64_t used) {
    const int64_t id = tail.num_pages++;
    return Extent{id, header_size + id * page_size, {0, used}};
  };

  // A group ends when either kind of its records would outgrow a page. Each has its own blob page.
  for (const RecordSizes& row : rows) {
    if (groups.empty() || groups.back().blob.bytes.size() + row.blob > page_size ||
        groups.back().raw.bytes.size() + row.raw > page_size) {
      const int64_t id = groups.empty() ? 0 : groups.back().id + 1;
      const int64_t next_row = groups.empty() ? 0 : groups.back().rows.end;
      groups.push_back({.id = id, .rows = {next_row, next_row}, .blob = new_page(0)});
    }
    RowGroup& group = groups.back();
    ++group.rows.end;
    group.raw.bytes.end += row.raw;
    group.blob.bytes.end += row.blob;
  }

  // Groups share a raw page for as long as each fits in it whole.
  for (size_t i = 0; i < groups.size(); ++i) {
    Extent& raw = groups[i].raw;
    const int64_t size = raw.bytes.size();
    if (i > 0) {
      raw = groups[i - 1].raw;
      raw.bytes = {raw.bytes.end, raw.bytes.end + size};
    }
    if (raw.bytes.end > page_size || (i == 0 && layout.groups.empty())) raw = new_page(size);
  }
  return tail;
}

absl::StatusOr<PageLayout> LayoutOf(const Header& header) {
  std::map<int64_t, int64_t> used;  // By page.
  bool in_order = true;
  for (const RowGroup& group : header.groups) {
    in_order &= group.id == &group - header.groups.data();
    for (const Extent& extent : {group.raw, group.blob}) {
      in_order &= extent.bytes.begin == used[extent.page_id];
      used[extent.page_id] = extent.bytes.end;
    }
  }
  if (!in_order || (!used.empty() && used.rbegin()->first >= std::ssize(used))) {
    return Unimplemented("expected pages that are filled in order, as MindSpore and Sluice fill ",
                         "them, found gaps; write the data set again");
  }
  return PageLayout{header.groups, std::ssize(used)};
}

std::vector<Range> UnusedTails(const Header& header, int64_t file_size) {
  std::vector<Range> tails;
  if (header.groups.empty()) return tails;
  for (const Extent& extent : {header.groups.back().raw, header.groups.back().blob}) {
    const Range tail = {extent.page_offset + extent.bytes.end,
                        std::min(extent.page_offset + header.page_size, file_size)};
    if (tail.size() > 0) tails.push_back(tail);
  }
  return tails;
}

}  // namespace sluice::mindrecord
