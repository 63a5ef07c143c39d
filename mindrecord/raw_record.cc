// msgpack-cxx's parser allocates a stack for each record. A flat map needs none, and is parsed
// here.
#include "mindrecord/raw_record.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "absl/functional/overload.h"
#include "runtime/base/status.h"
#include "runtime/base/text.h"

namespace sluice::mindrecord {
namespace {

using Other = RawDecoder::Other;
using Stored = RawDecoder::Stored;

constexpr char kCutShort[] = "one that is cut short";

// Takes MessagePack items from the front of some bytes. The first problem stays, and what is taken
// after it means nothing.
class Unpacker {
 public:
  explicit Unpacker(std::string_view bytes) : left_(bytes) {}

  const char* problem() const { return problem_; }
  bool empty() const { return left_.empty(); }
  void Refuse(const char* problem) {
    if (problem_ == nullptr) problem_ = problem;
  }

  uint64_t TakeMapSize() {
    const uint8_t tag = Take<uint8_t>();
    if (tag >= 0x80 && tag <= 0x8f) return tag & 0x0f;
    if (tag == 0xde) return Take<uint16_t>();
    if (tag == 0xdf) return Take<uint32_t>();
    TakeAfter(tag);
    Refuse("a lone value");
    return 0;
  }

  Stored TakeItem() {
    const uint8_t tag = Take<uint8_t>();
    if (tag <= 0x7f) return uint64_t{tag};
    if (tag >= 0xa0 && tag <= 0xbf) return TakeBytes(tag & 0x1f);
    return TakeAfter(tag);
  }

 private:
  std::string_view TakeBytes(uint64_t count) {
    if (count > left_.size()) Refuse(kCutShort);
    const std::string_view bytes = left_.substr(0, count);
    left_.remove_prefix(bytes.size());
    return bytes;
  }

  // Big-endian.
  template <typename T>
  T Take() {
    const std::string_view bytes = TakeBytes(sizeof(T));
    if (bytes.size() != sizeof(T)) return 0;
    uint64_t value = 0;
    std::memcpy(&value, bytes.data(), sizeof(T));
    return static_cast<T>(__builtin_bswap64(value) >> (64 - 8 * sizeof(T)));
  }

  Other Skip(uint64_t count, const char* description) {
    TakeBytes(count);
    return {description};
  }

  Stored TakeAfter(uint8_t tag) {
    constexpr const char* kBinary = "binary data";
    constexpr const char* kExtension = "an extension type";
    // clang-format off
    switch (tag) {
      case 0xc0: return Other{"nil"};
      case 0xc1: Refuse("a byte that MessagePack does not use"); return {};
      case 0xc2: case 0xc3: return Other{"a boolean"};
      case 0xc4: return Skip(Take<uint8_t>(), kBinary);
      case 0xc5: return Skip(Take<uint16_t>(), kBinary);
      case 0xc6: return Skip(Take<uint32_t>(), kBinary);
      case 0xc7: return Skip(uint64_t{1} + Take<uint8_t>(), kExtension);
      case 0xc8: return Skip(uint64_t{1} + Take<uint16_t>(), kExtension);
      case 0xc9: return Skip(uint64_t{1} + Take<uint32_t>(), kExtension);
      case 0xca: return double{std::bit_cast<float>(Take<uint32_t>())};
      case 0xcb: return std::bit_cast<double>(Take<uint64_t>());
      case 0xcc: return uint64_t{Take<uint8_t>()};
      case 0xcd: return uint64_t{Take<uint16_t>()};
      case 0xce: return uint64_t{Take<uint32_t>()};
      case 0xcf: return Take<uint64_t>();
      case 0xd0: return int64_t{Take<int8_t>()};
      case 0xd1: return int64_t{Take<int16_t>()};
      case 0xd2: return int64_t{Take<int32_t>()};
      case 0xd3: return Take<int64_t>();
      case 0xd4: case 0xd5: case 0xd6: case 0xd7: case 0xd8:
        return Skip(1 + (1 << (tag - 0xd4)), kExtension);
      case 0xd9: return TakeBytes(Take<uint8_t>());
      case 0xda: return TakeBytes(Take<uint16_t>());
      case 0xdb: return TakeBytes(Take<uint32_t>());
      default: break;
    }
    // clang-format on
    if (tag >= 0xe0) return int64_t{tag} - 0x100;
    if ((tag & 0xf0) == 0x90 || tag == 0xdc || tag == 0xdd) Refuse("a list");
    if ((tag & 0xf0) == 0x80 || tag == 0xde || tag == 0xdf) Refuse("a map inside the map");
    return {};
  }

  std::string_view left_;
  const char* problem_ = nullptr;
};

std::string Describe(const Stored& stored) {
  return std::visit(absl::Overload{
                        [](Other other) { return std::string(other.description); },
                        [](std::string_view text) {
                          return absl::StrCat(IsUtf8(text) ? "the string" : "malformed UTF-8",
                                              " \"", Printable(text.substr(0, 40)), "\"");
                        },
                        [](auto number) { return absl::StrCat(number); },
                    },
                    stored);
}

absl::Status Unsuitable(const Field& field, const Stored& stored) {
  return DataLoss("column \"", field.name, "\": expected ", field.TypeString(), ", found ",
                  Describe(stored));
}

absl::Status AppendBytes(const void* bytes, int64_t size, ColumnValues& values) {
  char* const out = values.Append(size);
  if (out == nullptr) return absl::ResourceExhaustedError("out of memory");
  std::memcpy(out, bytes, size);
  return absl::OkStatus();
}

// Any form of number will do. Floats are rounded, but an integer must be exact.
template <typename T>
absl::Status AppendNumber(const Field& field, const Stored& stored, ColumnValues& values) {
  return std::visit(
      [&]<typename S>(S number) {
        if constexpr (!std::is_arithmetic_v<S>) {
          return Unsuitable(field, stored);
        } else {
          if constexpr (std::is_integral_v<T> && std::is_integral_v<S>) {
            if (!std::in_range<T>(number)) return Unsuitable(field, stored);
          } else if constexpr (std::is_integral_v<T>) {
            constexpr auto kMin = static_cast<double>(std::numeric_limits<T>::min());
            if (number != std::trunc(number) || number < kMin || number >= -kMin) {
              return Unsuitable(field, stored);
            }
          }
          const auto value = static_cast<T>(number);
          return AppendBytes(&value, sizeof(T), values);
        }
      },
      stored);
}

absl::Status Append(const Field& field, const Stored& stored, ColumnValues& values) {
  if (field.type == FieldType::kInt32) return AppendNumber<int32_t>(field, stored, values);
  if (field.type == FieldType::kInt64) return AppendNumber<int64_t>(field, stored, values);
  if (field.type == FieldType::kFloat32) return AppendNumber<float>(field, stored, values);
  if (field.type == FieldType::kFloat64) return AppendNumber<double>(field, stored, values);
  const auto* text = std::get_if<std::string_view>(&stored);
  if (text == nullptr || !IsUtf8(*text)) return Unsuitable(field, stored);
  return AppendBytes(text->data(), std::ssize(*text), values);
}

}  // namespace

RawDecoder::RawDecoder(const Schema& schema, std::span<const int> columns) {
  for (int position = 0; position < std::ssize(columns); ++position) {
    const Field& field = schema.fields[columns[position]];
    if (!field.is_blob()) wanted_.push_back({&field, position});
  }
  std::ranges::sort(wanted_, {}, &Wanted::field);
}

const char* RawDecoder::ParseMap(std::string_view payload) {
  for (Wanted& wanted : wanted_) wanted.stored = Other{"nothing"};
  const auto name = [](const Wanted& wanted) -> std::string_view { return wanted.field->name; };
  Unpacker in(payload);
  auto next = wanted_.begin();  // Keys are written in order.
  for (uint64_t left = in.TakeMapSize(); left > 0 && in.problem() == nullptr; --left) {
    const Stored key = in.TakeItem();
    const auto* text = std::get_if<std::string_view>(&key);
    if (text == nullptr) in.Refuse("a key that is not text");
    const Stored value = in.TakeItem();
    if (text == nullptr) break;
    // Other keys are ignored. With no scalar fields, MindSpore writes {"id":0}.
    if (next == wanted_.end() || name(*next) != *text) {
      next = std::ranges::lower_bound(wanted_, *text, {}, name);
      if (next == wanted_.end() || name(*next) != *text) continue;
    }
    (next++)->stored = value;
  }
  if (!in.empty()) in.Refuse("bytes after its end");
  return in.problem();
}

absl::Status RawDecoder::Decode(std::string_view payload, std::span<ColumnValues> values) {
  if (const char* problem = ParseMap(payload)) {
    return DataLoss("expected a MessagePack map of the scalar columns, found ", problem);
  }
  for (const Wanted& wanted : wanted_) {
    SLUICE_RETURN_IF_ERROR(Append(*wanted.field, wanted.stored, values[wanted.position]));
  }
  return absl::OkStatus();
}

}  // namespace sluice::mindrecord
