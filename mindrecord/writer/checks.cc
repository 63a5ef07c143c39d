#include "mindrecord/writer/checks.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "mindrecord/header.h"
#include "runtime/base/status.h"
#include "runtime/base/text.h"

namespace sluice::mindrecord {
namespace {

// SQLite allows 2000 columns. The index has 8 of its own, and 2 for each field.
constexpr size_t kMaxIndexFields = 996;
// A file's name has 255 bytes at most, and the names of a transaction's files are longer.
constexpr size_t kMaxNameBytes = 240;

absl::Status CheckField(const Field& field) {
  const auto is_allowed = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
  if (field.name.empty() || !std::ranges::all_of(field.name, is_allowed)) {
    return InvalidArgument("expected a name of the letters a to z and A to Z, digits and '_'");
  }
  if (!field.shape) return absl::OkStatus();
  const Shape& shape = *field.shape;
  if (!field.dtype()) {
    return InvalidArgument("expected a type of number, as it has a shape, found ",
                           FieldTypeName(field.type));
  }
  if (shape.size() > kMaxRank) {
    return InvalidArgument("expected at most ", kMaxRank, " dimensions, found ", shape.size());
  }
  int64_t elements = 1;
  for (const int64_t dim : shape) {
    if (dim <= 0 && (dim != Field::kFreeDim || std::ranges::count(shape, dim) > 1)) {
      return InvalidArgument("expected positive dimensions and at most one -1, found ",
                             ShapeToString(shape));
    }
    if (dim > kMaxPageSize / elements) {
      return InvalidArgument("expected an array that fits in the largest page, of ", kMaxPageSize,
                             " bytes, found ", field.TypeString());
    }
    elements *= std::abs(dim);
  }
  return absl::OkStatus();
}

// The columns of an index. SQLite ignores the case of their names.
class IndexColumns {
 public:
  absl::Status Add(const Field& field) {
    if (field.is_blob()) {
      return InvalidArgument("expected a number or a string, found ", field.TypeString());
    }
    SLUICE_RETURN_IF_ERROR(CheckField(field));
    if (absl::ascii_isdigit(field.name.front())) {
      return InvalidArgument("expected a name that does not start with a digit");
    }
    if (absl::EqualsIgnoreCase(field.name, "INC")) {
      return InvalidArgument("the index has a column of its own by this name");
    }
    if (names_.size() == kMaxIndexFields) {
      return InvalidArgument("expected at most ", kMaxIndexFields, " index fields, found more");
    }
    const auto [other, is_new] = names_.emplace(absl::AsciiStrToLower(field.name), field.name);
    if (is_new) return absl::OkStatus();
    if (other->second == field.name) return InvalidArgument("expected it once, found it twice");
    return InvalidArgument("the index cannot tell it from \"", other->second, "\"");
  }

 private:
  std::map<std::string, std::string> names_;  // By their lower case.
};

absl::Status CheckSize(std::string_view what, int64_t size, int64_t least, int64_t most) {
  if (size >= least && size <= most && size % 4 == 0) return absl::OkStatus();
  return InvalidArgument(what, ": expected a multiple of 4 from ", least, " to ", most, ", found ",
                         size);
}

}  // namespace

absl::Status CheckSchema(const Schema& schema) {
  if (schema.fields.empty()) return InvalidArgument("expected at least one field, found none");
  std::set<std::string_view> names;
  for (const Field& field : schema.fields) {
    SLUICE_RETURN_IF_ERROR(Annotate(CheckField(field), "field \"", Printable(field.name), "\""));
    if (!names.insert(field.name).second) {
      return InvalidArgument("field \"", field.name, "\": expected it once, found it twice");
    }
  }
  return absl::OkStatus();
}

absl::Status CheckIndexFields(const Schema& schema, absl::Span<const std::string> index_fields) {
  IndexColumns columns;
  for (const std::string& name : index_fields) {
    const auto field = std::ranges::find(schema.fields, name, &Field::name);
    const absl::Status status =
        field != schema.fields.end()
            ? columns.Add(*field)
            : InvalidArgument("expected one of the fields (", Printable(schema.ToString()), ")");
    SLUICE_RETURN_IF_ERROR(Annotate(status, "index field \"", Printable(name), "\""));
  }
  return absl::OkStatus();
}

std::vector<std::string> DefaultIndexFields(const Schema& schema) {
  std::vector<Field> fields = schema.fields;
  std::ranges::sort(fields, {}, &Field::name);
  IndexColumns columns;
  std::vector<std::string> names;
  for (const Field& field : fields) {
    if (columns.Add(field).ok()) names.push_back(field.name);
  }
  return names;
}

absl::Status CheckHeaderSize(int64_t size) {
  return CheckSize("header size", size, kMinHeaderSize, kMaxHeaderSize);
}

absl::Status CheckPageSize(int64_t size) {
  return CheckSize("page size", size, kMinPageSize, kMaxPageSize);
}

absl::Status CheckShardName(const std::string& name) {
  if (name.empty() || name == "." || name == "..") {
    return InvalidArgument("expected the name of a file, found that of a folder");
  }
  if (!IsPrintable(name)) return InvalidArgument("expected a name of printable UTF-8");
  if (name.front() == ' ' || name.back() == ' ') {
    return InvalidArgument("expected a name that neither begins nor ends with a space");
  }
  if (const size_t at = name.find_first_of(R"(`\:*?"<>|&';)"); at != name.npos) {
    return InvalidArgument("expected a name that MindSpore accepts, found one with ",
                           name.substr(at, 1), " in it");
  }
  if (name.size() > kMaxNameBytes) {
    return InvalidArgument("expected a name of at most ", kMaxNameBytes, " bytes, found ",
                           name.size());
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<std::string>> ShardPaths(const std::string& path, int shards) {
  if (shards < 1 || shards > kMaxShards) {
    return InvalidArgument(Printable(path), ": expected 1 to ", kMaxShards, " shards, found ",
                           shards);
  }
  if (absl::StrContains(path, '\0')) {
    return InvalidArgument(Printable(path), ": expected a path without a zero byte");
  }
  const int digits = static_cast<int>(absl::StrCat(shards - 1).size());
  std::vector<std::string> paths;
  paths.reserve(shards);
  for (int i = 0; i < shards; ++i) {
    paths.push_back(shards == 1 ? path : absl::StrFormat("%s%0*d", path, digits, i));
  }
  for (const std::filesystem::path checked : {path, paths.back()}) {
    SLUICE_RETURN_IF_ERROR(Annotate(CheckShardName(checked.filename()), Printable(path)));
  }
  return paths;
}

}  // namespace sluice::mindrecord
