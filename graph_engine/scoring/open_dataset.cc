#include "graph_engine/scoring/open_dataset.h"

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <utility>

#include "mindrecord/reader.h"
#include "mindrecord/tables/image_folder.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

class Records final : public Dataset {
 public:
  Records(std::string path, mindrecord::Reader reader)
      : info_{.name = std::move(path), .schema = reader.schema(), .num_rows = reader.num_rows()},
        reader_(std::move(reader)) {}

  const DatasetInfo& info() const override { return info_; }

  absl::StatusOr<std::vector<DataRow>> Read(Range rows, std::span<const int> columns) override {
    std::vector<int64_t> numbers(rows.size());
    std::iota(numbers.begin(), numbers.end(), rows.begin);
    std::vector<DataRow> result;
    result.reserve(numbers.size());
    mindrecord::Batch batch;
    while (result.size() < numbers.size()) {
      const std::span<const int64_t> rest = std::span(numbers).subspan(result.size());
      const absl::Status status = reader_.ReadBatch(rest, columns, batch);
      for (int64_t i = 0; i < batch.num_rows; ++i) {
        result.push_back({rest[i], RowOf(batch, i, columns)});
      }
      if (!status.ok()) result.push_back({rest[batch.num_rows], status});
    }
    return result;
  }

  std::string DescribeRow(int64_t place) const override { return reader_.DescribeRow(place); }

  bool HasFile(const std::string& path) const override {
    return std::ranges::any_of(reader_.shards(), [&](const mindrecord::ShardInfo& shard) {
      std::error_code missing;
      return std::filesystem::equivalent(path, shard.path, missing) ||
             std::filesystem::equivalent(path, shard.path + ".db", missing);
    });
  }

 private:
  absl::StatusOr<mindrecord::Row> RowOf(const mindrecord::Batch& batch, int64_t index,
                                        std::span<const int> columns) const {
    mindrecord::Row row(columns.size());
    for (size_t i = 0; i < columns.size(); ++i) {
      SLUICE_ASSIGN_OR_RETURN(row[i],
                              ToValue(info_.schema.fields[columns[i]], batch.columns[i][index]));
    }
    return row;
  }

  DatasetInfo info_;
  mindrecord::Reader reader_;
};

class Images final : public Dataset {
 public:
  explicit Images(mindrecord::ImageFolder folder)
      : info_{.name = folder.path(),
              .schema = folder.schema(),
              .num_rows = folder.num_rows(),
              .notes = folder.Notes()},
        folder_(std::move(folder)) {}

  const DatasetInfo& info() const override { return info_; }

  absl::StatusOr<std::vector<DataRow>> Read(Range rows, std::span<const int> columns) override {
    std::vector<DataRow> result;
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      result.push_back({row, folder_.Read(row, columns)});
    }
    return result;
  }

  std::string DescribeRow(int64_t place) const override { return folder_.DescribeRow(place); }
  bool HasFile(const std::string& path) const override { return folder_.HasFile(path); }

 private:
  DatasetInfo info_;
  mindrecord::ImageFolder folder_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Dataset>> OpenDataset(const std::string& path) {
  if (std::error_code missing;
      std::filesystem::is_directory(path, missing) && mindrecord::PartsIn(path).empty()) {
    SLUICE_ASSIGN_OR_RETURN(mindrecord::ImageFolder folder, mindrecord::ImageFolder::Open(path));
    return std::make_unique<Images>(std::move(folder));
  }
  SLUICE_ASSIGN_OR_RETURN(mindrecord::Reader reader, mindrecord::Reader::Open(path));
  return std::make_unique<Records>(path, std::move(reader));
}

}  // namespace sluice
