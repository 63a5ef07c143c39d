#include "mindrecord/tables/image_table.h"

#include <algorithm>
#include <filesystem>
#include <utility>
#include <variant>

#include "mindrecord/tables/column_choice.h"
#include "mindrecord/tables/image_folder.h"
#include "mindrecord/tables/table_columns.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {
namespace {

class ImageTable final : public TableReader {
 public:
  explicit ImageTable(ImageFolder folder) : folder_(std::move(folder)) {}

  absl::Status Prepare(const TableOptions& options) {
    const std::vector<Field>& fields = folder_.schema().fields;
    std::vector<std::string> names(fields.size());
    std::ranges::transform(fields, names.begin(), &Field::name);
    SLUICE_ASSIGN_OR_RETURN(const std::vector<ColumnChoice> choices,
                            Annotate(ChooseColumns(names, options), folder_.path()));
    for (const ColumnChoice& choice : choices) {
      const FieldType type = choice.type.value_or(fields[choice.source].type);
      columns_.push_back({wanted_.size(), choice.field.value_or(Field{choice.name, type})});
      wanted_.push_back(static_cast<int>(choice.source));
    }
    SortColumns(columns_, info_);
    info_.num_rows = folder_.num_rows();
    info_.num_stray_files = folder_.num_stray_files();
    info_.notes = folder_.Notes();
    for (int64_t row = 0; row < info_.num_rows; ++row) {
      const std::string path = folder_.ImagePath(row);
      std::error_code error;
      const uintmax_t size = std::filesystem::file_size(path, error);
      const auto bytes = static_cast<int64_t>((error ? 0 : size) + 2 * path.size() + 64);
      info_.total_bytes += bytes;
      info_.max_row_bytes = std::max(info_.max_row_bytes, bytes);
    }
    return absl::OkStatus();
  }

  const TableInfo& info() const override { return info_; }

  absl::StatusOr<std::vector<TableRow>> Read(int64_t max_rows) override {
    std::vector<TableRow> rows;
    for (; std::ssize(rows) < max_rows && next_ < info_.num_rows; ++next_) {
      rows.push_back({next_, ReadRow(next_)});
    }
    return rows;
  }

  std::string DescribeRow(int64_t place) const override { return folder_.DescribeRow(place); }

 private:
  absl::StatusOr<Row> ReadRow(int64_t row) const {
    SLUICE_ASSIGN_OR_RETURN(Row values, folder_.Read(row, wanted_));
    std::vector<Cell> cells;
    for (Value& value : values) {
      // Even a file's name may be any bytes.
      auto* bytes = std::get_if<std::string>(&value);
      cells.push_back(
          bytes ? Cell{.kind = Cell::Kind::kBytes, .text = std::move(*bytes)}
                : Cell{.kind = Cell::Kind::kInteger, .integer = std::get<int64_t>(value)});
    }
    return Annotate(ToRow(cells, columns_, /*from_text=*/false), DescribeRow(row));
  }

  ImageFolder folder_;
  std::vector<int> wanted_;
  std::vector<TableColumn> columns_;
  TableInfo info_;
  int64_t next_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<TableReader>> OpenImageTable(const std::string& path,
                                                            const TableOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(ImageFolder folder, ImageFolder::Open(path));
  auto table = std::make_unique<ImageTable>(std::move(folder));
  SLUICE_RETURN_IF_ERROR(table->Prepare(options));
  return table;
}

}  // namespace sluice::mindrecord
