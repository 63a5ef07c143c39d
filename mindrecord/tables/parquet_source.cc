// Parquet. The members of a struct are columns of their own, named "outer.inner".
#include <algorithm>
#include <utility>

#include "arrow/array/array_nested.h"
#include "arrow/io/file.h"
#include "arrow/record_batch.h"
#include "mindrecord/tables/arrow_cells.h"
#include "mindrecord/tables/arrow_status.h"
#include "mindrecord/tables/column_choice.h"
#include "mindrecord/tables/source.h"
#include "mindrecord/tables/table_limits.h"
#include "parquet/arrow/reader.h"
#include "parquet/arrow/schema.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {
namespace {

using parquet::arrow::SchemaField;

constexpr int64_t kBatchBytes = 4 << 20;
constexpr int64_t kMaxBatchRows = 1024;

void AddLeaves(const SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const SchemaField& child : field.children) AddLeaves(child, leaves);
}

absl::Status Flatten(const std::shared_ptr<arrow::Array>& array, arrow::ArrayVector& out) {
  if (array->type_id() != arrow::Type::STRUCT) {
    out.push_back(array);
    return absl::OkStatus();
  }
  SLUICE_ASSIGN_OR_RETURN(const arrow::ArrayVector members,
                          FromArrow(static_cast<const arrow::StructArray&>(*array).Flatten()));
  for (const auto& member : members) SLUICE_RETURN_IF_ERROR(Flatten(member, out));
  return absl::OkStatus();
}

class ParquetSource final : public Source {
 public:
  explicit ParquetSource(std::string path) : path_(std::move(path)) {}

  absl::Status Open(const TableOptions& options) {
    SLUICE_RETURN_IF_ERROR(
        Annotate(Guarded([&] { return OpenFile(); }), path_, ": cannot read as Parquet"));
    std::vector<const SchemaField*> fields;
    for (const SchemaField& field : file_->manifest().schema_fields) AddColumns("", field, fields);
    SLUICE_RETURN_IF_ERROR(Annotate(CheckColumnCount(names_.size()), path_));
    SLUICE_ASSIGN_OR_RETURN(choices_, Annotate(ChooseColumns(names_, options), path_));
    std::ranges::sort(choices_, {}, &ColumnChoice::source);
    for (const ColumnChoice& choice : choices_) AddLeaves(*fields[choice.source], leaves_);
    return absl::OkStatus();
  }

  const std::vector<std::string>& names() const override { return names_; }

  absl::StatusOr<bool> Next(SourceRow& row) override {
    while (arrays_.empty() || index_ == arrays_.front()->length()) {
      SLUICE_ASSIGN_OR_RETURN(const bool more, Annotate(Guarded([&] { return ReadBatch(); }), path_,
                                                        ": damaged at or after row ", next_row_));
      if (!more) return false;
    }
    row.place = next_row_++;
    row.error = absl::OkStatus();
    row.cells.resize(names_.size());
    for (size_t i = 0; i < choices_.size(); ++i) {
      absl::StatusOr<Cell> cell = CellAt(*arrays_[i], index_);
      if (!cell.ok()) return Annotate(cell.status(), path_, ": column \"", choices_[i].name, "\"");
      row.cells[choices_[i].source] = *std::move(cell);
    }
    ++index_;
    return true;
  }

  absl::Status Rewind() override {
    batches_.reset();
    arrays_.clear();
    next_group_ = 0;
    next_row_ = 0;
    return absl::OkStatus();
  }

 private:
  absl::Status OpenFile() {
    // A page at a time, and not a whole row group.
    parquet::ReaderProperties properties;
    properties.enable_buffered_stream();
    properties.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties arrow_properties(/*use_threads=*/false);
    arrow_properties.set_pre_buffer(false);
    parquet::arrow::FileReaderBuilder builder;
    SLUICE_RETURN_IF_ERROR(FromArrow(builder.OpenFile(path_, /*memory_map=*/false, properties)));
    SLUICE_ASSIGN_OR_RETURN(file_, FromArrow(builder.properties(arrow_properties)->Build()));
    return absl::OkStatus();
  }

  void AddColumns(const std::string& prefix, const SchemaField& field,
                  std::vector<const SchemaField*>& fields) {
    const std::string name = prefix + field.field->name();
    if (field.field->type()->id() == arrow::Type::STRUCT) {
      for (const SchemaField& child : field.children) AddColumns(name + ".", child, fields);
    } else {
      names_.push_back(name);
      fields.push_back(&field);
    }
  }

  // May leave `arrays_` empty.
  absl::StatusOr<bool> ReadBatch() {
    arrays_.clear();
    index_ = 0;
    if (!batches_) {
      if (next_group_ == file_->num_row_groups() || leaves_.empty()) return false;
      const auto group = file_->parquet_reader()->metadata()->RowGroup(next_group_);
      const int64_t row_bytes = group->total_byte_size() / std::max<int64_t>(group->num_rows(), 1);
      file_->set_batch_size(
          std::clamp<int64_t>(kBatchBytes / std::max<int64_t>(row_bytes, 1), 1, kMaxBatchRows));
      SLUICE_ASSIGN_OR_RETURN(batches_,
                              FromArrow(file_->GetRecordBatchReader({next_group_++}, leaves_)));
      group_end_ = next_row_ + group->num_rows();
    }
    SLUICE_ASSIGN_OR_RETURN(const auto batch, FromArrow(batches_->Next()));
    if (!batch) {
      batches_.reset();
      if (next_row_ == group_end_) return true;
      return DataLoss("expected the row group to end at row ", group_end_);
    }
    SLUICE_RETURN_IF_ERROR(FromArrow(batch->Validate()));
    for (const auto& column : batch->columns()) SLUICE_RETURN_IF_ERROR(Flatten(column, arrays_));
    if (arrays_.size() == choices_.size()) return true;
    return DataLoss("expected ", choices_.size(), " columns, found ", arrays_.size());
  }

  std::string path_;
  std::unique_ptr<parquet::arrow::FileReader> file_;
  std::vector<std::string> names_;
  std::vector<ColumnChoice> choices_;
  std::vector<int> leaves_;  // Parquet's own columns that make up those chosen.

  int next_group_ = 0;
  int64_t group_end_ = 0;
  std::unique_ptr<arrow::RecordBatchReader> batches_;  // Of one row group.
  arrow::ArrayVector arrays_;                          // One for each choice.
  int64_t index_ = 0;
  int64_t next_row_ = 0;
};

}  // namespace

SourceOrError OpenParquet(const std::string& path, const TableOptions& options) {
  auto source = std::make_unique<ParquetSource>(path);
  SLUICE_RETURN_IF_ERROR(source->Open(options));
  return source;
}

}  // namespace sluice::mindrecord
