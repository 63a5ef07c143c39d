#include "mindrecord/tables/table_writer.h"

#include <algorithm>
#include <utility>
#include <variant>

#include "mindrecord/tables/column_names.h"
#include "mindrecord/tables/format_writers.h"
#include "mindrecord/writer/writer.h"
#include "runtime/base/status.h"
#include "runtime/base/text.h"

namespace sluice::mindrecord {
namespace {

bool Suits(const Value& value, const Field& field) {
  if (const auto* array = std::get_if<Tensor>(&value)) {
    return field.shape && array->dtype() == field.dtype() &&
           std::ranges::equal(*field.shape, array->shape(), [](int64_t declared, int64_t found) {
             return declared == found || declared == Field::kFreeDim;
           });
  }
  if (const auto* text = std::get_if<std::string>(&value)) {
    return field.type == FieldType::kBytes || (field.type == FieldType::kString && IsUtf8(*text));
  }
  // The numbers of Value are in the order of FieldType.
  return !field.shape && value.index() == static_cast<size_t>(field.type);
}

// Lets only rows that suit the fields through to another writer.
class CheckedWriter final : public TableWriter {
 public:
  CheckedWriter(std::string path, std::vector<Field> fields, std::unique_ptr<TableWriter> writer)
      : path_(std::move(path)), fields_(std::move(fields)), writer_(std::move(writer)) {}

  absl::Status Write(std::span<const Row> rows) override {
    for (const Row& row : rows) {
      SLUICE_RETURN_IF_ERROR(Annotate(Check(row), path_, ": row ", rows_++));
    }
    return writer_->Write(rows);
  }

  absl::Status Commit() override { return writer_->Commit(); }

 private:
  absl::Status Check(const Row& row) const {
    if (row.size() != fields_.size()) {
      return InvalidArgument("expected ", fields_.size(), " values, found ", row.size());
    }
    for (size_t i = 0; i < row.size(); ++i) {
      if (Suits(row[i], fields_[i])) continue;
      const std::optional<Tensor> numbers = ToTensor(row[i]);
      return InvalidArgument("column \"", Printable(fields_[i].name), "\": expected ",
                             fields_[i].TypeString(), ", found ",
                             numbers                                 ? numbers->TypeString()
                             : IsUtf8(std::get<std::string>(row[i])) ? "a string"
                                                                     : "bytes that are not UTF-8");
    }
    return absl::OkStatus();
  }

  std::string path_;
  std::vector<Field> fields_;
  std::unique_ptr<TableWriter> writer_;
  int64_t rows_ = 0;
};

class RecordWriter final : public TableWriter {
 public:
  explicit RecordWriter(Writer writer) : writer_(std::move(writer)) {}

  absl::Status Write(std::span<const Row> rows) override {
    return writer_.Write({rows.data(), rows.size()});
  }
  absl::Status Commit() override { return writer_.Commit(); }

 private:
  Writer writer_;
};

WriterOrError CreateMindRecord(const std::string& path, std::vector<Field> fields) {
  std::vector<std::string> names(fields.size());
  std::ranges::transform(fields, names.begin(), &Field::name);
  names = ColumnNames(names);
  for (size_t i = 0; i < fields.size(); ++i) fields[i].name = names[i];
  SLUICE_ASSIGN_OR_RETURN(Writer writer,
                          Writer::Create(path, {std::move(fields)}, {.overwrite = true}));
  return std::make_unique<RecordWriter>(std::move(writer));
}

WriterOrError CreateWriter(const std::string& path, TableFormat format,
                           const std::vector<Field>& fields) {
  if (format == TableFormat::kJsonLines) return CreateJsonLines(path, fields);
  if (format == TableFormat::kCsv) return CreateCsv(path, fields, ',');
  if (format == TableFormat::kTsv) return CreateCsv(path, fields, '\t');
  if (format == TableFormat::kParquet) return CreateParquet(path, fields);
  if (format == TableFormat::kMindRecord) return CreateMindRecord(path, fields);
  return InvalidArgument(path, ": can write only .jsonl, .csv, .tsv, .parquet and .mindrecord");
}

}  // namespace

absl::StatusOr<std::unique_ptr<TableWriter>> CreateTable(const std::string& path,
                                                         TableFormat format,
                                                         const std::vector<Field>& fields) {
  if (fields.empty()) return InvalidArgument(path, ": expected at least one column, found none");
  if (path.ends_with(".gz")) {
    return InvalidArgument(path, ": cannot write gzip; leave \".gz\" off the name");
  }
  SLUICE_ASSIGN_OR_RETURN(std::unique_ptr<TableWriter> writer, CreateWriter(path, format, fields));
  return std::make_unique<CheckedWriter>(path, fields, std::move(writer));
}

}  // namespace sluice::mindrecord
