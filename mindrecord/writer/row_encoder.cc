#include "mindrecord/writer/row_encoder.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/functional/overload.h"
#include "msgpack/pack.hpp"
#include "runtime/base/crc32c.h"
#include "runtime/base/status.h"
#include "runtime/base/text.h"

namespace sluice::mindrecord {
namespace {

// Doubles from here on round to infinity as floats.
constexpr double kFloatOverflow = 0x1.ffffffp127;

// What msgpack-cxx writes to.
struct Stream {
  // NOLINTNEXTLINE(readability-identifier-naming,readability-make-member-function-const)
  void write(const char* data, size_t size) { run->Append({data, size}); }

  RecordRun* run;
};

template <typename T>
void AppendBigEndian(T value, RecordRun& out) {
  auto bytes = std::bit_cast<std::array<char, sizeof(T)>>(value);
  std::ranges::reverse(bytes);
  out.Append({bytes.data(), bytes.size()});
}

absl::Status Mismatch(const Field& field, const Value& value) {
  const std::string found = std::visit(absl::Overload{
      [](const std::string& text) {
        return absl::StrCat(IsUtf8(text) ? "the string" : "malformed UTF-8", " \"",
                            Printable(text.substr(0, 40)), text.size() > 40 ? "...\"" : "\"");
      },
      [](const Tensor& array) { return absl::StrCat("an array of ", array.TypeString()); },
      []<typename T>(T number)
        requires std::is_arithmetic_v<T>
      { return absl::StrCat(std::is_integral_v<T> ? "the integer " : "the float ", number); },
      },
      value);
  return InvalidArgument("field \"", field.name, "\": expected ", field.TypeString(), ", found ",
                         found);
}

template <typename Narrow, typename Wide>
std::optional<Wide> Widen(const Value& value) {
  if (const auto* narrow = std::get_if<Narrow>(&value)) return *narrow;
  if (const auto* wide = std::get_if<Wide>(&value)) return *wide;
  return std::nullopt;
}

// In the narrower form if that is exact, whatever the field's type. msgpack-cxx would write a whole
// number as an integer.
void PackFloat(double number, RecordRun& out) {
  if (std::abs(number) < kFloatOverflow && static_cast<float>(number) == number) {
    out.Append("\xca");
    AppendBigEndian(static_cast<float>(number), out);
  } else {
    out.Append("\xcb");
    AppendBigEndian(number, out);
  }
}

// False if the value does not suit the type.
bool PackScalar(FieldType type, const Value& value, RecordRun& out) {
  Stream stream{&out};
  msgpack::packer packer(stream);
  if (type == FieldType::kString) {
    const auto* text = std::get_if<std::string>(&value);
    if (text == nullptr || !IsUtf8(*text)) return false;
    packer.pack_str(text->size());
    out.Append(*text);
  } else if (type == FieldType::kInt32 || type == FieldType::kInt64) {
    const std::optional<int64_t> number = Widen<int32_t, int64_t>(value);
    if (!number || (type == FieldType::kInt32 && !std::in_range<int32_t>(*number))) return false;
    packer.pack_int64(*number);
  } else {
    const std::optional<double> number = Widen<float, double>(value);
    if (!number || (type == FieldType::kFloat32 && std::isfinite(*number) &&
                    std::abs(*number) >= kFloatOverflow)) {
      return false;
    }
    PackFloat(*number, out);
  }
  return true;
}

// An array that merely has the right number of elements, such as a transposed one, would come back
// scrambled. Dimensions of 1 change no element's place, and a flat array claims no shape.
bool HasShape(const Tensor& array, const Shape& declared) {
  const int64_t fixed = std::abs(NumElements(declared));
  Shape expected = declared;
  std::ranges::replace(expected, Field::kFreeDim, array.size() / fixed);
  if (NumElements(expected) != array.size()) return false;
  if (array.rank() <= 1 || declared.size() <= 1) return true;
  Shape found = array.shape();
  for (Shape* shape : {&expected, &found}) {
    shape->erase(std::ranges::remove(*shape, 1).begin(), shape->end());
  }
  return found == expected;
}

// The bytes of a value, as they are in memory.
std::optional<std::string_view> BlobBytes(const Field& field, const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value); text != nullptr && !field.shape) {
    return *text;
  }
  const auto* array = std::get_if<Tensor>(&value);
  if (array == nullptr || (!array->has_data() && array->size() > 0)) return std::nullopt;
  const bool suits = field.shape ? array->dtype() == field.dtype() && HasShape(*array, *field.shape)
                                 : array->dtype() == DType::kUint8 && array->rank() == 1;
  if (!suits) return std::nullopt;
  return std::string_view(reinterpret_cast<const char*>(array->bytes()), array->byte_size());
}

// A big-endian 32-bit count, two bits an element for its width, and then the elements:
// [1, -129, 70000] is 00 00 00 03, 18, 01, 7f ff, 70 11 01 00.
template <typename T>
std::string Compress(std::string_view elements) {
  const size_t count = elements.size() / sizeof(T);
  const uint32_t big_endian_count = __builtin_bswap32(count);
  const size_t tags = sizeof(big_endian_count);
  size_t end = tags + (count + 3) / 4;
  std::string out(end + elements.size(), '\0');
  std::memcpy(out.data(), &big_endian_count, tags);
  for (size_t i = 0; i < count; ++i) {
    T value;
    std::memcpy(&value, &elements[i * sizeof(T)], sizeof(T));
    const int tag = !std::in_range<int8_t>(value) + !std::in_range<int16_t>(value) +
                    !std::in_range<int32_t>(value);
    out[tags + i / 4] = static_cast<char>(out[tags + i / 4] | tag << (6 - 2 * (i % 4)));
    std::memcpy(&out[end], &value, sizeof(T));  // The next element overwrites the excess.
    end += size_t{1} << tag;
  }
  out.resize(end);
  return out;
}

int64_t SizeInMemory(const Value& value) {
  if (const auto* text = std::get_if<std::string>(&value)) return std::ssize(*text);
  const auto* array = std::get_if<Tensor>(&value);
  return array != nullptr ? array->byte_size() : 0;
}

}  // namespace

RowEncoder::RowEncoder(Schema schema, const Header& header)
    : schema_(std::move(schema)),
      compresses_integers_(header.compresses_integers()),
      page_size_(header.page_size) {
  std::vector<int> columns = schema_.AllColumns();
  std::ranges::sort(columns, {}, [&](int column) { return schema_.fields[column].name; });
  for (const int column : columns) {
    (schema_.fields[column].is_blob() ? blobs_ : scalars_).push_back(column);
  }
  for (const std::string& name : header.index_fields) {
    const auto field = std::ranges::find(schema_.fields, name, &Field::name);
    indexed_.push_back(static_cast<int>(field - schema_.fields.begin()));
  }
}

absl::Status RowEncoder::Encode(const Row& row, RecordBatch& batch) const {
  if (row.size() != schema_.fields.size()) {
    return InvalidArgument("expected ", schema_.fields.size(), " values (", schema_.ToString(),
                           "), found ", row.size());
  }
  batch.raw.Begin();
  SLUICE_RETURN_IF_ERROR(EncodeScalars(row, batch.raw));
  RecordSizes& sizes = batch.sizes.emplace_back(batch.raw.End());
  SLUICE_ASSIGN_OR_RETURN(sizes.blob, EncodeBlobs(row, batch));
  for (const int column : indexed_) batch.index_values.push_back(ToIndexValue(row[column]));
  SLUICE_RETURN_IF_ERROR(CheckFits(row, scalars_, sizes.raw));
  return CheckFits(row, blobs_, sizes.blob);
}

absl::Status RowEncoder::EncodeScalars(const Row& row, RecordRun& out) const {
  Stream stream{&out};
  msgpack::packer packer(stream);
  if (scalars_.empty()) {
    packer.pack_map(1).pack_str(2).pack_str_body("id", 2).pack_int(0);
    return absl::OkStatus();
  }
  packer.pack_map(scalars_.size());
  for (const int column : scalars_) {
    const Field& field = schema_.fields[column];
    packer.pack_str(field.name.size());
    out.Append(field.name);
    if (!PackScalar(field.type, row[column], out)) return Mismatch(field, row[column]);
  }
  return absl::OkStatus();
}

absl::StatusOr<int64_t> RowEncoder::EncodeBlobs(const Row& row, RecordBatch& batch) const {
  absl::InlinedVector<uint32_t, 8> crcs;
  batch.blob.Begin();
  if (blobs_.empty()) {
    batch.blob.Append(kNoBlobs);
    crcs.push_back(Crc32c(kNoBlobs));
  }
  for (const int column : blobs_) {
    const Field& field = schema_.fields[column];
    const std::optional<std::string_view> bytes = BlobBytes(field, row[column]);
    if (!bytes) return Mismatch(field, row[column]);
    std::string packed;
    if (compresses_integers_ && field.type == FieldType::kInt32) packed = Compress<int32_t>(*bytes);
    if (compresses_integers_ && field.type == FieldType::kInt64) packed = Compress<int64_t>(*bytes);

    const std::string_view stored = packed.empty() ? *bytes : packed;
    if (blobs_.size() > 1) AppendBigEndian(uint64_t{stored.size()}, batch.blob);
    packed.empty() ? batch.blob.Borrow(stored) : batch.blob.Append(stored);
    crcs.push_back(Crc32c(stored));
    batch.bytes_saved += std::ssize(*bytes) - std::ssize(stored);
  }
  const int64_t size = batch.blob.End();
  batch.blob_checksums.Add(size - kLengthBytes, crcs);
  return size;
}

absl::Status RowEncoder::CheckFits(const Row& row, const std::vector<int>& columns,
                                   int64_t size) const {
  if (size <= page_size_) return absl::OkStatus();
  const int largest =
      std::ranges::max(columns, {}, [&](int column) { return SizeInMemory(row[column]); });
  return InvalidArgument("field \"", schema_.fields[largest].name,
                         "\": expected a record that fits in a page of ", page_size_,
                         " bytes, found one of ", size,
                         size <= kMaxPageSize ? "; choose a larger page size" : "");
}

}  // namespace sluice::mindrecord
