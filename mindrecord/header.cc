#include "mindrecord/header.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "absl/strings/str_join.h"
#include "nlohmann/json.hpp"
#include "runtime/base/status.h"
#include "runtime/base/text.h"

namespace sluice::mindrecord {
namespace {

using Json = nlohmann::json;

// No sum or product of two numbers up to this overflows with the sizes that a header allows.
constexpr int64_t kMaxCount = int64_t{1} << 48;
constexpr int64_t kMaxNesting = 100;

// A JSON value together with its place in the header, for messages: "page[2].page_id".
class Node {
 public:
  Node(const Json* value, std::string place) : value_(value), place_(std::move(place)) {}

  bool exists() const { return value_ != nullptr; }

  Node operator[](const std::string& key) const {
    const bool found = exists() && value_->contains(key);
    return {found ? &value_->at(key) : nullptr,
            absl::StrCat(place_, place_.empty() ? "" : ".", Printable(key))};
  }

  absl::StatusOr<int64_t> Integer(int64_t min, int64_t max) const {
    if (exists() && value_->is_number_integer()) {
      const auto number = value_->get<int64_t>();
      const bool wrapped = number < 0 && value_->is_number_unsigned();
      if (!wrapped && number >= min && number <= max) return number;
    }
    return min == max ? Expected(min) : Expected("an integer from ", min, " to ", max);
  }

  absl::StatusOr<std::string> Text() const {
    if (!exists() || !value_->is_string()) return Expected("a string");
    return value_->get<std::string>();
  }

  // MindSpore writes some empty lists as null.
  absl::StatusOr<std::vector<Node>> Items() const {
    if (!exists() || !(value_->is_array() || value_->is_null())) return Expected("a list");
    std::vector<Node> items;
    for (const Json& item : *value_) {
      items.emplace_back(&item, absl::StrCat(place_, "[", items.size(), "]"));
    }
    return items;
  }

  // In bytewise order.
  absl::StatusOr<std::vector<std::string>> Keys() const {
    if (!exists() || !value_->is_object()) return Expected("an object");
    std::vector<std::string> keys;
    for (const auto& member : value_->items()) keys.push_back(member.key());
    return keys;
  }

  template <typename... Parts>
  absl::Status Expected(const Parts&... what) const {
    return DataLoss(place_, ": expected ", what..., ", found ", Describe());
  }

 private:
  // Containers are never printed: that would recurse as deep as the file says.
  std::string Describe() const {
    if (!exists()) return "nothing";
    if (value_->is_array()) return absl::StrCat("a list of ", value_->size());
    if (value_->is_object()) return absl::StrCat("an object of ", value_->size(), " keys");
    return Printable(value_->dump().substr(0, 80));
  }

  const Json* value_;
  std::string place_;
};

absl::StatusOr<Shape> ParseShape(const Node& node) {
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Node> dims, node.Items());
  if (dims.size() > kMaxRank) return node.Expected("at most ", kMaxRank, " dimensions");
  Shape shape;
  int64_t elements = 1;
  for (const Node& dim : dims) {
    // A record fits in a page, and an element takes at least a byte.
    SLUICE_ASSIGN_OR_RETURN(const int64_t size,
                            dim.Integer(Field::kFreeDim, kMaxPageSize / elements));
    if (size == 0 || (size == Field::kFreeDim && std::ranges::count(shape, size) > 0)) {
      return dim.Expected("a positive size, or the only -1");
    }
    shape.push_back(size);
    elements *= std::max<int64_t>(size, 1);
  }
  return shape;
}

absl::StatusOr<Field> ParseField(const std::string& name, const Node& node) {
  SLUICE_ASSIGN_OR_RETURN(const std::string type_name, node["type"].Text());
  if (type_name == "number" || type_name == "array") {
    return Unimplemented("column \"", Printable(name), "\" has the obsolete type \"", type_name,
                         "\" of a pre-release MindSpore; write the data set again from its source");
  }
  const std::optional<FieldType> type = FieldTypeFromName(type_name);
  if (!type) return node["type"].Expected("int32, int64, float32, float64, string or bytes");
  Field field{name, *type};
  if (node["shape"].exists()) {
    if (!field.dtype()) return node["type"].Expected("a type of number, as it has a shape");
    SLUICE_ASSIGN_OR_RETURN(field.shape, ParseShape(node["shape"]));
  }
  return field;
}

absl::StatusOr<Schema> ParseFields(const Node& node) {
  SLUICE_ASSIGN_OR_RETURN(const std::vector<std::string> names, node.Keys());
  if (names.empty()) return node.Expected("at least one column");
  Schema schema;
  for (const std::string& name : names) {
    SLUICE_ASSIGN_OR_RETURN(schema.fields.emplace_back(), ParseField(name, node[name]));
  }
  return schema;
}

absl::Status CheckBlobFields(const Node& node, const Schema& schema) {
  std::vector<std::string> expected;
  for (const Field& field : schema.fields) {
    if (field.is_blob()) expected.push_back(field.name);
  }
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Node> items, node.Items());
  if (items.size() != expected.size()) {
    return node.Expected("the names [", Printable(absl::StrJoin(expected, ",")), "]");
  }
  for (size_t i = 0; i < items.size(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(const std::string name, items[i].Text());
    if (name != expected[i]) return items[i].Expected("\"", Printable(expected[i]), "\"");
  }
  return absl::OkStatus();
}

absl::Status ParseSchema(const Node& root, Header& header) {
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Node> schemas, root["schema"].Items());
  if (schemas.size() != 1) return root["schema"].Expected("a list of 1");
  const Node& node = schemas.front();
  SLUICE_ASSIGN_OR_RETURN(header.description, node["desc"].Text());

  SLUICE_ASSIGN_OR_RETURN(header.schema, ParseFields(node["schema"]));
  SLUICE_RETURN_IF_ERROR(CheckBlobFields(node["blob_fields"], header.schema));

  SLUICE_ASSIGN_OR_RETURN(const std::vector<Node> indexed, root["index_fields"].Items());
  for (const Node& item : indexed) {
    SLUICE_ASSIGN_OR_RETURN(header.index_fields.emplace_back(), item["index_field"].Text());
  }
  return absl::OkStatus();
}

absl::Status ParseShardNames(const Node& root, Header& header) {
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Node> items, root["shard_addresses"].Items());
  if (items.empty() || items.size() > kMaxShards) {
    return root["shard_addresses"].Expected("1 to ", kMaxShards, " names");
  }
  for (const Node& item : items) {
    SLUICE_ASSIGN_OR_RETURN(std::string name, item.Text());
    if (name.empty() || name.find_first_of(std::string_view("/\0", 2)) != name.npos) {
      return item.Expected("a file name without a folder");
    }
    header.shard_names.push_back(std::move(name));
  }
  SLUICE_ASSIGN_OR_RETURN(header.shard_id, root["shard_id"].Integer(0, std::ssize(items) - 1));
  return absl::OkStatus();
}

// Row groups by number. A blob page gives one its rows and blob records; a raw page may give
// several their raw records.
struct PageContents {
  std::map<int64_t, RowGroup> groups;
  std::map<int64_t, Extent> raw_extents;
};

absl::Status ParseBlobPage(const Node& node, const Extent& page, PageContents& contents) {
  RowGroup group{.blob = page};
  SLUICE_ASSIGN_OR_RETURN(group.id, node["page_type_id"].Integer(0, kMaxCount));
  SLUICE_ASSIGN_OR_RETURN(group.rows.begin, node["start_row_id"].Integer(0, kMaxCount));
  const int64_t most_rows = page.bytes.size() / kLengthBytes;
  SLUICE_ASSIGN_OR_RETURN(
      group.rows.end, node["end_row_id"].Integer(group.rows.begin, group.rows.begin + most_rows));
  if (!contents.groups.emplace(group.id, group).second) {
    return node["page_type_id"].Expected("a row group that no other page holds");
  }
  return absl::OkStatus();
}

absl::Status ParseRawPage(const Node& node, const Extent& page, PageContents& contents) {
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Node> items, node["row_group_ids"].Items());
  // Each group runs up to the next, so they are taken last to first.
  Extent extent = page;
  for (auto item = items.rbegin(); item != items.rend(); ++item) {
    SLUICE_ASSIGN_OR_RETURN(const int64_t id, (*item)["id"].Integer(0, kMaxCount));
    SLUICE_ASSIGN_OR_RETURN(extent.bytes.begin, (*item)["offset"].Integer(0, extent.bytes.end));
    if (!contents.raw_extents.emplace(id, extent).second) {
      return (*item)["id"].Expected("a row group that no other page holds");
    }
    extent.bytes.end = extent.bytes.begin;
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<RowGroup>> JoinPages(PageContents contents) {
  std::vector<RowGroup> groups;
  int64_t next_row = 0;
  for (auto& [id, group] : contents.groups) {
    if (group.rows.begin != next_row) {
      return DataLoss("row group ", id, ": expected it to start at row ", next_row, ", found ",
                      group.rows.begin);
    }
    next_row = group.rows.end;
    const auto raw = contents.raw_extents.extract(id);
    if (!raw.empty()) group.raw = raw.mapped();
    if (group.raw.bytes.size() < group.rows.size() * kLengthBytes) {
      return DataLoss("row group ", id, ": expected raw records for ", group.rows.size(),
                      " rows, found ", group.raw.bytes.size(), " bytes of them");
    }
    if (group.rows.size() > 0) {
      groups.push_back(group);
    } else if (group.blob.bytes.size() > 0) {
      return DataLoss("row group ", id, ": expected rows for its ", group.blob.bytes.size(),
                      " bytes of blob records, found none");
    }
  }
  if (!contents.raw_extents.empty()) {
    return DataLoss("row group ", contents.raw_extents.begin()->first,
                    ": expected a blob page to go with its raw records, found none");
  }
  return groups;
}

absl::Status ParsePages(const Node& root, Header& header) {
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Node> nodes, root["page"].Items());
  PageContents contents;
  std::set<int64_t> page_ids;
  for (const Node& node : nodes) {
    Extent page;
    SLUICE_ASSIGN_OR_RETURN(page.page_id, node["page_id"].Integer(0, std::ssize(nodes) - 1));
    if (!page_ids.insert(page.page_id).second) {
      return node["page_id"].Expected("a number that no other page has");
    }
    page.page_offset = header.header_size + page.page_id * header.page_size;
    SLUICE_ASSIGN_OR_RETURN(page.bytes.end, node["page_size"].Integer(0, header.page_size));
    if (page.bytes.end > 0) {
      header.data_end = std::max(header.data_end, page.page_offset + page.bytes.end);
    }

    SLUICE_ASSIGN_OR_RETURN(const std::string type, node["page_type"].Text());
    if (type == "BLOB_DATA") {
      SLUICE_RETURN_IF_ERROR(ParseBlobPage(node, page, contents));
    } else if (type == "RAW_DATA") {
      SLUICE_RETURN_IF_ERROR(ParseRawPage(node, page, contents));
    } else {
      return node["page_type"].Expected("BLOB_DATA or RAW_DATA");
    }
  }
  SLUICE_ASSIGN_OR_RETURN(header.groups, JoinPages(std::move(contents)));
  return absl::OkStatus();
}

// Checked before parsing, because each opening bracket costs the parser some seventy bytes.
bool NestsTooDeeply(std::string_view text) {
  int64_t depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size() && depth <= kMaxNesting; ++i) {
    if (text[i] == '\\') {
      ++i;
    } else if (text[i] == '"') {
      in_string = !in_string;
    } else if (!in_string) {
      depth += (text[i] == '[' || text[i] == '{') - (text[i] == ']' || text[i] == '}');
    }
  }
  return depth > kMaxNesting;
}

absl::StatusOr<Json> ParseJson(std::string_view text) {
  if (NestsTooDeeply(text)) {
    return DataLoss("expected JSON nested at most ", kMaxNesting, " deep, found deeper");
  }
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    // The message ends with the text last read, which may be of any length.
    return DataLoss("expected JSON: ", Printable(std::string_view(error.what()).substr(0, 200)));
  }
}

template <typename Traits>
absl::Status CheckSame(const Header& expected, const Header& found, Traits traits) {
  const auto ours = traits(expected);
  const auto theirs = traits(found);
  const auto [our, their] = std::ranges::mismatch(ours, theirs);
  if (our == ours.end()) return absl::OkStatus();
  return DataLoss("expected ", Printable(*our), ", found ", Printable(*their));
}

}  // namespace

absl::StatusOr<Header> ParseHeader(std::string_view text) {
  SLUICE_ASSIGN_OR_RETURN(const Json json, ParseJson(text));
  const Node root(&json, "");
  Header header;
  SLUICE_ASSIGN_OR_RETURN(header.version, root["version"].Text());
  if (header.version != "2.0" && header.version != "3.0") {
    return root["version"].Expected("\"2.0\" or \"3.0\"");
  }
  header.data_end = kLengthBytes + std::ssize(text);
  SLUICE_ASSIGN_OR_RETURN(
      header.header_size,
      root["header_size"].Integer(std::max(kMinHeaderSize, header.data_end), kMaxHeaderSize));
  SLUICE_ASSIGN_OR_RETURN(header.page_size, root["page_size"].Integer(kMinPageSize, kMaxPageSize));
  SLUICE_RETURN_IF_ERROR(ParseSchema(root, header));
  SLUICE_RETURN_IF_ERROR(ParseShardNames(root, header));
  SLUICE_RETURN_IF_ERROR(ParsePages(root, header));
  return header;
}

absl::StatusOr<Schema> ParseSchemaJson(std::string_view text) {
  SLUICE_ASSIGN_OR_RETURN(const Json json, ParseJson(text));
  const Node root(&json, "schema");
  SLUICE_ASSIGN_OR_RETURN(Schema schema, ParseFields(root));
  // People type these, and a misspelt "shape" would make an array a single number.
  for (const Field& field : schema.fields) {
    SLUICE_ASSIGN_OR_RETURN(const std::vector<std::string> keys, root[field.name].Keys());
    for (const std::string& key : keys) {
      if (key != "type" && key != "shape") {
        return root[field.name][key].Expected(R"(no key but "type" and "shape")");
      }
    }
  }
  return schema;
}

absl::Status CheckSameRows(const Header& expected, const Header& found) {
  return CheckSame(expected, found, [](const Header& header) {
    return std::array{
        absl::StrCat("version ", header.version),
        absl::StrCat("columns (", header.schema.ToString(), ")"),
        absl::StrCat("index fields (", absl::StrJoin(header.index_fields, ", "), ")"),
    };
  });
}

absl::Status CheckSameLayout(const Header& expected, const Header& found) {
  SLUICE_RETURN_IF_ERROR(CheckSameRows(expected, found));
  return CheckSame(expected, found, [](const Header& header) {
    return std::array{absl::StrCat("header size ", header.header_size),
                      absl::StrCat("page size ", header.page_size)};
  });
}

}  // namespace sluice::mindrecord
