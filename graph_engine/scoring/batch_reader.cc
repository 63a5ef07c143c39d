#include "graph_engine/scoring/batch_reader.h"

#include <algorithm>
#include <utility>

#include "graph_engine/scoring/binding.h"
#include "runtime/base/status.h"

namespace sluice {

absl::StatusOr<InputBatch> InputBatch::Stack(std::vector<Row> rows, const BatchLayout& layout) {
  InputBatch batch = {.layout = layout};
  std::vector<const Tensor*> parts(rows.size());
  for (size_t i = 0; i < layout.input_has_axis.size(); ++i) {
    std::ranges::transform(rows, parts.begin(), [&](const Row& row) { return &row.parts[i]; });
    Buffer memory;
    SLUICE_ASSIGN_OR_RETURN(const Tensor stacked, StackRows(layout, i, parts, memory));
    SLUICE_ASSIGN_OR_RETURN(batch.inputs.emplace_back(), stacked.Clone());
  }
  batch.rows = std::move(rows);
  return batch;
}

absl::StatusOr<BatchReader> BatchReader::Open(Dataset& data, std::span<const Port> inputs,
                                              std::span<const Port> outputs,
                                              const ScoringOptions& options) {
  const DatasetInfo& info = data.info();
  SLUICE_ASSIGN_OR_RETURN(
      ColumnBinding binding,
      Annotate(BindColumns(info, inputs, options.bindings, options.preprocessing, options.label),
               info.name));
  BatchReader reader(data);
  SLUICE_ASSIGN_OR_RETURN(reader.layout_, FindBatchLayout(binding.feeds, outputs));
  reader.batch_size_ = reader.layout_.fixed_size.value_or(
      options.batch_size > 0 ? options.batch_size : DefaultBatchSize(binding.feeds));
  for (const Feed& feed : binding.feeds) {
    std::vector<size_t>& places = reader.places_.emplace_back();
    for (const mindrecord::Field& field : feed.fields()) {
      const int column = *info.schema.Find(field.name);
      places.push_back(std::ranges::find(reader.columns_, column) - reader.columns_.begin());
      if (places.back() == reader.columns_.size()) reader.columns_.push_back(column);
    }
  }
  reader.feeds_ = std::move(binding.feeds);
  reader.notes_ = std::move(binding.notes);
  reader.skips_ = options.skip_bad_rows;
  return reader;
}

absl::Status BatchReader::ReadMore() {
  const Range rows = {next_row_, std::min(next_row_ + batch_size_, data_->info().num_rows)};
  SLUICE_ASSIGN_OR_RETURN(const std::vector<DataRow> read, data_->Read(rows, columns_));
  for (const DataRow& data : read) {
    InputBatch::Row row = {next_row_++, data_->DescribeRow(data.place)};
    absl::Status status = data.values.status();
    for (size_t i = 0; status.ok() && i < feeds_.size(); ++i) {
      absl::StatusOr<Tensor> part =
          Annotate(feeds_[i].Convert(*data.values, places_[i]), row.place);
      // It may point into the row.
      if (part.ok()) part = part->Clone();
      status = part.status();
      if (part.ok()) row.parts.push_back(*std::move(part));
    }
    if (status.ok()) ready_.push_back(std::move(row));
    if (!skips_) SLUICE_RETURN_IF_ERROR(status);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::optional<InputBatch>> BatchReader::Next() {
  while (std::ssize(ready_) < batch_size_ && next_row_ < data_->info().num_rows)
    SLUICE_RETURN_IF_ERROR(ReadMore());
  std::vector<InputBatch::Row> rows;
  for (; !ready_.empty() && std::ssize(rows) < batch_size_; ready_.pop_front()) {
    if (!rows.empty() && !std::ranges::equal(rows[0].parts, ready_.front().parts, SameType)) break;
    rows.push_back(std::move(ready_.front()));
  }
  if (rows.empty()) return std::nullopt;
  return InputBatch::Stack(std::move(rows), layout_);
}

}  // namespace sluice
