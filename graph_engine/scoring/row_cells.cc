#include "graph_engine/scoring/row_cells.h"

#include <algorithm>
#include <set>
#include <utility>

#include "graph_engine/scoring/ranking.h"
#include "graph_engine/scoring/row_json.h"
#include "runtime/base/status.h"
#include "runtime/base/text.h"
#include "runtime/tensor/convert.h"

namespace sluice {
namespace {

using mindrecord::Field;
using mindrecord::FieldType;
using mindrecord::Row;

constexpr int64_t kFree = Field::kFreeDim;

// The narrowest type of a field that holds numbers of `dtype`.
DType CellType(DType dtype) {
  if (IsFloat(dtype)) return dtype == DType::kFloat64 ? dtype : DType::kFloat32;
  return SizeOf(dtype) < 4 || dtype == DType::kInt32 ? DType::kInt32 : DType::kInt64;
}

// With kFree for each size that is not fixed.
std::optional<Shape> KnownShape(const TensorType& type) {
  if (!type.dims) return std::nullopt;
  Shape shape;
  for (const Dim& dim : *type.dims) shape.push_back(dim.is_constant() ? dim.value() : kFree);
  return shape;
}

// As TopK gives it. Where that depends on which free sizes are 1, there is none.
std::optional<Shape> TopShape(std::optional<Shape> shape, int64_t k) {
  if (!shape) return shape;
  while (shape->size() > 1 && shape->back() == 1) shape->pop_back();
  if (shape->back() == kFree && shape->size() > 1) return std::nullopt;
  shape->back() = std::min(shape->back(), k);
  return shape;
}

std::optional<Shape> CellShape(const std::optional<Shape>& shape) {
  if (!shape || std::ranges::count(*shape, kFree) > 1 || std::ranges::count(*shape, 0) > 0) {
    return std::nullopt;
  }
  return NumElements(*shape) == 1 ? Shape() : *shape;
}

void AddFields(const std::string& name, DType dtype, const std::optional<Shape>& shape,
               std::vector<Field>& fields) {
  const FieldType type = *mindrecord::FieldTypeFromName(DTypeName(dtype));
  if (shape) {
    fields.push_back({name, type, shape->empty() ? std::nullopt : shape});
  } else {
    fields.push_back({name, type, Shape{kFree}});
    fields.push_back({name + "_shape", FieldType::kInt64, Shape{kFree}});
  }
}

mindrecord::Value NumberAt(const Tensor& tensor, int64_t index, DType dtype) {
  if (dtype == DType::kInt32) return tensor.At<int32_t>(index);
  if (dtype == DType::kInt64) return tensor.At<int64_t>(index);
  if (dtype == DType::kFloat32) return tensor.At<float>(index);
  return tensor.At<double>(index);
}

// The values for the fields of AddFields.
absl::Status AddValues(const Tensor& tensor, DType dtype, const std::optional<Shape>& shape,
                       Row& values) {
  if (tensor.dtype() == DType::kUint64) {
    for (const uint64_t value : tensor.values<uint64_t>()) {
      if (value > INT64_MAX) return InvalidArgument("expected an int64 for a table, found ", value);
    }
  }
  if (shape && shape->empty()) {
    values.push_back(NumberAt(tensor, 0, dtype));
    return absl::OkStatus();
  }
  SLUICE_ASSIGN_OR_RETURN(const Tensor copy,
                          tensor.dtype() == dtype ? tensor.Clone() : ConvertTensor(tensor, dtype));
  values.emplace_back(shape ? copy : copy.Reshaped({copy.size()}));
  if (!shape) values.emplace_back(Tensor::From({tensor.rank()}, tensor.shape()));
  return absl::OkStatus();
}

}  // namespace

CellLayout::CellLayout(std::vector<Field> columns, std::span<const Port> outputs, int64_t top_k)
    : columns_(std::move(columns)), top_k_(top_k) {
  for (const Port& output : outputs) outputs_.push_back(Plan(output));
}

CellLayout::Output CellLayout::Plan(const Port& output) const {
  const DType dtype = output.type.dtype;
  const std::optional<Shape> shape = KnownShape(output.type);
  if (IsScoreMap(dtype) && top_k_ == 0) {
    return {output.name, Form::kClassScores, CellType(ItemType(dtype))};
  }
  if (IsIndirect(dtype)) {
    const bool is_one = dtype == DType::kString && CellShape(shape) == Shape();
    return {output.name, is_one ? Form::kString : Form::kJson};
  }
  if (top_k_ > 0 && IsFloat(dtype) && shape != Shape()) {
    return {output.name, Form::kTopScores, CellType(dtype), CellShape(TopShape(shape, top_k_))};
  }
  return {output.name, Form::kNumbers, CellType(dtype), CellShape(shape)};
}

absl::StatusOr<RowCells> CellLayout::Format(int64_t row, std::span<const mindrecord::Value> values,
                                            std::span<const Tensor> outputs) const {
  RowCells cells;
  cells.values.reserve(1 + columns_.size() + outputs.size());
  cells.values.emplace_back(row);
  for (const mindrecord::Value& value : values.first(columns_.size()))
    cells.values.push_back(value);
  for (size_t i = 0; i < outputs.size(); ++i) {
    cells.classes.emplace_back();
    SLUICE_RETURN_IF_ERROR(
        Annotate(Append(outputs_[i], outputs[i], cells), "output \"", outputs_[i].name, "\""));
  }
  return cells;
}

absl::Status CellLayout::Append(const Output& output, const Tensor& tensor, RowCells& cells) const {
  switch (output.form) {
    case Form::kNumbers:
      return AddValues(tensor, output.dtype, output.shape, cells.values);
    case Form::kTopScores: {
      SLUICE_ASSIGN_OR_RETURN(const TopScores top,
                              TopK(tensor.rank() > 0 ? tensor : tensor.Reshaped({1}), top_k_));
      SLUICE_RETURN_IF_ERROR(AddValues(top.indices, DType::kInt64, output.shape, cells.values));
      return AddValues(top.values, output.dtype, output.shape, cells.values);
    }
    case Form::kClassScores: {
      const Tensor& keys = *tensor.items()[0];
      for (int64_t i = 0; i < keys.size(); ++i) {
        cells.classes.back().push_back(keys.dtype() == DType::kString
                                           ? Printable(keys.data<std::string_view>()[i])
                                           : absl::StrCat(keys.data<int64_t>()[i]));
        cells.values.push_back(NumberAt(*tensor.items()[1], i, output.dtype));
      }
      return absl::OkStatus();
    }
    case Form::kString: {
      const std::string_view text = tensor.data<std::string_view>()[0];
      if (!IsUtf8(text)) return InvalidArgument("expected UTF-8 for a table, found other bytes");
      cells.values.emplace_back(std::string(text));
      return absl::OkStatus();
    }
    case Form::kJson:
      break;
  }
  return AppendOutput(tensor, top_k_, cells.values.emplace_back().emplace<std::string>());
}

std::vector<Field> CellLayout::Fields(const ClassNames& classes) const {
  std::vector<Field> fields = {{"row", FieldType::kInt64}};
  fields.insert(fields.end(), columns_.begin(), columns_.end());
  for (size_t i = 0; i < outputs_.size(); ++i) {
    const auto& [name, form, dtype, shape] = outputs_[i];
    if (form == Form::kNumbers) {
      AddFields(name, dtype, shape, fields);
    } else if (form == Form::kTopScores) {
      AddFields(name + "_indices", DType::kInt64, shape, fields);
      AddFields(name + "_values", dtype, shape, fields);
    } else if (form != Form::kClassScores) {
      fields.push_back({name, FieldType::kString});
    } else if (!classes.empty()) {
      for (const std::string& key : classes[i]) {
        AddFields(absl::StrCat(name, "_", key), dtype, Shape(), fields);
      }
    }
  }
  // A name that an earlier field has gains a prefix, until it is one that no field has.
  std::set<std::string> all;
  std::set<std::string> earlier;
  for (const Field& field : fields) all.insert(field.name);
  for (size_t i = 0; i < fields.size(); ++i) {
    std::string& name = fields[i].name;
    if (earlier.insert(name).second) continue;
    while (!all.insert(name).second) name.insert(0, i <= columns_.size() ? "column_" : "output_");
  }
  return fields;
}

}  // namespace sluice
