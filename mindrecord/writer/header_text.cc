#include "mindrecord/writer/header_text.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "absl/strings/str_join.h"
#include "nlohmann/json.hpp"
#include "runtime/base/file.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {
namespace {

using Json = nlohmann::json;

// More than a disk holds, and far from overflowing.
constexpr int64_t kMaxCompressionSize = int64_t{1} << 60;

Json SchemaJson(const Header& header) {
  Json blob_fields = Json::array();
  Json fields;
  for (const Field& field : header.schema.fields) {
    if (field.is_blob()) blob_fields.push_back(field.name);
    fields[field.name]["type"] = FieldTypeName(field.type);
    if (field.shape) {
      fields[field.name]["shape"] = std::vector<int64_t>(field.shape->begin(), field.shape->end());
    }
  }
  return {{"blob_fields", blob_fields}, {"desc", header.description}, {"schema", fields}};
}

// Null if there are none.
Json IndexFieldsJson(const Header& header) {
  Json list;
  for (const std::string& name : header.index_fields) {
    list.push_back({{"index_field", name}, {"schema_id", 0}});
  }
  return list;
}

std::string GroupText(int64_t group_id, int64_t offset) {
  return absl::StrCat(R"({"id":)", group_id, R"(,"offset":)", offset, "}");
}

struct Page {
  std::string_view type;
  int64_t type_id = 0;
  int64_t used = 0;
  Range rows;
  std::string groups;
};

Page BlobPage(const RowGroup& group) {
  return {"BLOB_DATA", group.id, group.blob.bytes.end, group.rows, GroupText(0, 0)};
}

std::string PageText(int64_t shard_id, int64_t page_id, const Page& page) {
  return absl::StrCat(R"({"end_row_id":)", page.rows.end, R"(,"page_id":)", page_id,
                      R"(,"page_size":)", page.used, R"(,"page_type":")", page.type,
                      R"(","page_type_id":)", page.type_id, R"(,"row_group_ids":[)", page.groups,
                      R"(],"shard_id":)", shard_id, R"(,"start_row_id":)", page.rows.begin, "}");
}

std::string PagesText(int64_t shard_id, std::span<const RowGroup> groups) {
  if (groups.empty()) return "null";
  std::map<int64_t, Page> pages;
  int64_t last_raw_page = -1;
  for (const RowGroup& group : groups) {
    pages[group.blob.page_id] = BlobPage(group);
    const auto [raw, is_new] =
        pages.try_emplace(group.raw.page_id, Page{"RAW_DATA", last_raw_page + 1});
    absl::StrAppend(&raw->second.groups, is_new ? "" : ",",
                    GroupText(group.id, group.raw.bytes.begin));
    raw->second.used = group.raw.bytes.end;
    last_raw_page = group.raw.page_id;
  }
  const auto append = [&](std::string* out, const auto& page) {
    *out += PageText(shard_id, page.first, page.second);
  };
  return absl::StrCat("[", absl::StrJoin(pages, ",", append), "]");
}

}  // namespace

HeaderFormat::HeaderFormat(const Header& header, std::string_view statistics)
    : page_size_(header.page_size),
      before_pages_(absl::StrCat(R"({"header_size":)", header.header_size, R"(,"index_fields":)",
                                 IndexFieldsJson(header).dump(), R"(,"page":)")),
      before_shard_id_(absl::StrCat(R"(,"schema":[)", SchemaJson(header).dump(),
                                    R"(],"shard_addresses":)", Json(header.shard_names).dump(),
                                    R"(,"shard_id":)")),
      after_shard_id_(absl::StrCat(R"(,"statistics":)", statistics, R"(,"version":")",
                                   header.version, R"("})")) {}

std::string HeaderFormat::Format(int64_t shard_id, std::span<const RowGroup> groups,
                                 int64_t compression_size) const {
  std::string bytes(kLengthBytes, '\0');
  absl::StrAppend(&bytes, before_pages_, PagesText(shard_id, groups), R"(,"page_size":)",
                  page_size_, R"(,"compression_size":)", std::max<int64_t>(compression_size, 0),
                  before_shard_id_, shard_id, after_shard_id_);
  const uint64_t length = bytes.size() - kLengthBytes;
  std::memcpy(bytes.data(), &length, kLengthBytes);
  return bytes;
}

int64_t HeaderFormat::FixedSize() const {
  constexpr int64_t kLastShard = 999;
  return std::ssize(Format(kLastShard, {}, kMaxCompressionSize));
}

int64_t HeaderFormat::GroupSize(int64_t shard_id, const RowGroup& group) const {
  // Each item of a list is counted with a comma.
  int64_t size = std::ssize(PageText(shard_id, group.blob.page_id, BlobPage(group))) + 1 +
                 std::ssize(GroupText(group.id, group.raw.bytes.begin)) + 1;
  if (group.raw.bytes.begin == 0) {
    const int64_t page_id = group.raw.page_id;
    size += std::ssize(PageText(shard_id, page_id, {"RAW_DATA", page_id, page_size_})) + 1;
  }
  return size;
}

absl::StatusOr<std::string> ReadHeaderText(const std::string& path) {
  SLUICE_ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(path));
  uint64_t length = 0;
  SLUICE_RETURN_IF_ERROR(file.ReadAt(0, std::as_writable_bytes(std::span(&length, 1))));
  if (length > std::min<uint64_t>(kMaxHeaderSize, file.size())) {
    return DataLoss(path, ": expected the length of a header, found ", length);
  }
  std::string text(length, '\0');
  SLUICE_RETURN_IF_ERROR(file.ReadAt(kLengthBytes, std::as_writable_bytes(std::span(text))));
  return text;
}

HeaderExtras ParseExtras(std::string_view text) {
  Json json = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!json.is_object()) return {};
  HeaderExtras extras{.statistics = json["statistics"].dump()};
  if (const Json& saved = json["compression_size"]; saved.is_number_unsigned()) {
    extras.compression_size = std::clamp<int64_t>(saved.get<int64_t>(), 0, kMaxCompressionSize);
  }
  return extras;
}

}  // namespace sluice::mindrecord
