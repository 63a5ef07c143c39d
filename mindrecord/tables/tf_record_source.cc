// TFRecord. A record is its length in 8 bytes, the checksum of those, its bytes and their checksum,
// all little-endian. The whole file may be compressed with gzip or zlib.
#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "mindrecord/plain_bytes.h"
#include "mindrecord/tables/byte_stream.h"
#include "mindrecord/tables/keyed_columns.h"
#include "mindrecord/tables/source.h"
#include "mindrecord/tables/table_limits.h"
#include "mindrecord/tables/tf_example.h"
#include "runtime/base/crc32c.h"
#include "runtime/base/status.h"
#include "runtime/base/text.h"
#include "runtime/tensor/json.h"

namespace sluice::mindrecord {
namespace {

constexpr size_t kLengthBytes = 8;
constexpr size_t kChecksumBytes = 4;

// Whether the last four bytes are the masked CRC32C of the others.
bool IsIntact(std::string_view bytes) {
  const size_t size = bytes.size() - kChecksumBytes;
  return std::rotr(Crc32c(bytes.substr(0, size)), 15) + 0xa282ead8U ==
         LoadPlain<uint32_t>(bytes.substr(size));
}

bool IsText(std::string_view bytes) {
  const auto is_control = [](char c) { return absl::ascii_iscntrl(c) && !absl::ascii_isspace(c); };
  return std::ranges::none_of(bytes, is_control) && IsUtf8(bytes);
}

class TfRecordSource final : public Source {
 public:
  TfRecordSource(std::string path, bool compressed)
      : path_(std::move(path)), compressed_(compressed) {}

  const std::vector<std::string>& names() const override { return columns_.names(); }

  absl::StatusOr<bool> Next(SourceRow& row) override {
    row.place = next_row_++;
    record_.clear();
    SLUICE_ASSIGN_OR_RETURN(size_t count, bytes_->Read(kLengthBytes + kChecksumBytes, record_));
    if (count == 0) return false;
    size_t expected = kLengthBytes + kChecksumBytes;
    if (count == expected) {
      // Without its length, the records after this one cannot be found.
      if (!IsTfRecordStart(record_)) {
        return DataLoss(path_, ": row ", row.place,
                        ": expected the length of a TFRecord, found a wrong checksum");
      }
      const auto length = LoadPlain<uint64_t>(record_);
      if (length > kMaxRowBytes) {
        return InvalidArgument(path_, ": row ", row.place, ": expected at most ", kMaxRowBytes,
                               " bytes, found ", length);
      }
      expected = length + kChecksumBytes;
      record_.clear();
      SLUICE_ASSIGN_OR_RETURN(count, bytes_->Read(expected, record_));
    }
    absl::StatusOr<NamedCells> cells =
        count == expected
            ? ParseRecord()
            : DataLoss("truncated: expected ", expected, " more bytes, found ", count);
    row.error = cells.status();
    if (!cells.ok()) return true;
    SLUICE_RETURN_IF_ERROR(
        Annotate(columns_.Place(*std::move(cells), row), path_, ": row ", row.place));
    return true;
  }

  absl::Status Rewind() override {
    SLUICE_ASSIGN_OR_RETURN(bytes_, ByteStream::Open(path_, compressed_));
    next_row_ = 0;
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<NamedCells> ParseRecord() {
    if (!IsIntact(record_)) return DataLoss("damaged: the record does not match its checksum");
    SLUICE_ASSIGN_OR_RETURN(
        const std::vector<TfFeature> features,
        ParseTfExample(std::string_view(record_).substr(0, record_.size() - kChecksumBytes)));
    NamedCells cells;
    for (const TfFeature& feature : features) {
      SLUICE_RETURN_IF_ERROR(CheckColumnName(feature.name));
      cells.emplace_back(feature.name, ToCell(feature));
    }
    return cells;
  }

  Cell ToCell(const TfFeature& feature) {
    using Kind = Cell::Kind;
    switch (feature.kind) {
      case TfFeature::Kind::kNone:
        return {};
      case TfFeature::Kind::kFloats:
        return {.kind = Kind::kArray,
                .array = Tensor::From({std::ssize(feature.floats)}, feature.floats)};
      case TfFeature::Kind::kIntegers:
        return {.kind = Kind::kArray,
                .array = Tensor::From({std::ssize(feature.integers)}, feature.integers)};
      case TfFeature::Kind::kBytes:
        break;
    }
    // The first reading finds these out, so that all rows of the second have one form.
    if (feature.bytes.size() > 1) lists_.emplace(feature.name);
    if (!std::ranges::all_of(feature.bytes, IsText)) binary_.emplace(feature.name);
    const bool binary = binary_.contains(feature.name);
    if (!lists_.contains(feature.name)) {
      if (feature.bytes.empty()) return {};
      return {.kind = binary ? Kind::kBytes : Kind::kString, .text = std::string(feature.bytes[0])};
    }
    std::string list = "[";
    for (const std::string_view item : feature.bytes) {
      if (list.size() > 1) list += ',';
      AppendJsonString(binary ? absl::Base64Escape(item) : item, list);
    }
    return {.kind = Kind::kJson, .text = list + "]"};
  }

  std::string path_;
  bool compressed_;
  std::optional<ByteStream> bytes_;
  int64_t next_row_ = 0;
  std::string record_;
  KeyedColumns columns_;
  // The features of bytes that somewhere have several values, and those that are not all text.
  absl::flat_hash_set<std::string> lists_;
  absl::flat_hash_set<std::string> binary_;
};

}  // namespace

bool IsTfRecordStart(std::string_view start) {
  constexpr size_t kSize = kLengthBytes + kChecksumBytes;
  return start.size() >= kSize && IsIntact(start.substr(0, kSize));
}

SourceOrError OpenTfRecord(const std::string& path) {
  SLUICE_ASSIGN_OR_RETURN(const std::string start, ReadStart(path, kLengthBytes + kChecksumBytes));
  // A length may begin like either.
  const bool compressed =
      !IsTfRecordStart(start) && (start.starts_with("\x1f\x8b") || start.starts_with("\x78"));
  auto source = std::make_unique<TfRecordSource>(path, compressed);
  SLUICE_RETURN_IF_ERROR(source->Rewind());
  return source;
}

}  // namespace sluice::mindrecord
