#include "mindrecord/tables/column_choice.h"

#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "mindrecord/tables/cell.h"
#include "mindrecord/tables/column_names.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {
namespace {

class NameIndex {
 public:
  explicit NameIndex(std::span<const std::string> names) : allowed_(ColumnNames(names)) {
    for (size_t i = 0; i < names.size(); ++i) exact_.emplace(allowed_[i], i);
    for (size_t i = 0; i < names.size(); ++i) {
      exact_.emplace(names[i], i);
      folded_[absl::AsciiStrToLower(allowed_[i])].push_back(i);
    }
  }

  const std::string& allowed(size_t column) const { return allowed_[column]; }

  absl::StatusOr<size_t> Find(const std::string& name, std::string_view wanted_by) const {
    if (const auto found = exact_.find(name); found != exact_.end()) return found->second;
    const auto found = folded_.find(absl::AsciiStrToLower(name));
    if (found != folded_.end() && found->second.size() == 1) return found->second.front();
    const auto shown = std::span(allowed_).first(std::min<size_t>(allowed_.size(), 30));
    return InvalidArgument("expected the column ", Quote(name), " of ", wanted_by, ", found ",
                           shown.empty() ? "none" : absl::StrJoin(shown, ", "),
                           shown.size() < allowed_.size() ? ", ..." : "");
  }

 private:
  std::vector<std::string> allowed_;
  absl::flat_hash_map<std::string, size_t> exact_;
  absl::flat_hash_map<std::string, std::vector<size_t>> folded_;
};

}  // namespace

absl::StatusOr<std::vector<ColumnChoice>> ChooseColumns(std::span<const std::string> names,
                                                        const TableOptions& options) {
  const NameIndex index(names);
  std::vector<std::optional<FieldType>> types(names.size());
  for (const auto& [name, type] : options.types) {
    SLUICE_ASSIGN_OR_RETURN(const size_t i, index.Find(name, "--types"));
    types[i] = type;
  }
  std::vector<ColumnChoice> choices;
  if (options.schema) {
    for (Field field : options.schema->fields) {
      SLUICE_ASSIGN_OR_RETURN(const size_t i, index.Find(field.name, "the schema"));
      if (ColumnName(field.name) != field.name) field.name = index.allowed(i);
      choices.push_back({i, field.name, field.type, field});
    }
    std::ranges::sort(choices, {}, &ColumnChoice::source);
  } else if (options.columns.empty()) {
    for (size_t i = 0; i < names.size(); ++i) choices.push_back({i, index.allowed(i), types[i]});
  } else {
    for (const std::string& name : options.columns) {
      SLUICE_ASSIGN_OR_RETURN(const size_t i, index.Find(name, "--columns"));
      choices.push_back({i, index.allowed(i), types[i]});
    }
  }
  std::vector<int> uses(names.size());
  for (const ColumnChoice& choice : choices) {
    if (++uses[choice.source] > 1) {
      return InvalidArgument("expected to be asked for the column ", Quote(names[choice.source]),
                             " once, found it twice");
    }
  }
  return choices;
}

}  // namespace sluice::mindrecord
