#include "tools/cli/create/append.h"

#include <filesystem>
#include <map>
#include <optional>
#include <variant>
#include <vector>

#include "mindrecord/reader.h"
#include "mindrecord/tables/image_folder.h"
#include "runtime/base/status.h"

namespace sluice::cli {
namespace {

// Labels by the names of their folders. Empty unless the rows have both.
template <typename Rows>
absl::StatusOr<std::map<std::string, int64_t>> Classes(const Rows& rows) {
  std::map<std::string, int64_t> classes;
  const absl::StatusOr<int> folder = rows.schema().Find("folder");
  const absl::StatusOr<int> label = rows.schema().Find("label");
  if (!folder.ok() || !label.ok()) return classes;
  const std::vector<int> columns = {*folder, *label};
  for (int64_t i = 0; i < rows.num_rows(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(const mindrecord::Row row, rows.Read(i, columns));
    const auto* name = std::get_if<std::string>(&row[0]);
    const std::optional<Tensor> number = mindrecord::ToTensor(row[1]);
    if (name && number && number->size() == 1) classes.emplace(*name, number->At<int64_t>(0));
  }
  return classes;
}

absl::Status CheckSameClasses(const mindrecord::Reader& reader, const std::string& source) {
  SLUICE_ASSIGN_OR_RETURN(const auto folder, mindrecord::ImageFolder::Open(source));
  SLUICE_ASSIGN_OR_RETURN(const auto added, Classes(folder));
  SLUICE_ASSIGN_OR_RETURN(const auto labels, Classes(reader));
  std::map<int64_t, std::string> names;
  for (const auto& [name, label] : labels) names.emplace(label, name);
  for (const auto& [name, label] : added) {
    if (labels.contains(name) ? labels.at(name) == label : !names.contains(label)) continue;
    return InvalidArgument(source, ": \"", name, "\" would be class ", label,
                           ", but the data set has ",
                           labels.contains(name) ? absl::StrCat("it as class ", labels.at(name))
                                                 : absl::StrCat("\"", names[label], "\" as that"),
                           "; give the folder a subfolder, if only an empty one, for every class");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<mindrecord::Schema> SchemaForAppending(const std::string& path,
                                                      const std::string& source) {
  SLUICE_ASSIGN_OR_RETURN(const auto reader, mindrecord::Reader::Open(path));
  if (std::error_code missing; std::filesystem::is_directory(source, missing)) {
    SLUICE_RETURN_IF_ERROR(CheckSameClasses(reader, source));
  }
  return reader.schema();
}

}  // namespace sluice::cli
