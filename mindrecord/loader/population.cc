#include "mindrecord/loader/population.h"

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "mindrecord/lookup.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {
namespace {

absl::StatusOr<std::vector<std::vector<uint32_t>>> Classes(const Reader& reader,
                                                           const std::string& name) {
  const absl::StatusOr<int> column = FindIndexField(reader, name);
  if (!column.ok()) {
    return Annotate(absl::FailedPreconditionError(column.status().message()), "class_column");
  }
  SLUICE_ASSIGN_OR_RETURN(std::vector<RowClass> groups, GroupRows(reader, *column));
  std::map<std::string, std::vector<uint32_t>> by_text;
  for (RowClass& group : groups) {
    std::string text;
    if (auto* const string = std::get_if<std::string>(&group.value)) {
      text = std::move(*string);
    } else {
      AppendJson(reader.schema().fields[*column], group.value, text);
    }
    const std::vector<int64_t> rows = std::move(group.rows);
    by_text[text].assign(rows.begin(), rows.end());
  }
  std::vector<std::vector<uint32_t>> classes;
  classes.reserve(by_text.size());
  for (auto& [text, rows] : by_text) classes.push_back(std::move(rows));
  return classes;
}

}  // namespace

Population PopulationOf(const Reader& reader, int64_t num_padded) {
  Population population = {.num_padded = num_padded, .classes = [&reader](const std::string& name) {
                             return Classes(reader, name);
                           }};
  for (const ShardInfo& shard : reader.shards()) population.file_rows.push_back(shard.num_rows);
  return population;
}

}  // namespace sluice::mindrecord
