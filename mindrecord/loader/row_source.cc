#include "mindrecord/loader/row_source.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

#include "runtime/base/status.h"
#include "runtime/base/text.h"

namespace sluice::mindrecord {
namespace {

bool Fits(const Field& field, const Tensor& tensor) {
  if (field.dtype() != tensor.dtype()) return false;
  const Shape shape = ShapeOf(field, tensor.byte_size());
  return tensor.shape() == shape || (tensor.rank() == 1 && tensor.size() == NumElements(shape));
}

absl::StatusOr<std::string> PaddingBytes(const Field& field, const Value& value) {
  const auto refuse = [&](std::string_view found) {
    return InvalidArgument("padded_sample: column \"", field.name, "\": expected ",
                           field.TypeString(), ", found ", found);
  };
  if (const std::optional<Tensor> tensor = ToTensor(value)) {
    if (!Fits(field, *tensor)) return refuse(tensor->TypeString());
    return std::string(reinterpret_cast<const char*>(tensor->bytes()), tensor->byte_size());
  }
  const auto& text = std::get<std::string>(value);
  if (field.dtype()) return refuse("a string");
  if (field.type == FieldType::kString && !IsUtf8(text)) return refuse("bytes that are not UTF-8");
  return text;
}

}  // namespace

absl::StatusOr<RowSource> RowSource::Create(const Reader& reader,
                                            std::span<const std::string> names,
                                            const Row* padded_row) {
  RowSource source(reader);
  if (names.empty()) source.columns_ = reader.schema().AllColumns();
  for (const std::string& name : names) {
    const absl::StatusOr<int> column = reader.schema().Find(name);
    if (!column.ok()) {
      return Annotate(absl::NotFoundError(column.status().message()), reader.shards().front().path);
    }
    if (std::ranges::count(source.columns_, *column) > 0) {
      return InvalidArgument("expected each column once, found \"", name, "\" twice");
    }
    source.columns_.push_back(*column);
  }
  for (const int column : source.columns_) source.fields_.push_back(reader.schema().fields[column]);
  if (padded_row == nullptr) return source;
  if (padded_row->size() != source.fields_.size()) {
    return InvalidArgument("padded_sample: expected a value for each of ", source.fields_.size(),
                           " columns, found ", padded_row->size());
  }
  for (size_t i = 0; i < padded_row->size(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(source.padding_.emplace_back(),
                            PaddingBytes(source.fields_[i], (*padded_row)[i]));
  }
  return source;
}

int64_t RowSource::MeanRowBytes() const {
  const bool reads_blobs = std::ranges::any_of(fields_, &Field::is_blob);
  int64_t stored = 0;
  for (const ShardInfo& shard : reader_->shards()) {
    for (const RowGroup& group : shard.groups) {
      stored += group.raw.bytes.size() + (reads_blobs ? group.blob.bytes.size() : 0);
    }
  }
  int64_t padded = 0;
  for (const std::string& value : padding_) padded += std::ssize(value);
  const int64_t offsets = std::ssize(fields_) * int64_t{sizeof(int64_t)};
  return offsets + std::max(stored / std::max<int64_t>(reader_->num_rows(), 1), padded);
}

absl::Status RowSource::Read(std::span<const int64_t> rows, Batch& batch,
                             const Placer& placer) const {
  const auto is_stored = [end = reader_->num_rows()](int64_t row) { return row < end; };
  if (padding_.empty() || std::ranges::all_of(rows, is_stored)) {
    return reader_->ReadBatch(rows, columns_, batch, placer);
  }
  std::vector<int64_t> stored_rows;
  std::ranges::copy_if(rows, std::back_inserter(stored_rows), is_stored);
  Batch stored;
  absl::Status status = reader_->ReadBatch(stored_rows, columns_, stored);

  batch.num_rows = 0;
  batch.columns.resize(columns_.size());
  for (ColumnValues& column : batch.columns) column.Truncate(0);
  int64_t next = 0;
  for (const int64_t row : rows) {
    if (is_stored(row) && next == stored.num_rows) break;
    for (size_t i = 0; i < columns_.size(); ++i) {
      const std::string_view value = is_stored(row) ? stored.columns[i][next] : padding_[i];
      char* const place = batch.columns[i].Append(std::ssize(value));
      if (place == nullptr) return absl::ResourceExhaustedError("out of memory for padded rows");
      value.copy(place, value.size());
    }
    next += is_stored(row);
    ++batch.num_rows;
  }
  return status;
}

}  // namespace sluice::mindrecord
