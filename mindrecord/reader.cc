#include "mindrecord/reader.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "glog/logging.h"
#include "mindrecord/blob_record.h"
#include "mindrecord/file_window.h"
#include "mindrecord/header.h"
#include "mindrecord/locator.h"
#include "mindrecord/raw_record.h"
#include "mindrecord/shard_file.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {
namespace {

// A record up to this size takes one system call, however many fields it has.
constexpr int64_t kRecordWindowBytes = 4 << 10;

struct Shard {
  InputFile file;
  std::vector<RowGroup> groups;
};

// Shards find each other by name, so only a lone one may be renamed.
absl::Status CheckName(const std::filesystem::path& path, const Header& header) {
  const std::string& name = header.shard_names[header.shard_id];
  if (header.shard_names.size() == 1 || path.filename() == name) return absl::OkStatus();
  return InvalidArgument(path.string(), ": expected shard ", header.shard_id, " of ",
                         header.shard_names.size(), " to be named \"", name,
                         "\", as it was written; give the shards their old names");
}

absl::Status CheckSibling(const Header& named, const Header& found, int64_t shard_id) {
  if (found.shard_id != shard_id || found.shard_names.size() != named.shard_names.size()) {
    return DataLoss("expected shard ", shard_id, " of ", named.shard_names.size(), ", found shard ",
                    found.shard_id, " of ", found.shard_names.size());
  }
  const auto [ours, theirs] = std::ranges::mismatch(named.shard_names, found.shard_names);
  if (ours != named.shard_names.end()) {
    return DataLoss("expected it to list the shard \"", *ours, "\", found \"", *theirs, "\"");
  }
  return CheckSameLayout(named, found);
}

absl::StatusOr<ShardFile> OpenSibling(std::filesystem::path path, const Header& named,
                                      int64_t shard_id) {
  const std::string named_path = path.string();
  path.replace_filename(named.shard_names[shard_id]);
  SLUICE_ASSIGN_OR_RETURN(ShardFile shard, Annotate(OpenShardFile(path), named_path, ": shard ",
                                                    shard_id, " of ", named.shard_names.size()));
  SLUICE_RETURN_IF_ERROR(Annotate(CheckSibling(named, shard.header, shard_id), path.string(),
                                  ": does not belong with ", named_path));
  return shard;
}

}  // namespace

struct Reader::State {
  explicit State(const ReaderOptions&) : locator(8 << 20) {}

  void Add(InputFile file, const Header& shard_header) {
    if (shards.empty()) header = shard_header;
    infos.push_back({.path = file.path(),
                     .first_row = num_rows,
                     .num_rows = shard_header.num_rows(),
                     .file_size = static_cast<int64_t>(file.size()),
                     .expected_size = shard_header.data_end});
    shards.push_back({std::move(file), shard_header.groups});
    num_rows += shard_header.num_rows();
  }

  // Empty shards share their first row with the next, which is why the last match is taken.
  size_t ShardOf(int64_t row) const {
    return std::ranges::upper_bound(infos, row, {}, &ShardInfo::first_row) - infos.begin() - 1;
  }

  // Fills in those of `columns` that the row's record of this kind holds.
  absl::Status ReadRecord(int64_t row, RecordKind kind, std::span<const int> columns, Row& values) {
    const size_t index = ShardOf(row);
    const Shard& shard = shards[index];
    row -= infos[index].first_row;
    const RowGroup& group = *std::ranges::partition_point(
        shard.groups, [&](const RowGroup& candidate) { return candidate.rows.end <= row; });
    SLUICE_ASSIGN_OR_RETURN(const Range record, locator.Locate(shard.file, group, kind, row));

    FileWindow window(shard.file, record.end, kRecordWindowBytes);
    const Range payload = {record.begin + kLengthBytes, record.end};
    SLUICE_ASSIGN_OR_RETURN(const uint64_t length, window.ReadLittleEndian64(record.begin));
    if (length != payload.size()) {
      return DataLoss("expected a record length of ", payload.size(), " at offset ", record.begin,
                      ", found ", length);
    }
    if (kind == RecordKind::kBlob) {
      return DecodeBlobRecord(window, payload, header, columns, values);
    }
    SLUICE_ASSIGN_OR_RETURN(const std::string map,
                            window.ReadString(payload.begin, payload.size()));
    return DecodeRawRecord(map, header.schema, columns, values);
  }

  Header header;
  std::vector<Shard> shards;
  std::vector<ShardInfo> infos;
  int64_t num_rows = 0;
  Locator locator;
};

Reader::Reader(std::unique_ptr<State> state) : state_(std::move(state)) {}
Reader::Reader(Reader&&) noexcept = default;
Reader& Reader::operator=(Reader&&) noexcept = default;
Reader::~Reader() = default;

absl::StatusOr<Reader> Reader::Open(const std::string& path, const ReaderOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(ShardFile named, OpenShardFile(path));
  SLUICE_RETURN_IF_ERROR(CheckName(path, named.header));
  auto state = std::make_unique<State>(options);
  for (int64_t id = 0; id < std::ssize(named.header.shard_names); ++id) {
    if (id == named.header.shard_id) {
      state->Add(std::move(named.file), named.header);
    } else {
      SLUICE_ASSIGN_OR_RETURN(ShardFile shard, OpenSibling(path, named.header, id));
      state->Add(std::move(shard.file), shard.header);
    }
  }
  return Reader(std::move(state));
}

const Schema& Reader::schema() const { return state_->header.schema; }
int64_t Reader::num_rows() const { return state_->num_rows; }
const std::vector<ShardInfo>& Reader::shards() const { return state_->infos; }
const Header& Reader::header() const { return state_->header; }

absl::StatusOr<Row> Reader::Read(int64_t row, absl::Span<const int> columns) const {
  if (row < 0 || row >= num_rows()) {
    return absl::OutOfRangeError(absl::StrCat(shards().front().path, ": expected one of its ",
                                              num_rows(), " rows, found row ", row));
  }
  const std::vector<Field>& fields = schema().fields;
  for (const int column : columns) CHECK(column >= 0 && column < std::ssize(fields)) << column;

  Row values(columns.size());
  for (const RecordKind kind : {RecordKind::kRaw, RecordKind::kBlob}) {
    const bool wanted = std::ranges::any_of(columns, [&](int column) {
      return fields[column].is_blob() == (kind == RecordKind::kBlob);
    });
    if (!wanted) continue;
    if (const absl::Status status = state_->ReadRecord(row, kind, columns, values); !status.ok()) {
      return Annotate(status, DescribeRow(row));
    }
  }
  return values;
}

std::string Reader::DescribeRow(int64_t row) const {
  return absl::StrCat(shards()[state_->ShardOf(row)].path, ": row ", row);
}

}  // namespace sluice::mindrecord
