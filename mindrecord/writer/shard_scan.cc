#include "mindrecord/writer/shard_scan.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "mindrecord/places.h"
#include "mindrecord/record_decoder.h"
#include "mindrecord/writer/row_encoder.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {
namespace {

// A group's records of one kind.
struct Records {
  bool has_checksum(int64_t i) const { return checksums && i < checksums->num_records(); }

  int64_t begin = 0;  // Of `bytes`, in the page.
  std::string bytes;  // As many as the file has.
  std::optional<GroupChecksums> checksums;
  Places places;
};

struct Record {
  absl::Status damage;
  Range place;
  std::string_view payload;
  bool mended = false;
  bool mismatched = false;
};

// A float32 field may hold a double, and the index holds it unrounded.
Header WithWideFloats(Header header) {
  for (Field& field : header.schema.fields) {
    if (!field.is_blob() && field.type == FieldType::kFloat32) field.type = FieldType::kFloat64;
  }
  return header;
}

bool SameOffsets(const Places& a, const Places& b) {
  return std::ranges::equal(a.records, b.records, {}, &Places::Record::offset,
                            &Places::Record::offset);
}

class Scanner {
 public:
  Scanner(const InputFile& file, const Header& header, OldIndex& index)
      : file_(file),
        header_(WithWideFloats(header)),
        index_(index),
        raw_decoder_(header_, RecordKind::kRaw),
        blob_decoder_(header_, RecordKind::kBlob),
        encoder_(header_.schema, header_) {
    for (const std::string& name : header.index_fields) {
      indexed_.push_back(header.schema.Find(name).value_or(0));
    }
  }

  absl::Status ScanGroup(const RowGroup& group,
                         absl::FunctionRef<absl::Status(const IntactRow&)> visit,
                         ScanResult& result) {
    SLUICE_ASSIGN_OR_RETURN(const Records raws, Load(group, RecordKind::kRaw));
    SLUICE_ASSIGN_OR_RETURN(const Records blobs, Load(group, RecordKind::kBlob));
    for (int64_t i = 0; i < group.rows.size(); ++i) {
      const int64_t number = group.rows.begin + i;
      // A header may claim far more rows than the file holds, so these are not tried one by one.
      if (i == blobs.places.num_found()) {
        Lose({number, group.rows.end}, blobs.places.error, result.lost);
        break;
      }
      Record raw = Examine(raws, i);
      Record blob = Examine(blobs, i);
      const bool checked = raws.has_checksum(i) && blobs.has_checksum(i);
      result.checked += checked;
      result.mismatched += raw.mismatched || blob.mismatched;
      SLUICE_RETURN_IF_ERROR(Decode(raw_decoder_, raws.has_checksum(i), number, raw));
      SLUICE_RETURN_IF_ERROR(Decode(blob_decoder_, blobs.has_checksum(i), number, blob));
      if (!raw.damage.ok()) RemakeRaw(raws, i, number, raw);
      if (!raw.damage.ok() || !blob.damage.ok()) {
        Lose({number, number + 1}, blob.damage.ok() ? raw.damage : blob.damage, result.lost);
        continue;
      }

      IntactRow row{
          group, number,
          IndexRow{group.id, group.raw.page_id, group.blob.page_id, raw.place, blob.place},
          raw.payload, blob.payload};
      for (const int column : indexed_) row.entry.values.push_back(ToIndexValue(row_[column]));
      ++result.intact;
      result.mended += raw.mended || blob.mended;
      result.unchecked += !checked;
      if (!raw.mended) index_.ExpectRow(number, row.entry);
      SLUICE_RETURN_IF_ERROR(visit(row));
    }
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<Records> Load(const RowGroup& group, RecordKind kind) {
    const Extent& extent = group.extent(kind);
    const int64_t offset = extent.page_offset + extent.bytes.begin;
    Records records{.begin = extent.bytes.begin};
    records.bytes.resize(
        std::clamp<int64_t>(static_cast<int64_t>(file_.size()) - offset, 0, extent.bytes.size()));
    SLUICE_RETURN_IF_ERROR(file_.ReadAt(offset, std::as_writable_bytes(std::span(records.bytes))));

    SLUICE_ASSIGN_OR_RETURN(records.checksums, index_.Checksums(group, kind));
    records.places = FindPlaces(file_, group, kind, records.checksums);
    if (!records.checksums) return records;
    // Damage does not turn one sound chain of lengths into another.
    Places walked = FindPlaces(file_, group, kind);
    const bool lengths_differ = records.places.num_checked < records.checksums->num_records() ||
                                !SameOffsets(walked, records.places);
    if (lengths_differ && LookForeign(file_, group, *records.checksums)) {
      index_.Distrust(DataLoss("its checksums are of other records"));
      records.checksums.reset();
      records.places = std::move(walked);
    }
    return records;
  }

  static Record Examine(const Records& records, int64_t i) {
    if (i >= records.places.num_found()) return {records.places.error};
    Record record{
        .place = {records.places.records[i].offset, records.places.records[i + 1].offset}};
    if (record.place.end - records.begin > std::ssize(records.bytes)) {
      return {DataLoss("the file ends before it does")};
    }
    const char* bytes = &records.bytes[record.place.begin - records.begin];
    record.payload = {bytes + kLengthBytes, bytes + record.place.size()};
    uint64_t length = 0;
    std::memcpy(&length, bytes, kLengthBytes);
    const bool length_agrees = length == record.payload.size();
    if (!records.has_checksum(i)) {
      if (length_agrees) return record;
      return {DataLoss("expected a record length of ", record.payload.size(), ", found ", length)};
    }
    if (!records.checksums->Matches(i, record.payload)) {
      return {.damage = DataLoss("it does not match its checksum"), .mismatched = length_agrees};
    }
    record.mended = !length_agrees;
    return record;
  }

  // Into row_. A record that is as it was written can fail only if the schema is not.
  absl::Status Decode(RecordDecoder& decoder, bool has_checksum, int64_t number, Record& record) {
    if (!record.damage.ok()) return absl::OkStatus();
    record.damage = decoder.Decode(record.payload, row_);
    if (record.damage.ok() || !has_checksum) return absl::OkStatus();
    return DataLoss(file_.path(), ": row ", number, ": ", record.damage.message(),
                    "; the row matches its checksum, so the schema in the header is damaged, and ",
                    "nothing was changed");
  }

  void RemakeRaw(const Records& raws, int64_t i, int64_t number, Record& raw) {
    if (std::ranges::count(header_.schema.fields, false, &Field::is_blob) != indexed_.size())
      return;
    const std::optional<IndexRow> entry = index_.Find(number);
    if (!entry && !indexed_.empty()) return;
    Row row(header_.schema.fields.size());
    for (size_t k = 0; entry && k < indexed_.size(); ++k) {
      std::visit([&](const auto& value) { row[indexed_[k]] = value; }, entry->values[k]);
    }
    remade_.Clear();
    remade_.Begin();
    if (!encoder_.EncodeScalars(row, remade_).ok()) return;
    const int64_t size = remade_.End();
    if (raws.has_checksum(i)) {
      if (!raws.checksums->Matches(i, remade_.Payload(0))) return;
    } else if (!indexed_.empty()) {
      // Without a checksum, only an index that has been right so far is believed.
      if (!index_.problem().empty() || entry->raw.begin + size != entry->raw.end) return;
    }
    raw = {.payload = remade_.Payload(0), .mended = true};
    row_ = std::move(row);
  }

  void Lose(Range rows, const absl::Status& reason, std::vector<LostRows>& lost) const {
    if (lost.empty() || lost.back().rows.end != rows.begin) {
      lost.push_back({file_.path(), rows, std::string(reason.message())});
    }
    lost.back().rows.end = rows.end;
  }

  const InputFile& file_;
  const Header header_;
  OldIndex& index_;
  RecordDecoder raw_decoder_;
  RecordDecoder blob_decoder_;
  const RowEncoder encoder_;
  std::vector<int> indexed_;  // The column of each index field.
  Row row_;
  RecordRun remade_;
};

}  // namespace

absl::StatusOr<ScanResult> ScanShard(const InputFile& file, const Header& header, OldIndex& index,
                                     absl::FunctionRef<absl::Status(const IntactRow&)> visit) {
  Scanner scanner(file, header, index);
  ScanResult result;
  index.ExpectRows(header.num_rows());
  for (const RowGroup& group : header.groups) {
    SLUICE_RETURN_IF_ERROR(scanner.ScanGroup(group, visit, result));
  }
  return result;
}

}  // namespace sluice::mindrecord
