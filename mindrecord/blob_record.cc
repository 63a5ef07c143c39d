#include "mindrecord/blob_record.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>
#include <utility>

#include "mindrecord/places.h"
#include "runtime/base/crc32c.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {
namespace {

// A compressed array is a big-endian 32-bit count, the tags, and then each element in the width
// that its tag gives: [1, -129, 70000] is 00 00 00 03, 18, 01, 7f ff, 70 11 01 00.
struct Compressed {
  int64_t count = 0;
  std::string_view tags;
  std::string_view elements;

  // Two bits an element, the first in the top bits of a byte. Tag t means 2^t bytes.
  static constexpr int Width(uint8_t tags, int64_t index) {
    return 1 << ((tags >> (6 - 2 * (index & 3))) & 3);
  }
  int Width(int64_t index) const { return Width(tags[index >> 2], index); }
};

// The bytes of the four elements that a byte of tags describes.
constexpr std::array<uint8_t, 256> kWidthOfFour = [] {
  std::array<uint8_t, 256> widths = {};
  for (int i = 0; i < 4 * 256; ++i) widths[i / 4] += Compressed::Width(i / 4, i);
  return widths;
}();

absl::StatusOr<Compressed> ParseCompressed(std::string_view bytes) {
  uint32_t stored_count = 0;
  constexpr int64_t kCountBytes = sizeof(stored_count);
  if (bytes.copy(reinterpret_cast<char*>(&stored_count), kCountBytes) < kCountBytes) {
    return DataLoss("expected a count of ", kCountBytes, " bytes, found ", bytes.size());
  }
  const int64_t count = __builtin_bswap32(stored_count);
  const int64_t elements_begin = kCountBytes + CeilDiv(count, 4);
  if (elements_begin + count > std::ssize(bytes)) {
    return DataLoss("expected at least ", elements_begin + count, " bytes for ", count,
                    " compressed elements, found ", bytes.size());
  }
  const Compressed array = {count, bytes.substr(kCountBytes), bytes.substr(elements_begin)};
  int64_t size = elements_begin;
  for (const uint8_t tags : array.tags.substr(0, count / 4)) size += kWidthOfFour[tags];
  for (int64_t i = count / 4 * 4; i < count; ++i) size += array.Width(i);
  if (size != std::ssize(bytes)) {
    return DataLoss("expected ", size, " bytes for ", count, " compressed elements, found ",
                    bytes.size());
  }
  return array;
}

// Widths follow no pattern, so there is no branch on them: eight bytes are loaded wherever there
// are eight, and those of the next elements are shifted out.
template <typename T>
absl::Status Decompress(const Compressed& array, char* out) {
  const char* next = array.elements.data();
  const char* const end = next + array.elements.size();
  for (int64_t i = 0; i < array.count; ++i) {
    const int width = array.Width(i);
    uint64_t word = 0;
    if (end - next >= sizeof(word)) {
      std::memcpy(&word, next, sizeof(word));
    } else {
      std::memcpy(&word, next, width);
    }
    const int spare_bits = 64 - 8 * width;
    const int64_t value = static_cast<int64_t>(word << spare_bits) >> spare_bits;
    if (!std::in_range<T>(value)) {
      return DataLoss("expected ", DTypeOf<T>(), " at element ", i, ", found ", value);
    }
    std::memcpy(out + i * sizeof(T), &value, sizeof(T));
    next += width;
  }
  return absl::OkStatus();
}

}  // namespace

BlobDecoder::BlobDecoder(const Header& header, std::span<const int> columns, const Placer* placer)
    : placer_(placer) {
  absl::InlinedVector<int, 16> positions(header.schema.fields.size(), -1);
  for (int i = 0; i < std::ssize(columns); ++i) positions[columns[i]] = i;
  for (size_t column = 0; column < positions.size(); ++column) {
    const Field& field = header.schema.fields[column];
    if (!field.is_blob()) continue;
    if (positions[column] >= 0) parts_.push_back(static_cast<int>(fields_.size()));
    BlobField& blob = fields_.emplace_back(BlobField{&field, positions[column]});
    if (const std::optional<DType> dtype = field.dtype(); dtype && field.shape) {
      blob.width = SizeOf(*dtype);
      blob.fixed_elements = std::abs(NumElements(*field.shape));
      blob.has_free_dim = NumElements(*field.shape) < 0;
      blob.compressed = header.compresses_integers() && !IsFloat(*dtype);
    }
  }
}

absl::StatusOr<char*> BlobDecoder::Allocate(const BlobField& field, int64_t size,
                                            ColumnValues& values) const {
  const int64_t unit = field.width * field.fixed_elements;
  if (unit > 0 && size != unit && (!field.has_free_dim || size % unit != 0)) {
    if (size % field.width != 0) {
      return DataLoss("expected a multiple of ", field.width, " bytes, found ", size);
    }
    return DataLoss("expected ", field.has_free_dim ? "a multiple of " : "", field.fixed_elements,
                    " elements, found ", size / field.width);
  }
  char* const placed =
      placer_ != nullptr ? (*placer_)(field.position, values.size(), size) : nullptr;
  char* const appended = values.Append(placed != nullptr ? 0 : size);
  if (appended == nullptr) return absl::ResourceExhaustedError("out of memory");
  return placed != nullptr ? placed : appended;
}

absl::Status BlobDecoder::DecodeField(FileWindow& window, Range bytes, const BlobField& field,
                                      ColumnValues& values, uint32_t* checksum) const {
  std::string_view stored;
  if (field.compressed) {
    SLUICE_ASSIGN_OR_RETURN(stored, window.View(bytes.begin, bytes.size()));
    SLUICE_ASSIGN_OR_RETURN(const Compressed array, ParseCompressed(stored));
    SLUICE_ASSIGN_OR_RETURN(char* const out, Allocate(field, array.count * field.width, values));
    SLUICE_RETURN_IF_ERROR(field.width == sizeof(int32_t) ? Decompress<int32_t>(array, out)
                                                          : Decompress<int64_t>(array, out));
  } else {
    SLUICE_ASSIGN_OR_RETURN(char* const out, Allocate(field, bytes.size(), values));
    SLUICE_RETURN_IF_ERROR(window.Read(bytes.begin, bytes.size(), out));
    stored = {out, static_cast<size_t>(bytes.size())};
  }
  if (checksum != nullptr) *checksum = AddToChecksum(*checksum, Crc32c(stored));
  return absl::OkStatus();
}

// A lone field is the whole payload. Of several, each has its length in front, big-endian.
absl::Status BlobDecoder::Decode(FileWindow& window, Range payload, std::span<ColumnValues> values,
                                 uint32_t* checksum) const {
  int64_t lengths_left = fields_.size() > 1 ? std::ssize(fields_) : 0;
  if (payload.size() < lengths_left * kLengthBytes) {
    return DataLoss("expected the lengths of ", lengths_left, " blob columns, found a record of ",
                    payload.size(), " bytes");
  }
  int64_t at = payload.begin;
  for (const BlobField& blob : fields_) {
    Range bytes = payload;
    if (lengths_left > 0) {
      SLUICE_ASSIGN_OR_RETURN(const uint64_t reversed, window.ReadLittleEndian64(at));
      const uint64_t length = __builtin_bswap64(reversed);
      const uint64_t room = payload.end - at - lengths_left * kLengthBytes;
      const bool is_last = --lengths_left == 0;
      if (is_last ? length != room : length > room) {
        return DataLoss("column \"", blob.field->name, "\": expected a length of ",
                        is_last ? "" : "at most ", room, " bytes, found ", length);
      }
      bytes = {at + kLengthBytes, at + kLengthBytes + static_cast<int64_t>(length)};
      at = bytes.end;
    }
    if (blob.position < 0) continue;
    const absl::Status status = DecodeField(window, bytes, blob, values[blob.position], checksum);
    if (!status.ok()) {
      return Annotate(status, "column \"", blob.field->name, "\" of ", blob.field->TypeString());
    }
  }
  return absl::OkStatus();
}

}  // namespace sluice::mindrecord
