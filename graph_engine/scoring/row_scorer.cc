#include "graph_engine/scoring/row_scorer.h"

#include <map>
#include <utility>

#include "graph_engine/scoring/label.h"
#include "graph_engine/scoring/row_json.h"
#include "runtime/base/status.h"
#include "runtime/spans/span.h"

namespace sluice {
namespace {

using mindrecord::Field;

// A table keeps the order of a table that it was made from.
std::vector<Field> CopiedColumns(const DatasetInfo& data, RowFormat format) {
  if (format == RowFormat::kNone) return {};
  const bool keeps_order = format == RowFormat::kCells && !data.file_order.empty();
  std::vector<Field> fields;
  for (const int column : keeps_order ? data.file_order : data.schema.AllColumns()) {
    if (!data.schema.fields[column].is_blob()) fields.push_back(data.schema.fields[column]);
  }
  return fields;
}

std::vector<Port> RowParts(std::span<const Port> outputs, const BatchLayout& layout) {
  std::vector<Port> parts;
  parts.reserve(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    parts.push_back({outputs[i].name, RowType(outputs[i].type, layout.output_has_axis[i])});
  }
  return parts;
}

}  // namespace

RowScorer::RowScorer(const Model& model, const BatchLayout& layout, Dataset& data,
                     std::vector<Feed> feeds, const Options& options)
    : model_(model),
      data_(data),
      feeds_(std::move(feeds)),
      options_(options),
      predicts_class_(IsPrediction(model.outputs().front(), layout.output_has_axis.front())),
      copied_(CopiedColumns(data.info(), options.format)),
      cell_layout_(copied_, RowParts(model.outputs(), layout), options.top_k) {
  const mindrecord::Schema& schema = data.info().schema;
  std::map<std::string, size_t> places;
  const auto place = [&](const Field& field) {
    const auto [entry, is_new] = places.emplace(field.name, columns_.size());
    if (is_new) columns_.push_back(*schema.Find(field.name));
    return entry->second;
  };
  for (const Field& field : copied_) place(field);
  for (const Feed& feed : feeds_) {
    feed_places_.emplace_back();
    for (const Field& field : feed.fields()) feed_places_.back().push_back(place(field));
  }
  if (options.label) label_place_ = place(schema.fields[*options.label]);
}

ScoredBatch RowScorer::Score(Range rows, BatchRunner& runner) const {
  SLUICE_ASSIGN_OR_RETURN(const std::vector<DataRow> read, Read(rows));
  std::vector<ScoredRow> batch(read.size());
  // These two are of the rows that reach the model.
  std::vector<int64_t> indices;
  std::vector<BatchRunner::Inputs> inputs;
  {
    SLUICE_SPAN("scoring", "decode", rows.size());
    for (int64_t i = 0; i < std::ssize(read); ++i) {
      absl::StatusOr<BatchRunner::Inputs> converted = Convert(read[i]);
      batch[i].place = read[i].place;
      batch[i].status = converted.status();
      if (!converted.ok()) continue;
      indices.push_back(i);
      inputs.push_back(*std::move(converted));
    }
  }
  runner.Run(inputs, [&](size_t input, const absl::StatusOr<std::span<const Tensor>>& outputs) {
    const int64_t i = indices[input];
    const absl::Status status = outputs.ok()
                                    ? Report(rows.begin + i, *read[i].values, *outputs, batch[i])
                                    : outputs.status();
    if (!status.ok()) batch[i].status = Annotate(status, data_.DescribeRow(read[i].place));
  });
  return batch;
}

absl::StatusOr<std::vector<DataRow>> RowScorer::Read(Range rows) const {
  SLUICE_SPAN("scoring", "read", rows.size());
  return data_.Read(rows, columns_);
}

absl::StatusOr<BatchRunner::Inputs> RowScorer::Convert(const DataRow& row) const {
  SLUICE_RETURN_IF_ERROR(row.values.status());
  BatchRunner::Inputs inputs;
  for (size_t i = 0; i < feeds_.size(); ++i) {
    absl::StatusOr<Tensor> tensor = feeds_[i].Convert(*row.values, feed_places_[i]);
    if (!tensor.ok()) return Annotate(tensor.status(), data_.DescribeRow(row.place));
    inputs.push_back(*std::move(tensor));
  }
  return inputs;
}

absl::Status RowScorer::Report(int64_t row, const mindrecord::Row& values,
                               std::span<const Tensor> outputs, ScoredRow& result) const {
  if (options_.label) {
    SLUICE_ASSIGN_OR_RETURN(result.label_rank,
                            Annotate(Rank(values[label_place_], outputs.front()), "column \"",
                                     data_.info().schema.fields[*options_.label].name, "\""));
  }
  if (options_.format == RowFormat::kJson) {
    SLUICE_ASSIGN_OR_RETURN(
        result.line, RowToJson(row, copied_, values, model_.outputs(), outputs, options_.top_k));
  } else if (options_.format == RowFormat::kCells) {
    SLUICE_ASSIGN_OR_RETURN(result.cells, cell_layout_.Format(row, values, outputs));
  }
  return absl::OkStatus();
}

absl::StatusOr<int64_t> RowScorer::Rank(const mindrecord::Value& label,
                                        const Tensor& output) const {
  if (!predicts_class_) return RankOfLabel(label, output);
  SLUICE_ASSIGN_OR_RETURN(const bool is_right, IsPredicted(label, output));
  return is_right ? 0 : 1;
}

}  // namespace sluice
