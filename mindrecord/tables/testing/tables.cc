#include "mindrecord/tables/testing/tables.h"

#include <bit>

#include "absl/strings/strip.h"
#include "mindrecord/tables/table_reader.h"
#include "runtime/base/crc32c.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {
namespace {

template <typename T>
std::string BytesOf(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof(T)};
}

std::string Varint(uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

std::string Feature(std::string_view name, int kind, std::string_view list) {
  return WireField(1, WireField(1, name) + WireField(2, WireField(kind, list)));
}

std::string WithChecksum(std::string_view bytes) {
  return absl::StrCat(bytes, BytesOf(std::rotr(Crc32c(bytes), 15) + 0xa282ead8U));
}

}  // namespace

absl::StatusOr<TableText> ReadTableText(const std::string& path, const TableOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(const auto table, OpenTable(path, options));
  const Schema& schema = table->info().schema;
  const std::string prefix = path + ": ";
  TableText text = {schema.ToString()};
  for (const std::string& note : table->info().notes) {
    text.notes.emplace_back(absl::StripPrefix(note, prefix));
  }
  while (true) {
    SLUICE_ASSIGN_OR_RETURN(const std::vector<TableRow> rows, table->Read(3));
    if (rows.empty()) break;
    for (const auto& [place, values] : rows) {
      std::string& line =
          text.rows.emplace_back(absl::StripPrefix(values.status().message(), prefix));
      for (size_t i = 0; values.ok() && i < values->size(); ++i) {
        if (i > 0) line += ' ';
        AppendJson(schema.fields[i], (*values)[i], line);
      }
    }
  }
  if (std::ssize(text.rows) != table->info().num_rows) return Internal("miscounted the rows");
  return text;
}

std::string BytesFeature(std::string_view name, const std::vector<std::string>& values) {
  std::string list;
  for (const std::string& value : values) list += WireField(1, value);
  return Feature(name, 1, list);
}

std::string FloatFeature(std::string_view name, const std::vector<float>& values) {
  std::string packed;
  for (const float value : values) packed += BytesOf(value);
  return Feature(name, 2, WireField(1, packed));
}

std::string IntegerFeature(std::string_view name, const std::vector<int64_t>& values) {
  std::string packed;
  for (const int64_t value : values) packed += Varint(value);
  return Feature(name, 3, WireField(1, packed));
}

std::string WireField(int number, std::string_view bytes) {
  return absl::StrCat(Varint(number << 3 | 2), Varint(bytes.size()), bytes);
}

std::string TfRecord(std::string_view message) {
  return WithChecksum(BytesOf<uint64_t>(message.size())) + WithChecksum(message);
}

}  // namespace sluice::mindrecord
