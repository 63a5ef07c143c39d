#include "tests/fuzz/records/read_all.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <span>

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"
#include "glog/logging.h"
#include "mindrecord/checksums.h"
#include "mindrecord/header.h"
#include "mindrecord/lookup.h"
#include "mindrecord/reader.h"
#include "mindrecord/testing/fixture.h"
#include "mindrecord/verify.h"
#include "runtime/base/crc32c.h"
#include "runtime/base/file.h"
#include "sqlite3.h"

namespace sluice::mindrecord {
namespace {

using std::string_literals::operator""s;

constexpr std::string_view kSeparator = "<PART>";
enum Part : uint8_t { kHeader, kIndex, kRawEntry, kBlobEntry, kFirstPage };
constexpr size_t kMaxPages = 8;
constexpr int64_t kMaxRowsRead = 64;

template <typename T>
std::string BytesOf(T number) {
  return {reinterpret_cast<const char*>(&number), sizeof(T)};
}

// The index may be damaged, and then it stays as it is.
void AddEntry(const std::string& path, RecordKind kind, std::string_view body) {
  if (body.empty()) return;
  const std::string sql =
      absl::Substitute("INSERT INTO SLUICE_CHECKSUMS VALUES(0, $0, x'$1')", static_cast<int>(kind),
                       absl::BytesToHexString(std::string(body) + BytesOf(Crc32c(body))));
  sqlite3* index = nullptr;
  sqlite3_open((path + ".db").c_str(), &index);
  sqlite3_exec(index, "PRAGMA synchronous = OFF", nullptr, nullptr, nullptr);
  sqlite3_exec(index, kCreateChecksumsSql, nullptr, nullptr, nullptr);
  sqlite3_exec(index, sql.c_str(), nullptr, nullptr, nullptr);
  sqlite3_close(index);
}

void WriteShard(std::string_view input, const std::string& path) {
  std::vector<std::string_view> parts = absl::StrSplit(input, kSeparator);
  parts.resize(std::clamp<size_t>(parts.size(), kFirstPage, kFirstPage + kMaxPages));
  for (const char* suffix : {"", ".db", ".db-journal", ".db-wal", ".db-shm"}) {
    std::filesystem::remove(path + suffix);
  }
  std::ofstream file(path, std::ios::binary);
  file << BytesOf<uint64_t>(parts[kHeader].size()) << parts[kHeader];
  for (int64_t page = 0; kFirstPage + page < std::ssize(parts); ++page) {
    file.seekp(kMinHeaderSize + page * kMinPageSize) << parts[kFirstPage + page];
  }
  CHECK(file.flush()) << path;
  if (!parts[kIndex].empty()) std::ofstream(path + ".db", std::ios::binary) << parts[kIndex];
  AddEntry(path, RecordKind::kRaw, parts[kRawEntry]);
  AddEntry(path, RecordKind::kBlob, parts[kBlobEntry]);
}

// Alone, the row is read by system calls. Twice over, it comes from the mapped file.
bool ReadBothWays(const Reader& reader, int64_t row, const std::vector<int>& columns) {
  Batch once;
  Batch twice;
  const absl::Status status = reader.ReadBatch({row}, columns, once);
  CHECK_EQ(reader.ReadBatch({row, row}, columns, twice), status);
  if (!status.ok()) {
    CHECK(status.message().starts_with(reader.DescribeRow(row))) << status;
    return false;
  }
  for (size_t i = 0; i < columns.size(); ++i) {
    CHECK(once.columns[i][0] == twice.columns[i][1]);
    CHECK(ToValue(reader.schema().fields[columns[i]], once.columns[i][0]).ok());
  }
  return true;
}

std::string EntryBody(const Fixture& data, const std::string& file, const Header& header,
                      RecordKind kind) {
  GroupChecksums checksums(header.schema, kind, 0);
  for (const Fixture::Place& row : std::span(data.rows).first(header.groups[0].rows.size())) {
    const Range record = kind == RecordKind::kRaw ? row.raw : row.blob;
    checksums.Add(file.substr(record.begin + kLengthBytes, record.size() - kLengthBytes));
  }
  const std::string entry = checksums.Encode();
  return entry.substr(0, entry.size() - sizeof(uint32_t));
}

std::string Seed(const Fixture& data, bool with_index, bool with_checksums) {
  const std::string& path = data.shards[0];
  const std::string file = ReadFile(path).value();
  const Header header = Reader::Open(path)->header();
  std::vector<std::string> parts(kFirstPage);
  parts[kHeader] = file.c_str() + kLengthBytes;
  if (with_index) parts[kIndex] = ReadFile(path + ".db").value();
  if (with_checksums) {
    parts[kRawEntry] = EntryBody(data, file, header, RecordKind::kRaw);
    parts[kBlobEntry] = EntryBody(data, file, header, RecordKind::kBlob);
  }
  for (const RowGroup& group : header.groups) {
    for (const Extent& extent : {group.raw, group.blob}) {
      parts.resize(std::max<size_t>(parts.size(), kFirstPage + extent.page_id + 1));
      parts[kFirstPage + extent.page_id] = file.substr(extent.page_offset, extent.bytes.end);
    }
  }
  return absl::StrJoin(parts, kSeparator);
}

}  // namespace

ReadOutcome ReadAll(std::string_view input, const std::string& folder) {
  const std::string path = folder + "/data";
  WriteShard(input, path);
  const absl::StatusOr<VerifyReport> report = Verify(path);
  const bool verified = report.ok() && report->num_findings == 0;
  CHECK(Reader::Open(path, {.require_index = true}).ok() || !verified);
  const absl::StatusOr<Reader> reader = Reader::Open(path);
  if (!reader.ok()) return ReadOutcome::kRefused;

  const std::vector<int> all = reader->schema().AllColumns();
  bool all_read = true;
  for (int64_t row = 0; row < std::min(reader->num_rows(), kMaxRowsRead); ++row) {
    const bool whole = ReadBothWays(*reader, row, all);
    const bool part = ReadBothWays(*reader, row, {all[row % all.size()]});
    all_read = all_read && whole && part;
  }
  CHECK(all_read || !verified);
  CHECK(GroupRows(*reader, all.back()).ok() || !verified ||
        reader->schema().fields.back().is_blob());
  return all_read ? ReadOutcome::kAllRowsRead : ReadOutcome::kSomeRowsFail;
}

std::vector<std::string> SeedInputs(const std::string& folder) {
  using enum FieldType;
  const std::pair<Schema, Row> kinds[] = {
      {{{{"a", kBytes}, {"b", kInt32, Shape{-1}}, {"c", kFloat64, Shape{1, 2}}, {"d", kInt64}}},
       {"abc"s, Tensor::From<int32_t>({5}, {1, -129, 70000, 0, 2}),
        Tensor::From<double>({2}, {1, 2}), int64_t{1} << 40}},
      {{{{"a", kInt32}, {"b", kFloat32}, {"c", kFloat64}, {"d", kString}}},
       {-200, 0.5f, 0.1, "猫"s}},
      {{{{"a", kInt64, Shape{-1, 2}}}}, {Tensor::From<int64_t>({2}, {INT64_MIN, 3})}},
  };
  std::vector<std::string> seeds;
  for (const auto& [schema, row] : kinds) {
    for (const char* version : {"2.0", "3.0"}) {
      const Fixture data = WriteFixture(folder + "/data", schema, std::vector(6, row),
                                        {.version = version, .rows_per_group = 4});
      for (int variant = 0; variant < 4; ++variant) {
        seeds.push_back(Seed(data, (variant & 1) != 0, (variant & 2) != 0));
      }
    }
  }
  return seeds;
}

}  // namespace sluice::mindrecord
