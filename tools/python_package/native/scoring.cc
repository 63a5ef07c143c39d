#include "tools/python_package/native/scoring.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "mindrecord/batch.h"
#include "nanobind/stl/map.h"
#include "nanobind/stl/optional.h"
#include "nanobind/stl/string.h"
#include "nanobind/stl/vector.h"
#include "runtime/base/status.h"
#include "runtime/image/preprocess_config.h"
#include "tools/python_package/native/gil.h"

namespace sluice::python {
namespace {

using mindrecord::Field;

// Values back to back, and where each begins and the last ends.
struct Column {
  Tensor bytes;
  Tensor offsets;
};

class HeldRows final : public Dataset {
 public:
  HeldRows(const nb::list& columns, nb::handle numbers) {
    numbers_ = ValueOrThrow(ReadArray(numbers, DType::kInt64, owners_));
    info_ = {.name = "the data", .num_rows = numbers_.size()};
    for (const nb::handle column : columns) {
      Field& field = info_.schema.fields.emplace_back(
          nb::cast<std::string>(column[0]),
          mindrecord::FieldTypeFromName(nb::cast<std::string>(column[1])).value());
      if (const auto shape = nb::cast<std::optional<std::vector<int64_t>>>(column[2]))
        field.shape.emplace(shape->begin(), shape->end());
      columns_.push_back({ValueOrThrow(ReadArray(column[3], DType::kUint8, owners_)),
                          ValueOrThrow(ReadArray(column[4], DType::kInt64, owners_))});
    }
  }

  const DatasetInfo& info() const override { return info_; }

  absl::StatusOr<std::vector<DataRow>> Read(Range rows, std::span<const int> columns) override {
    std::vector<DataRow> result;
    for (int64_t row = rows.begin; row < rows.end; ++row)
      result.push_back({row, Annotate(ReadRow(row, columns), DescribeRow(row))});
    return result;
  }

  std::string DescribeRow(int64_t place) const override {
    return absl::StrCat("row ", numbers_.data<int64_t>()[place]);
  }

  bool HasFile(const std::string& /*path*/) const override { return false; }

 private:
  absl::StatusOr<mindrecord::Row> ReadRow(int64_t row, std::span<const int> columns) const {
    mindrecord::Row values;
    for (const int column : columns) {
      const Field& field = info_.schema.fields[column];
      const int64_t* ends = columns_[column].offsets.data<int64_t>() + row;
      const std::string_view bytes(
          reinterpret_cast<const char*>(columns_[column].bytes.bytes()) + ends[0],
          ends[1] - ends[0]);
      if (!mindrecord::CanHold(field, std::ssize(bytes)))
        return InvalidArgument("column \"", field.name, "\": expected ", field.TypeString());
      SLUICE_ASSIGN_OR_RETURN(values.emplace_back(), mindrecord::ToValue(field, bytes));
    }
    return values;
  }

  Owners owners_;
  Tensor numbers_;
  DatasetInfo info_;
  std::vector<Column> columns_;
};

struct Results {
  absl::Status Add(const std::vector<Field>& their_fields, std::span<const mindrecord::Row> rows) {
    fields = their_fields;
    columns.resize(fields.size());
    for (const mindrecord::Row& row : rows) {
      for (size_t i = 0; i < row.size(); ++i) {
        const std::string_view bytes = mindrecord::BytesOf(row[i]);
        char* room = columns[i].Append(std::ssize(bytes));
        if (room == nullptr) return absl::ResourceExhaustedError("no memory for the results");
        std::ranges::copy(bytes, room);
      }
    }
    return absl::OkStatus();
  }

  std::vector<Field> fields;
  std::vector<mindrecord::ColumnValues> columns;
};

nb::bytes Copy(std::span<const std::byte> bytes) {
  return nb::bytes(bytes.empty() ? "" : static_cast<const void*>(bytes.data()), bytes.size());
}

}  // namespace

Scorer::Scorer(const Session& session, const nb::dict& settings)
    : model_(session.model()),
      options_{.bindings = nb::cast<Bindings>(settings["bind"]),
               .top_k = nb::cast<int64_t>(settings["top_k"]),
               .threads = model_.options().threads} {
  if (const auto name = nb::cast<std::string>(settings["preprocess"]); !name.empty())
    options_.preprocessing = ValueOrThrow(LoadPreprocessing(name));
}

nb::list Scorer::Run(const nb::list& columns, nb::handle numbers) const {
  HeldRows data(columns, numbers);
  Results results;
  ThrowIfError(WithoutGil([&] {
    return Score(model_, data, options_, {.write_table = std::bind_front(&Results::Add, &results)})
        .status();
  }));
  nb::list list;
  for (size_t i = 0; i < results.fields.size(); ++i) {
    const auto& [name, type, shape] = results.fields[i];
    list.append(
        nb::make_tuple(ToStr(name), ToStr(FieldTypeName(type)),
                       shape ? nb::cast(std::vector(shape->begin(), shape->end())) : nb::none(),
                       Copy(std::as_bytes(std::span(results.columns[i].bytes()))),
                       Copy(std::as_bytes(results.columns[i].offsets()))));
  }
  return list;
}

}  // namespace sluice::python
