// An Example has its features in field 1, which has each in its own field 1, as an entry of a map:
// the name in field 1 and the Feature in field 2. A Feature has one of three lists, and a list has
// its values in field 1, packed or not.
#include "mindrecord/tables/tf_example.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "absl/functional/function_ref.h"
#include "mindrecord/tables/table_limits.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {
namespace {

enum class Wire : uint8_t { kVarint = 0, kFixed64 = 1, kBytes = 2, kFixed32 = 5 };

struct WireField {
  uint64_t number = 0;
  Wire wire = Wire::kVarint;
  std::string_view bytes;  // Of the value, without any length.
};

std::optional<uint64_t> TakeVarint(std::string_view& bytes) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

std::optional<uint64_t> TakeValueSize(Wire wire, std::string_view& bytes) {
  if (wire == Wire::kFixed64) return 8;
  if (wire == Wire::kFixed32) return 4;
  if (wire == Wire::kBytes) return TakeVarint(bytes);
  std::string_view rest = bytes;
  if (wire == Wire::kVarint && TakeVarint(rest)) return bytes.size() - rest.size();
  return std::nullopt;
}

// False if the message is malformed or `visit` gives false.
bool ForEachField(std::string_view message, absl::FunctionRef<bool(const WireField&)> visit) {
  while (!message.empty()) {
    const std::optional<uint64_t> tag = TakeVarint(message);
    if (!tag) return false;
    const auto wire = static_cast<Wire>(*tag & 7);
    const std::optional<uint64_t> size = TakeValueSize(wire, message);
    if (!size || *size > message.size() || !visit({*tag >> 3, wire, message.substr(0, *size)})) {
      return false;
    }
    message.remove_prefix(*size);
  }
  return true;
}

bool AddValues(const WireField& field, TfFeature& feature) {
  if (field.number != 1) return false;
  std::string_view bytes = field.bytes;
  const bool packed = field.wire == Wire::kBytes;
  if (feature.kind == TfFeature::Kind::kBytes) {
    feature.bytes.push_back(bytes);
    return packed;
  }
  if (feature.kind == TfFeature::Kind::kFloats) {
    if (!(packed || field.wire == Wire::kFixed32) || bytes.size() % sizeof(float) != 0)
      return false;
    for (; !bytes.empty(); bytes.remove_prefix(sizeof(float))) {
      std::memcpy(&feature.floats.emplace_back(), bytes.data(), sizeof(float));
    }
    return true;
  }
  if (!packed && field.wire != Wire::kVarint) return false;
  while (!bytes.empty()) {
    const std::optional<uint64_t> value = TakeVarint(bytes);
    if (!value) return false;
    feature.integers.push_back(static_cast<int64_t>(*value));
  }
  return true;
}

bool ParseEntry(std::string_view entry, TfFeature& feature) {
  const auto parse_list = [&](const WireField& list) {
    if (list.number < 1 || list.number > 3 || list.wire != Wire::kBytes) return false;
    const auto kind = static_cast<TfFeature::Kind>(list.number);
    if (kind != feature.kind) feature = {feature.name, kind};
    return ForEachField(list.bytes, [&](const WireField& f) { return AddValues(f, feature); });
  };
  return ForEachField(entry, [&](const WireField& field) {
    if (field.wire != Wire::kBytes) return false;
    if (field.number == 1) feature.name = field.bytes;
    return field.number == 1 || (field.number == 2 && ForEachField(field.bytes, parse_list));
  });
}

}  // namespace

absl::StatusOr<std::vector<TfFeature>> ParseTfExample(std::string_view message) {
  std::vector<TfFeature> features;
  bool is_sequence = false;
  // An unknown field is refused: it would be data that is dropped, or another kind of message.
  const bool parsed = ForEachField(message, [&](const WireField& field) {
    is_sequence = field.number == 2 && field.wire == Wire::kBytes;
    return field.number == 1 && field.wire == Wire::kBytes &&
           ForEachField(field.bytes, [&](const WireField& entry) {
             return entry.number == 1 && entry.wire == Wire::kBytes &&
                    features.size() <= kMaxColumns &&
                    ParseEntry(entry.bytes, features.emplace_back());
           });
  });
  SLUICE_RETURN_IF_ERROR(CheckColumnCount(features.size()));
  if (!parsed) {
    return InvalidArgument("expected a tf.train.Example, found ",
                           is_sequence ? "a SequenceExample or " : "", "another kind of record");
  }
  // A map's order differs from one writing to the next.
  std::ranges::sort(features, {}, &TfFeature::name);
  return features;
}

}  // namespace sluice::mindrecord
