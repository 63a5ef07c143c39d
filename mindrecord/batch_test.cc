// Reading many rows at once: in each way that the reader has of fetching them.
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <numeric>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "mindrecord/reader.h"
#include "mindrecord/scan.h"
#include "mindrecord/testing/fixture.h"
#include "runtime/base/file.h"
#include "runtime/testing/test.h"

namespace sluice::mindrecord {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using enum FieldType;

template <typename T>
std::vector<T> As(std::string_view bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  bytes.copy(reinterpret_cast<char*>(values.data()), bytes.size());
  return values;
}

class BatchTest : public testing::Test {
 protected:
  // Sizes on both sides of each threshold, and values that end in a zero.
  static std::string Data(int64_t i) {
    constexpr int kSizes[] = {0, 1, 100, 504, 505, 3000, 20'000};
    return std::string(kSizes[i % 7], static_cast<char>(i % 5));
  }

  Fixture Write(int count, FixtureOptions options = {}) const {
    std::vector<Row> rows;
    rows.reserve(count);
    for (int i = 0; i < count; ++i) {
      rows.push_back({Data(i), i, absl::StrCat("n", i),
                      Tensor::From({i % 3}, std::vector<int64_t>(i % 3, -1000 * i))});
    }
    options.header_size = 64 << 10;
    const Schema schema{
        {{"data", kBytes}, {"id", kInt32}, {"name", kString}, {"tokens", kInt64, Shape{-1}}}};
    return WriteFixture(path, schema, rows, options);
  }

  static std::vector<int64_t> Shuffled(int count, int seed) {
    std::vector<int64_t> rows(count);
    std::iota(rows.begin(), rows.end(), 0);
    std::ranges::shuffle(rows, std::mt19937(seed));
    return rows;
  }

  static bool Reads(const Reader& reader, const std::vector<int64_t>& rows, Batch& batch) {
    bool same = reader.ReadBatch(rows, {3, 1, 0, 2}, batch).ok() && batch.num_rows == rows.size();
    for (size_t i = 0; same && i < rows.size(); ++i) {
      same = As<int64_t>(batch.columns[0][i]) == std::vector(rows[i] % 3, -1000 * rows[i]) &&
             As<int32_t>(batch.columns[1][i]).at(0) == rows[i] &&
             batch.columns[2][i] == Data(rows[i]) &&
             batch.columns[3][i] == absl::StrCat("n", rows[i]);
    }
    return same;
  }

  const std::string path = TestDirectory() + "/data";
  Batch batch;
};

TEST_F(BatchTest, ReadsRowsInAnyOrderIntoOneBatch) {
  ASSERT_OK_AND_ASSIGN(const Reader reader, Reader::Open(Write(300, {.shards = 3}).shards[0]));
  std::vector<int64_t> rows = Shuffled(300, 1);
  EXPECT_TRUE(Reads(reader, rows, batch));
  std::ranges::sort(rows);
  EXPECT_TRUE(Reads(reader, rows, batch));
  EXPECT_TRUE(Reads(reader, {7, 7, 299, 0, 7}, batch));
  EXPECT_TRUE(Reads(reader, {}, batch));
}

TEST_F(BatchTest, AColumnIsOnePieceOfMemory) {
  ASSERT_OK_AND_ASSIGN(const Reader reader, Reader::Open(Write(20).shards[0]));
  ASSERT_OK(reader.ReadBatch({12, 3, 5}, {1, 2}, batch));
  EXPECT_THAT(batch.columns[1].offsets(), ElementsAre(0, 3, 5, 7));
  EXPECT_THAT(As<int32_t>(batch.columns[0].bytes()), ElementsAre(12, 3, 5));
}

TEST_F(BatchTest, APlacerTakesTheValuesThatItWants) {
  ASSERT_OK_AND_ASSIGN(const Reader reader, Reader::Open(Write(20).shards[0]));
  std::string large;
  ASSERT_OK(reader.ReadBatch({2, 13}, {1, 0}, batch, [&](int column, int64_t row, int64_t size) {
    EXPECT_EQ(column, 1);
    EXPECT_EQ(size, row == 0 ? 100 : 20'000);
    large.resize(size);
    return size > 100 ? large.data() : nullptr;
  }));
  EXPECT_EQ(large, Data(13));
  EXPECT_EQ(batch.columns[1][0], Data(2));
  EXPECT_EQ(batch.columns[1][1], "");
}

TEST_F(BatchTest, AnErrorIsOfTheFirstBadRowAndKeepsThoseBefore) {
  const Fixture data = Write(20);
  DamageBytes(path, data.rows[9].raw.begin + 8, "\x90");
  DamageBytes(path, data.rows[2].blob.begin + 8, "\x01");
  ASSERT_OK_AND_ASSIGN(const Reader reader, Reader::Open(path));
  EXPECT_THAT(reader.ReadBatch({15, 2, 9, 99}, {0, 1}, batch), IsError(path + ": row 2: "));
  EXPECT_EQ(batch.num_rows, 1);
  EXPECT_EQ(batch.columns[0].bytes(), Data(15));
  EXPECT_THAT(As<int32_t>(batch.columns[1].bytes()), ElementsAre(15));

  EXPECT_THAT(reader.ReadBatch({15, 1, 99, 9}, {1}, batch), IsError("found row 99"));
  EXPECT_THAT(As<int32_t>(batch.columns[0].bytes()), ElementsAre(15, 1));
  EXPECT_THAT(reader.ReadBatch({1}, {1, 1}, batch), IsError("\"id\" is asked for twice"));
}

TEST_F(BatchTest, AScannerCarriesOnAfterBadRows) {
  const Fixture data = Write(100, {.shards = 3});
  for (const int row : {10, 11, 33, 89}) {
    DamageBytes(data.rows[row].path, data.rows[row].raw.begin + 8, "\x90");
  }
  ASSERT_OK_AND_ASSIGN(const Reader reader, Reader::Open(data.shards[0]));
  std::vector<int64_t> failed;
  int64_t sum = 0;
  for (Scanner scanner(reader, {5, 90}, {1}); !scanner.done();) {
    if (!scanner.Next().ok()) failed.push_back(scanner.first_row() + scanner.batch().num_rows);
    for (const int id : As<int32_t>(scanner.batch().columns[0].bytes())) sum += id;
  }
  EXPECT_THAT(failed, ElementsAre(10, 11, 33, 89));
  EXPECT_EQ(sum, (5 + 89) * 85 / 2 - (10 + 11 + 33 + 89));
}

// Counted by the kernel, for this process.
int64_t IoCounter(std::string_view name) {
  char text[512] = {};
  const absl::StatusOr<InputFile> file = InputFile::Open("/proc/self/io");
  if (!file.ok() || read(file->descriptor(), text, sizeof(text) - 1) <= 0) return -1;
  return std::stoll(text + std::string_view(text).find(name) + name.size() + 1);
}

TEST_F(BatchTest, SmallRowsTakeNoSystemCallEachAndUnreadValuesAreNotRead) {
  if (IoCounter("syscr") < 0) GTEST_SKIP() << "the kernel keeps no account";
  const std::string large(30'000, 'x');
  WriteFixture(path, {{{"a", kBytes}, {"b", kBytes}, {"id", kInt32}}},
               std::vector(200, Row{large, std::string("b"), 1}), {.page_size = 8 << 20});
  ASSERT_OK_AND_ASSIGN(const Reader reader, Reader::Open(path));
  std::vector<int64_t> rows = Shuffled(200, 1);
  for (const bool in_order : {false, true}) {
    if (in_order) std::ranges::sort(rows);
    ASSERT_OK(reader.ReadBatch({0, 0}, {1, 2}, batch));
    const int64_t calls = IoCounter("syscr");
    ASSERT_OK(reader.ReadBatch(rows, {2}, batch));
    EXPECT_LT(IoCounter("syscr") - calls, 10);
    const int64_t bytes = IoCounter("rchar");
    ASSERT_OK(reader.ReadBatch(rows, {1}, batch));
    EXPECT_LT(IoCounter("rchar") - bytes, 200 * 1024);
  }
}

TEST_F(BatchTest, AFileCutWhileMappedGivesAnErrorAndNoWrongValue) {
  const Fixture data = Write(100);
  ASSERT_OK_AND_ASSIGN(const Reader reader, Reader::Open(path));
  ASSERT_TRUE(Reads(reader, Shuffled(100, 1), batch));
  // The first cut is inside a page of memory, whose rest reads as zeros.
  std::filesystem::resize_file(path, data.rows[93].blob.begin + 50);
  EXPECT_THAT(reader.ReadBatch({0, 93}, {0}, batch),
              AllOf(IsError(path + ": row 93: "), IsError("truncated")));
  std::filesystem::resize_file(path, 100);
  for (int i = 0; i < 2; ++i) {
    EXPECT_THAT(reader.ReadBatch({50, 2}, {0, 1}, batch), IsError(path + ": row 50: truncated"));
  }
}

TEST_F(BatchTest, ABusErrorOfOthersReachesTheirHandler) {
  ASSERT_OK_AND_ASSIGN(const Reader reader, Reader::Open(Write(20).shards[0]));
  const auto fault = [&] {
    std::ignore = std::signal(SIGBUS, [](int) { _exit(42); });
    std::filesystem::resize_file(path, 0);
    if (reader.ReadBatch({5, 2}, {1}, batch).ok()) _exit(1);
    const absl::StatusOr<InputFile> file = InputFile::Open(path);
    _exit(*static_cast<volatile char*>(
        mmap(nullptr, 1, PROT_READ, MAP_SHARED, file->descriptor(), 0)));
  };
  ASSERT_TRUE(Reads(reader, Shuffled(20, 1), batch));
  EXPECT_EXIT(fault(), testing::ExitedWithCode(42), "");
}

TEST_F(BatchTest, AChildForkedInTheMidstOfReadsCanRead) {
  const Fixture data = Write(140, {.rows_per_group = 5});
  ASSERT_OK_AND_ASSIGN(const Reader shared, Reader::Open(path));
  const auto read_both = [&](int seed) {
    Batch own;
    const absl::StatusOr<Reader> fresh = Reader::Open(path, {.require_index = true});
    return Reads(shared, Shuffled(140, seed), own) && Reads(*fresh, Shuffled(140, seed), own);
  };
  const auto keep_reading = [&](const std::stop_token& stop) {
    for (int seed = 0; !stop.stop_requested(); ++seed) EXPECT_TRUE(read_both(seed));
  };
  const std::jthread threads[] = {std::jthread(keep_reading), std::jthread(keep_reading)};
  for (int i = 0; i < 20; ++i) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(30);
      _exit(read_both(i) ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    ASSERT_EQ(status, 0);
  }
}

// More places than are held for rows in order, so groups are dropped and then found again.
TEST_F(BatchTest, ThreadsScanWhileGroupsComeAndGo) {
  constexpr int kRows = 100'000;
  std::vector<Row> rows(kRows);
  for (int i = 0; i < kRows; ++i) rows[i] = {i};
  WriteFixture(path, {{{"id", kInt32}}}, rows, {.header_size = 64 << 10, .write_index = false});
  ASSERT_OK_AND_ASSIGN(const Reader reader, Reader::Open(path));
  const auto scan_twice = [&] {
    int64_t sum = 0;
    for (int pass = 0; pass < 2; ++pass) {
      for (Scanner scanner(reader, {0, kRows}, {0}); !scanner.done();) {
        ASSERT_OK(scanner.Next());
        for (const int id : As<int32_t>(scanner.batch().columns[0].bytes())) sum += id;
      }
    }
    EXPECT_EQ(sum, int64_t{kRows} * (kRows - 1));
  };
  const std::jthread other(scan_twice);
  scan_twice();
}

}  // namespace
}  // namespace sluice::mindrecord
