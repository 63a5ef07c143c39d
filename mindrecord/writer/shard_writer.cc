#include "mindrecord/writer/shard_writer.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "runtime/base/file.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {
namespace {

// Each of a shard's two buffers. It stays in the cache, and all shards' come to 32 MiB at most.
int64_t BufferCapacity(const Header& header) {
  return std::min<int64_t>(256 << 10, (16 << 20) / std::ssize(header.shard_names));
}

absl::StatusOr<std::string> ReadExtent(const std::string& path, const Extent& extent) {
  SLUICE_ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(path));
  std::string bytes(extent.bytes.size(), '\0');
  SLUICE_RETURN_IF_ERROR(file.ReadAt(extent.page_offset + extent.bytes.begin,
                                     std::as_writable_bytes(std::span(bytes))));
  return bytes;
}

}  // namespace

ShardWriter::ShardWriter(const Transaction& transaction, const HeaderFormat& format,
                         const Header& header, bool in_place)
    : transaction_(transaction),
      format_(format),
      schema_(header.schema),
      name_(header.shard_names[header.shard_id]),
      shard_id_(header.shard_id),
      header_size_(header.header_size),
      page_size_(header.page_size),
      in_place_(in_place),
      path_(transaction.PathOf(in_place ? name_ : name_ + kStagedData)),
      header_bytes_(format.FixedSize()),
      raw_(transaction.file_system(), path_, BufferCapacity(header)),
      blob_(transaction.file_system(), path_, BufferCapacity(header)),
      raw_checksums_(schema_, RecordKind::kRaw, 0),
      blob_checksums_(schema_, RecordKind::kBlob, 0) {}

absl::StatusOr<std::unique_ptr<ShardWriter>> ShardWriter::Create(const Transaction& transaction,
                                                                 const HeaderFormat& format,
                                                                 const Header& header) {
  std::unique_ptr<ShardWriter> shard(new ShardWriter(transaction, format, header, false));
  SLUICE_RETURN_IF_ERROR(
      transaction.file_system().Create(shard->path_, transaction.PathOf(shard->name_)));
  SLUICE_ASSIGN_OR_RETURN(shard->index_, IndexWriter::Create(transaction, shard->name_, header));
  return shard;
}

absl::StatusOr<std::unique_ptr<ShardWriter>> ShardWriter::Append(const Transaction& transaction,
                                                                 const HeaderFormat& format,
                                                                 const Header& header) {
  std::unique_ptr<ShardWriter> shard(new ShardWriter(transaction, format, header, true));
  SLUICE_ASSIGN_OR_RETURN(shard->layout_, Annotate(LayoutOf(header), shard->path_));
  for (const RowGroup& group : header.groups) {
    shard->header_bytes_ += format.GroupSize(header.shard_id, group);
  }
  SLUICE_ASSIGN_OR_RETURN(shard->index_, IndexWriter::Continue(transaction, shard->name_, header));
  if (!header.groups.empty()) {
    const RowGroup& last = header.groups.back();
    SLUICE_RETURN_IF_ERROR(shard->ResumeChecksums(last.raw, shard->raw_checksums_));
    SLUICE_RETURN_IF_ERROR(shard->ResumeChecksums(last.blob, shard->blob_checksums_));
  }
  return shard;
}

// An entry covers a group's rows from its first, so those that MindSpore wrote need checksums
// before more can follow. A checksum that exists is never computed again.
absl::Status ShardWriter::ResumeChecksums(const Extent& extent, GroupChecksums& checksums) {
  const RowGroup& group = layout_.groups.back();
  SLUICE_ASSIGN_OR_RETURN(checksums, index_->TakeChecksums(schema_, group, checksums.kind()));
  Extent rest = extent;
  for (int64_t i = 0; i < checksums.num_records(); ++i) {
    rest.bytes.begin += kLengthBytes + checksums.payload_size(i);
  }
  if (rest.bytes.size() > 0) {
    SLUICE_ASSIGN_OR_RETURN(const std::string bytes, ReadExtent(path_, rest));
    for (std::string_view left = bytes; left.size() >= kLengthBytes;) {
      uint64_t length = 0;
      std::memcpy(&length, left.data(), kLengthBytes);
      if (length > left.size() - kLengthBytes) break;
      checksums.Add(left.substr(kLengthBytes, length));
      left.remove_prefix(kLengthBytes + length);
      rest.bytes.begin += kLengthBytes + static_cast<int64_t>(length);
    }
  }
  if (rest.bytes.size() == 0 && checksums.num_records() == group.rows.size()) {
    return absl::OkStatus();
  }
  return DataLoss(path_, ": expected ", group.rows.size(), " records that fill the last row ",
                  "group, found ", checksums.num_records(), " that do not");
}

absl::StatusOr<ShardWriter::Placement> ShardWriter::Place(const RecordBatch& batch,
                                                          Range rows) const {
  const auto sizes = std::span(batch.sizes).subspan(rows.begin, rows.size());
  Placement placement{rows, ExtendLayout(layout_, sizes, header_size_, page_size_), header_bytes_};
  if (!layout_.groups.empty()) {
    placement.header_bytes -= format_.GroupSize(shard_id_, layout_.groups.back());
  }
  for (const RowGroup& group : placement.tail.groups) {
    placement.header_bytes += format_.GroupSize(shard_id_, group);
  }
  if (placement.header_bytes <= header_size_) return placement;
  return absl::OutOfRangeError(absl::StrCat(
      transaction_.PathOf(name_), ": the header is full: its ", header_size_, " bytes cannot list ",
      placement.tail.num_pages, " pages; the rows before these can still be committed, and a ",
      "larger header size, a larger page size or more shards make room for more"));
}

absl::Status ShardWriter::Write(const RecordBatch& batch, const Placement& placement) {
  const int64_t first_row = num_rows() - placement.rows.begin;  // The batch's, in this shard.
  for (const RowGroup& group : placement.tail.groups) {
    if (group.id == std::ssize(layout_.groups)) {
      SLUICE_RETURN_IF_ERROR(CloseGroup());
      RowGroup& empty = layout_.groups.emplace_back(group);
      for (Range* range : {&empty.rows, &empty.raw.bytes, &empty.blob.bytes}) {
        range->end = range->begin;
      }
      raw_checksums_ = GroupChecksums(schema_, RecordKind::kRaw, group.rows.begin);
      blob_checksums_ = GroupChecksums(schema_, RecordKind::kBlob, group.rows.begin);
    } else if (group.raw.page_id != layout_.groups.back().raw.page_id) {
      SLUICE_RETURN_IF_ERROR(MoveRawRecords(group.raw));
    }
    SLUICE_RETURN_IF_ERROR(
        WriteToGroup(batch, {num_rows() - first_row, group.rows.end - first_row}, group));
  }
  layout_.num_pages = placement.tail.num_pages;
  header_bytes_ = placement.header_bytes;
  return absl::OkStatus();
}

// The old copy stays, for those who read by the old header.
absl::Status ShardWriter::MoveRawRecords(const Extent& to) {
  RowGroup& group = layout_.groups.back();
  SLUICE_RETURN_IF_ERROR(raw_.Flush());
  SLUICE_ASSIGN_OR_RETURN(const std::string bytes, ReadExtent(path_, group.raw));
  SLUICE_RETURN_IF_ERROR(raw_.Write(to.page_offset, {bytes}));
  SLUICE_RETURN_IF_ERROR(index_->MoveRawRecords(group, to.page_id));
  group.raw = {to.page_id, to.page_offset, {0, std::ssize(bytes)}};
  return absl::OkStatus();
}

// Grows the last group into `group`.
absl::Status ShardWriter::WriteToGroup(const RecordBatch& batch, Range rows,
                                       const RowGroup& group) {
  RowGroup& last = layout_.groups.back();
  const auto write = [&](const RecordRun& run, const Extent& extent, PageBuffer& buffer) {
    std::vector<std::string_view> pieces;
    run.Gather(rows, pieces);
    return buffer.Write(extent.page_offset + extent.bytes.end, std::move(pieces));
  };
  SLUICE_RETURN_IF_ERROR(write(batch.blob, last.blob, blob_));
  SLUICE_RETURN_IF_ERROR(write(batch.raw, last.raw, raw_));

  const size_t fields = batch.index_values.size() / batch.sizes.size();
  for (int64_t i = rows.begin; i < rows.end; ++i) {
    const Range raw = {last.raw.bytes.end, last.raw.bytes.end + batch.sizes[i].raw};
    const Range blob = {last.blob.bytes.end, last.blob.bytes.end + batch.sizes[i].blob};
    SLUICE_RETURN_IF_ERROR(
        index_->AddRow(last.rows.end++, group, raw, blob,
                       std::span(batch.index_values).subspan(i * fields, fields)));
    last.raw.bytes.end = raw.end;
    last.blob.bytes.end = blob.end;
    raw_checksums_.Add(batch.raw.Payload(i));
    blob_checksums_.Add(batch.blob_checksums.payload_size(i), batch.blob_checksums.crcs(i));
  }
  return absl::OkStatus();
}

absl::Status ShardWriter::CloseGroup() {
  if (layout_.groups.empty()) return absl::OkStatus();
  SLUICE_RETURN_IF_ERROR(index_->AddChecksums(raw_checksums_));
  return index_->AddChecksums(blob_checksums_);
}

absl::Status ShardWriter::Finish(int64_t compression_size) {
  FileSystem& file_system = transaction_.file_system();
  SLUICE_RETURN_IF_ERROR(blob_.Flush());
  SLUICE_RETURN_IF_ERROR(raw_.Flush());
  const std::string header = format_.Format(shard_id_, layout_.groups, compression_size);
  if (std::ssize(header) > header_size_) {
    return absl::OutOfRangeError(absl::StrCat(transaction_.PathOf(name_), ": the header is full"));
  }
  if (in_place_) {
    SLUICE_RETURN_IF_ERROR(StageHeader(transaction_, name_, header));
  } else {
    SLUICE_RETURN_IF_ERROR(file_system.Write(path_, 0, {header}));
  }
  SLUICE_RETURN_IF_ERROR(CloseGroup());
  SLUICE_RETURN_IF_ERROR(index_->Finish());
  return file_system.Sync(path_);
}

absl::Status StageHeader(const Transaction& transaction, const std::string& name,
                         std::string header) {
  FileSystem& file_system = transaction.file_system();
  const std::string path = transaction.PathOf(name);
  SLUICE_ASSIGN_OR_RETURN(const std::string old_text, ReadHeaderText(path));
  const int64_t old_end = kLengthBytes + std::ssize(old_text);
  if (std::ssize(header) > old_end) {
    // What follows a header is a hole. Filling it now meets a full disk while undoing is possible.
    const std::string zeros(header.size() - old_end, '\0');
    SLUICE_RETURN_IF_ERROR(file_system.Write(path, old_end, {zeros}));
  } else {
    header.resize(old_end, '\0');
  }
  SLUICE_RETURN_IF_ERROR(file_system.Create(path + kStagedHeader, path));
  SLUICE_RETURN_IF_ERROR(file_system.Write(path + kStagedHeader, 0, {header}));
  return file_system.Sync(path + kStagedHeader);
}

}  // namespace sluice::mindrecord
