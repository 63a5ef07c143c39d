// Parquet. An array is a list, or lists within lists.
#include <utility>
#include <variant>

#include "absl/functional/overload.h"
#include "arrow/array/builder_binary.h"
#include "arrow/array/builder_nested.h"
#include "arrow/array/builder_primitive.h"
#include "arrow/io/interfaces.h"
#include "arrow/record_batch.h"
#include "arrow/table_builder.h"
#include "mindrecord/tables/arrow_status.h"
#include "mindrecord/tables/format_writers.h"
#include "parquet/arrow/writer.h"
#include "runtime/base/file.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {
namespace {

// A row group is held in memory, here and by most readers.
constexpr int64_t kRowGroupBytes = 16 << 20;

class FileSink final : public arrow::io::OutputStream {
 public:
  explicit FileSink(AtomicFile file) : file_(std::move(file)) {}

  absl::Status Commit() { return file_.Commit(); }
  // What Arrow has been told only as "cannot write".
  const absl::Status& error() const { return error_; }

  arrow::Status Write(const void* data, int64_t size) override {
    if (error_.ok()) error_ = file_.Append(std::string_view(static_cast<const char*>(data), size));
    position_ += size;
    return error_.ok() ? arrow::Status::OK() : arrow::Status::IOError("cannot write");
  }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  AtomicFile file_;
  int64_t position_ = 0;
  absl::Status error_;
};

std::shared_ptr<arrow::DataType> ArrowType(const Field& field) {
  // In the order of FieldType.
  const std::shared_ptr<arrow::DataType> types[] = {arrow::int32(),   arrow::int64(),
                                                    arrow::float32(), arrow::float64(),
                                                    arrow::utf8(),    arrow::binary()};
  std::shared_ptr<arrow::DataType> type = types[static_cast<size_t>(field.type)];
  for (size_t axis = 0; field.shape && axis < field.shape->size(); ++axis) type = arrow::list(type);
  return type;
}

template <typename T>
arrow::Status AppendNumbers(const T* numbers, int64_t count, arrow::ArrayBuilder& builder) {
  using Builder = typename arrow::CTypeTraits<T>::BuilderType;
  return static_cast<Builder&>(builder).AppendValues(numbers, count);
}

arrow::Status AppendArray(const Tensor& array, arrow::ArrayBuilder& outermost) {
  arrow::ArrayBuilder* builder = &outermost;
  int64_t lists = 1;
  // The builders of one depth are filled before the next, so each list is told where it begins.
  for (const int64_t dim : array.shape()) {
    auto& list = static_cast<arrow::ListBuilder&>(*builder);
    builder = list.value_builder();
    for (int64_t i = 0; i < lists; ++i) {
      const auto offset = static_cast<int32_t>(builder->length() + i * dim);
      ARROW_RETURN_NOT_OK(list.AppendValues(&offset, 1));
    }
    lists *= dim;
  }
  const DType dtype = array.dtype();
  if (dtype == DType::kInt32) return AppendNumbers(array.data<int32_t>(), lists, *builder);
  if (dtype == DType::kInt64) return AppendNumbers(array.data<int64_t>(), lists, *builder);
  if (dtype == DType::kFloat32) return AppendNumbers(array.data<float>(), lists, *builder);
  return AppendNumbers(array.data<double>(), lists, *builder);
}

class ParquetWriter final : public TableWriter {
 public:
  ParquetWriter(std::string path, AtomicFile file)
      : path_(std::move(path)), sink_(std::make_shared<FileSink>(std::move(file))) {}

  absl::Status Open(const std::vector<Field>& fields) {
    arrow::FieldVector columns;
    for (const Field& field : fields) columns.push_back(arrow::field(field.name, ArrowType(field)));
    const auto schema = arrow::schema(columns);
    return Run([&] {
      arrow::MemoryPool* pool = arrow::default_memory_pool();
      ARROW_ASSIGN_OR_RAISE(builder_, arrow::RecordBatchBuilder::Make(schema, pool, 0));
      parquet::WriterProperties::Builder properties;
      properties.compression(parquet::Compression::SNAPPY)->enable_page_checksum();
      ARROW_ASSIGN_OR_RAISE(
          writer_, parquet::arrow::FileWriter::Open(*schema, pool, sink_, properties.build()));
      return arrow::Status::OK();
    });
  }

  absl::Status Write(std::span<const Row> rows) override {
    return Run([&] {
      for (const Row& row : rows) {
        for (int i = 0; i < builder_->num_fields(); ++i) {
          ARROW_RETURN_NOT_OK(Append(row[i], *builder_->GetField(i)));
        }
        if (bytes_ >= kRowGroupBytes) ARROW_RETURN_NOT_OK(Flush());
      }
      return arrow::Status::OK();
    });
  }

  absl::Status Commit() override {
    SLUICE_RETURN_IF_ERROR(Run([&] {
      if (bytes_ > 0) ARROW_RETURN_NOT_OK(Flush());
      return writer_->Close();
    }));
    return sink_->Commit();
  }

 private:
  template <typename Call>
  absl::Status Run(const Call& call) {
    const absl::Status status = Guarded([&] { return FromArrow(call()); });
    return sink_->error().ok() ? Annotate(status, path_, ": cannot write") : sink_->error();
  }

  arrow::Status Append(const Value& value, arrow::ArrayBuilder& builder) {
    bytes_ += 8;
    return std::visit(absl::Overload{
                          [&](const std::string& text) {
                            bytes_ += std::ssize(text);
                            return static_cast<arrow::BinaryBuilder&>(builder).Append(text);
                          },
                          [&](const Tensor& array) {
                            bytes_ += array.byte_size();
                            return AppendArray(array, builder);
                          },
                          [&](const auto& number) { return AppendNumbers(&number, 1, builder); },
                      },
                      value);
  }

  arrow::Status Flush() {
    bytes_ = 0;
    ARROW_ASSIGN_OR_RAISE(const auto batch, builder_->Flush());
    ARROW_RETURN_NOT_OK(writer_->NewRowGroup());
    for (const auto& column : batch->columns()) {
      ARROW_RETURN_NOT_OK(writer_->WriteColumnChunk(*column));
    }
    return arrow::Status::OK();
  }

  std::string path_;
  std::shared_ptr<FileSink> sink_;
  std::unique_ptr<arrow::RecordBatchBuilder> builder_;
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
  int64_t bytes_ = 0;  // In the builders.
};

}  // namespace

WriterOrError CreateParquet(const std::string& path, const std::vector<Field>& fields) {
  SLUICE_ASSIGN_OR_RETURN(AtomicFile file, AtomicFile::Create(path));
  auto writer = std::make_unique<ParquetWriter>(path, std::move(file));
  SLUICE_RETURN_IF_ERROR(writer->Open(fields));
  return writer;
}

}  // namespace sluice::mindrecord
