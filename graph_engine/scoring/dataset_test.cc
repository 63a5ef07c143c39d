#include <array>
#include <filesystem>
#include <string>
#include <thread>
#include <vector>

#include "graph_engine/scoring/open_dataset.h"
#include "graph_engine/scoring/table_dataset.h"
#include "mindrecord/testing/fixture.h"
#include "runtime/base/file.h"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// Each file holds its own name.
std::string FolderOf(const std::vector<std::string>& names) {
  const std::string root = TestDirectory();
  for (const std::string& name : names) {
    const fs::path path = fs::path(root) / name;
    fs::create_directories(path.parent_path());
    EXPECT_OK(WriteFileAtomically(path, name));
  }
  return root;
}

std::vector<DataRow> ReadAll(Dataset& data, std::string_view name) {
  const int columns[] = {data.info().schema.Find(name).value()};
  return data.Read({0, data.info().num_rows}, columns).value();
}

TEST(ImagesTest, AFileThatCannotBeReadFailsOnlyItsRow) {
  const std::string root = FolderOf({"b.png", "scores.jsonl"});
  fs::create_symlink("gone", root + "/a.png");
  ASSERT_OK_AND_ASSIGN(const auto data, OpenDataset(root));
  const std::vector<DataRow> rows = ReadAll(*data, "image");
  ASSERT_EQ(rows.size(), 2);
  EXPECT_THAT(rows[0].values, IsError(absl::StrCat("row 0: ", root, "/a.png: cannot open")));
  EXPECT_EQ(std::get<std::string>(rows[1].values.value()[0]), "b.png");
  EXPECT_THAT(data->info().notes, ElementsAre(HasSubstr("1 stray file")));
  EXPECT_TRUE(data->HasFile(root + "/./b.png"));
  EXPECT_FALSE(data->HasFile(root + "/scores.jsonl"));
}

TEST(RecordsTest, ReadsPastADamagedRowAndKnowsEveryShard) {
  const std::string root = TestDirectory();
  const mindrecord::Fixture fixture = mindrecord::WriteFixture(
      root + "/data", {{{"n", mindrecord::FieldType::kInt32}}}, {{5}, {6}, {7}}, {.shards = 3});
  mindrecord::DamageBytes(fixture.rows[1].path, fixture.rows[1].raw.begin + 8, "\xc1");
  ASSERT_OK_AND_ASSIGN(const auto data, OpenDataset(fixture.shards[0]));
  const std::vector<DataRow> rows = ReadAll(*data, "n");
  ASSERT_EQ(rows.size(), 3);
  EXPECT_EQ(std::get<int32_t>(rows[0].values.value()[0]), 5);
  EXPECT_THAT(rows[1].values, IsError(fixture.shards[1] + ": row 1"));
  EXPECT_EQ(std::get<int32_t>(rows[2].values.value()[0]), 7);
  EXPECT_EQ(data->DescribeRow(rows[2].place), fixture.shards[2] + ": row 2");
  EXPECT_TRUE(data->HasFile(fixture.shards[1]));
  EXPECT_TRUE(data->HasFile(fixture.shards[1] + ".db"));
  EXPECT_FALSE(data->HasFile(root + "/scores.jsonl"));
}

// Claims 100 rows, of which row i holds -i and i, and ends after `found`.
class Counter final : public mindrecord::TableReader {
 public:
  explicit Counter(int found) : found_(found) {}

  const mindrecord::TableInfo& info() const override { return info_; }
  std::string DescribeRow(int64_t place) const override { return absl::StrCat("line ", place); }

  absl::StatusOr<std::vector<mindrecord::TableRow>> Read(int64_t max_rows) override {
    std::vector<mindrecord::TableRow> rows;
    for (; next_ < found_ && std::ssize(rows) < max_rows; ++next_) {
      rows.push_back({next_ + 2, mindrecord::Row{-next_, next_}});
    }
    return rows;
  }

 private:
  mindrecord::TableInfo info_ = {.num_rows = 100};
  int found_;
  int next_ = 0;
};

// Ten rows for each thread, and the last rows are asked for first.
std::vector<absl::StatusOr<std::vector<DataRow>>> ReadOnThreads(int found) {
  const std::unique_ptr<Dataset> data =
      TableDataset("t.csv", std::make_unique<Counter>(found), /*has_column_order=*/true);
  std::vector<absl::StatusOr<std::vector<DataRow>>> parts(10);
  std::vector<std::thread> threads;
  for (int64_t i = 9; i >= 0; --i) {
    threads.emplace_back([&, i] { parts[i] = data->Read({10 * i, 10 * i + 10}, std::array{1}); });
  }
  for (std::thread& thread : threads) thread.join();
  return parts;
}

TEST(TableTest, ThreadsGetTheirOwnRowsInWhateverOrderTheyAsk) {
  int next = 0;
  for (const auto& part : ReadOnThreads(100)) {
    ASSERT_OK(part);
    for (const DataRow& row : *part) {
      EXPECT_EQ(row.place, next + 2);
      EXPECT_EQ(std::get<int32_t>(row.values.value().at(0)), next++);
    }
  }
  EXPECT_EQ(next, 100);
}

TEST(TableTest, AFileThatShrinksFailsEveryLaterRead) {
  const auto parts = ReadOnThreads(35);
  EXPECT_OK(parts[2]);
  EXPECT_THAT(parts[3], IsError("t.csv: expected 100 rows, found 35"));
  EXPECT_THAT(parts[9], IsError("t.csv: expected 100 rows, found 35"));
}

}  // namespace
}  // namespace sluice
