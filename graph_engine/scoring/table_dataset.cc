#include "graph_engine/scoring/table_dataset.h"

#include <algorithm>
#include <condition_variable>
#include <filesystem>
#include <mutex>
#include <utility>
#include <vector>

#include "runtime/base/status.h"

namespace sluice {
namespace {

class Table final : public Dataset {
 public:
  Table(std::string path, std::unique_ptr<mindrecord::TableReader> table, bool has_column_order)
      : info_{.name = std::move(path),
              .schema = table->info().schema,
              .names_in_file = table->info().names_in_file,
              .file_order = has_column_order ? table->info().file_order : std::vector<int>(),
              .num_rows = table->info().num_rows},
        table_(std::move(table)) {}

  const DatasetInfo& info() const override { return info_; }

  absl::StatusOr<std::vector<DataRow>> Read(Range rows, std::span<const int> columns) override {
    SLUICE_ASSIGN_OR_RETURN(std::vector<mindrecord::TableRow> whole, ReadInTurn(rows));
    std::vector<DataRow> result;
    result.reserve(whole.size());
    for (mindrecord::TableRow& row : whole) {
      if (row.values.ok()) {
        mindrecord::Row chosen;
        chosen.reserve(columns.size());
        for (const int column : columns) chosen.push_back(std::move((*row.values)[column]));
        row.values = std::move(chosen);
      }
      result.push_back({row.place, std::move(row.values)});
    }
    return result;
  }

  absl::Status SkipTo(int64_t row) override {
    constexpr int64_t kAtOnce = 64;
    for (int64_t first = 0; first < row; first += kAtOnce)
      SLUICE_RETURN_IF_ERROR(ReadInTurn({first, std::min(first + kAtOnce, row)}).status());
    return absl::OkStatus();
  }

  std::string DescribeRow(int64_t place) const override { return table_->DescribeRow(place); }

  bool HasFile(const std::string& path) const override {
    std::error_code missing;
    return std::filesystem::equivalent(path, info_.name, missing);
  }

 private:
  absl::StatusOr<std::vector<mindrecord::TableRow>> ReadInTurn(Range rows) {
    std::unique_lock lock(mutex_);
    has_turn_.wait(lock, [&] { return next_row_ == rows.begin; });
    next_row_ = rows.end;
    has_turn_.notify_all();
    SLUICE_RETURN_IF_ERROR(failure_);
    absl::StatusOr<std::vector<mindrecord::TableRow>> read = table_->Read(rows.size());
    if (read.ok() && std::ssize(*read) != rows.size()) {
      read = DataLoss(info_.name, ": expected ", info_.num_rows, " rows, found ",
                      rows.begin + read->size(), "; it changed while it was being read");
    }
    failure_ = read.status();
    return read;
  }

  DatasetInfo info_;
  std::unique_ptr<mindrecord::TableReader> table_;
  std::mutex mutex_;  // Guards reading, and all below.
  std::condition_variable has_turn_;
  int64_t next_row_ = 0;
  absl::Status failure_;
};

}  // namespace

std::unique_ptr<Dataset> TableDataset(std::string path,
                                      std::unique_ptr<mindrecord::TableReader> table,
                                      bool has_column_order) {
  return std::make_unique<Table>(std::move(path), std::move(table), has_column_order);
}

}  // namespace sluice
