// A .npy file as one column, whose rows lie along the first axis.
#include <algorithm>
#include <utility>

#include "mindrecord/tables/source.h"
#include "mindrecord/tables/table_limits.h"
#include "runtime/base/file.h"
#include "runtime/base/status.h"
#include "runtime/base/text.h"
#include "runtime/tensor/json.h"
#include "runtime/tensor/npy_rows.h"

namespace sluice::mindrecord {
namespace {

constexpr int64_t kBatchBytes = 4 << 20;

absl::StatusOr<Cell> ToCell(const Tensor& row) {
  if (row.dtype() != DType::kString) return row.rank() == 0 ? NumberCell(row, 0) : ArrayCell(row);
  const auto strings = row.values<std::string_view>();
  const bool is_text = std::ranges::all_of(strings, IsUtf8);
  if (row.rank() == 0) {
    return Cell{.kind = is_text ? Cell::Kind::kString : Cell::Kind::kBytes,
                .text = std::string(strings.front())};
  }
  if (!is_text) return InvalidArgument("expected numbers or text, found an array of bytes");
  Cell cell = {.kind = Cell::Kind::kJson};
  AppendJsonTensor(row, cell.text);
  return cell;
}

class NpySource final : public Source {
 public:
  NpySource(InputFile file, Shape shape, std::string name, int64_t row_bytes)
      : file_(std::move(file)),
        num_rows_(shape.front()),
        row_shape_(shape.begin() + 1, shape.end()),
        names_({std::move(name)}),
        batch_rows_(std::clamp<int64_t>(kBatchBytes / row_bytes, 1, 65536)) {}

  const std::vector<std::string>& names() const override { return names_; }

  absl::StatusOr<bool> Next(SourceRow& row) override {
    if (next_ == num_rows_) return false;
    const int64_t index = next_ % batch_rows_;
    if (index == 0) {
      SLUICE_ASSIGN_OR_RETURN(
          batch_, ReadNpyRows(file_, {next_, std::min(next_ + batch_rows_, num_rows_)}));
    }
    absl::StatusOr<Cell> cell = ToCell(Tensor(
        batch_.dtype(), row_shape_, batch_.bytes() + index * (batch_.byte_size() / batch_.dim(0))));
    row.place = next_++;
    row.error = cell.status();
    row.cells.resize(1);
    if (cell.ok()) row.cells.front() = *std::move(cell);
    return true;
  }

  absl::Status Rewind() override {
    next_ = 0;
    return absl::OkStatus();
  }

 private:
  InputFile file_;
  int64_t num_rows_;
  Shape row_shape_;
  std::vector<std::string> names_;
  int64_t batch_rows_;
  Tensor batch_;
  int64_t next_ = 0;
};

}  // namespace

SourceOrError OpenNpy(const std::string& path, const TableOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(InputFile file, InputFile::Open(path));
  SLUICE_ASSIGN_OR_RETURN(Shape shape, ReadNpyShape(file));
  if (shape.empty() || std::ranges::count(shape, 0) > 0) {
    return InvalidArgument(path, ": expected an array of rows that are not empty, found the shape ",
                           ShapeToString(shape));
  }
  const uint64_t row_bytes = file.size() / shape.front();
  if (row_bytes > kMaxRowBytes) {
    return InvalidArgument(path, ": expected rows of at most ", kMaxRowBytes, " bytes, found ",
                           row_bytes);
  }
  const bool named = options.schema && options.schema->fields.size() == 1;
  return std::make_unique<NpySource>(std::move(file), std::move(shape),
                                     named ? options.schema->fields.front().name : "data",
                                     static_cast<int64_t>(row_bytes));
}

}  // namespace sluice::mindrecord
