#include "mindrecord/loader/loader.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <string>
#include <vector>

#include "absl/strings/str_replace.h"
#include "mindrecord/testing/fixture.h"
#include "runtime/testing/test.h"

namespace sluice::mindrecord {
namespace {

using ::testing::ElementsAre;
using Ids = std::vector<int64_t>;

constexpr int64_t kRows = 203;
constexpr int64_t kFailed = -2;

Fixture Write(int64_t first_id = 0) {
  const Schema schema = {{{"id", FieldType::kInt64},
                          {"label", FieldType::kInt32},
                          {"text", FieldType::kBytes},
                          {"v", FieldType::kFloat32, Shape{-1, 2}}}};
  std::vector<Row> rows;
  for (int64_t id = first_id; id < first_id + kRows; ++id) {
    rows.push_back(
        {id, id % 3 == 0 ? 2 : 13, absl::StrCat("#", id), Tensor::From<float>({1, 2}, {1, 2})});
  }
  return WriteFixture(TestDirectory() + "/data", schema, rows, {.shards = 3, .rows_per_group = 16});
}

// Small chunks, so that an epoch has many.
LoaderOptions Shuffled() {
  return {.columns = {"id", "text"},
          .samplers = {{RandomSampler()}},
          .seed = 7,
          .batch_size = 4,
          .workers = 3,
          .prefetch_bytes = 2000};
}

void AppendIds(const Batch& batch, Ids& ids) {
  for (int64_t i = 0; i < batch.num_rows; ++i) {
    std::memcpy(&ids.emplace_back(), batch.columns[0][i].data(), sizeof(int64_t));
    EXPECT_EQ(batch.columns[1][i], absl::StrCat("#", ids.back()));
  }
}

// To the end of the epoch, with kFailed for each error.
Ids Rest(Loader& loader) {
  Ids ids;
  for (Chunk chunk;;) {
    if (!loader.Next(chunk).ok()) {
      ids.push_back(kFailed);
    } else if (chunk.rows.empty()) {
      return ids;
    }
    EXPECT_EQ(chunk.rows.size(), chunk.values.num_rows);
    AppendIds(chunk.values, ids);
  }
}

Ids From(const Ids& ids, int64_t first) { return {ids.begin() + first, ids.end()}; }

class LoaderTest : public testing::Test {
 protected:
  absl::StatusOr<Loader> Create(const LoaderOptions& options) const {
    return Loader::Create(std::make_shared<Reader>(Reader::Open(data_.shards[0]).value()), options);
  }

  Ids Epoch(const LoaderOptions& options, int64_t epoch = 0) const {
    Loader loader = Create(options).value();
    EXPECT_OK(loader.Seek({.epoch = epoch}));
    return Rest(loader);
  }

  Fixture data_ = Write();
  LoaderOptions options_ = Shuffled();
};

TEST_F(LoaderTest, EpochsDoNotDependOnWorkersBatchesOrMemory) {
  const Ids first = Epoch(options_);
  const Ids second = Epoch(options_, 1);
  Ids all(kRows);
  std::iota(all.begin(), all.end(), 0);
  EXPECT_TRUE(std::ranges::is_permutation(first, all));
  EXPECT_NE(first, all);
  EXPECT_NE(first, second);
  for (const int64_t workers : {int64_t{0}, int64_t{1}, int64_t{7}, INT64_MAX}) {
    for (const int64_t bytes : {0, 5000, 1 << 20}) {
      options_.workers = workers;
      options_.prefetch_bytes = bytes;
      options_.batch_size = 1 + (workers % 5);
      ASSERT_OK_AND_ASSIGN(Loader loader, Create(options_));
      EXPECT_EQ(Rest(loader), first) << workers << " " << bytes;
      EXPECT_EQ(Rest(loader), second) << workers << " " << bytes;
    }
  }
}

TEST_F(LoaderTest, ChunksAreWholeBatchesAndTheRemainderMayBeDropped) {
  ASSERT_OK_AND_ASSIGN(Loader loader, Create(options_));
  Chunk chunk;
  do {
    ASSERT_OK(loader.Next(chunk));
    EXPECT_EQ(chunk.start.row % 4, 0);
  } while (loader.position().row < kRows);
  EXPECT_EQ(chunk.rows.size() % 4, 3);

  Ids expected = Epoch(options_);
  expected.resize(200);
  options_.drop_remainder = true;
  EXPECT_EQ(Epoch(options_), expected);
}

TEST_F(LoaderTest, PartsTakenInTurnGiveTheWholeOrder) {
  const Ids whole = Epoch(options_, 2);
  for (const int64_t parts : {3, 60}) {
    std::vector<Ids> expected(parts);
    for (int64_t i = 0; i < kRows; ++i) expected[i / 4 % parts].push_back(whole[i]);
    options_.num_parts = parts;
    for (options_.part = 0; options_.part < parts; ++options_.part) {
      EXPECT_EQ(Epoch(options_, 2), expected[options_.part]);
    }
  }
}

TEST_F(LoaderTest, PaddedRowsAreShuffledAmongTheRest) {
  options_.num_padded = 5;
  options_.padded_row = {int64_t{-1}, "#-1"};
  const Ids ids = Epoch(options_);
  EXPECT_EQ(ids.size(), kRows + 5);
  EXPECT_EQ(std::ranges::count(ids, -1), 5);
  EXPECT_LT(std::ranges::find(ids, -1) - ids.begin(), kRows);

  options_.padded_row[0] = 0.5;
  EXPECT_THAT(Create(options_), IsError("column \"id\": expected int64, found float64[]"));
  options_.columns = {"v"};
  EXPECT_THAT(Create(options_), IsError("a value for each of 1 columns, found 2"));
  options_.padded_row = {Tensor::From<float>({3}, {1, 2, 3})};
  EXPECT_THAT(Create(options_), IsError("expected float32[-1,2], found float32[3]"));
  options_.padded_row = {Tensor::From<float>({4}, {1, 2, 3, 4})};
  EXPECT_OK(Create(options_));
}

TEST_F(LoaderTest, ClassesComeInTheOrderOfTheirText) {
  for (const std::string& shard : data_.shards) {
    EditHeader(shard, R"("index_fields":null)",
               R"("index_fields":[{"index_field":"label","schema_id":0}])");
  }
  options_.samplers = {{PkSampler{2}}};
  Ids labels = Epoch(options_);
  for (int64_t& id : labels) id = id % 3 == 0 ? 2 : 13;
  EXPECT_THAT(labels, ElementsAre(13, 13, 2, 2));
  options_.samplers = {{PkSampler{.class_column = "text"}}};
  EXPECT_EQ(Create(options_).status().code(), absl::StatusCode::kFailedPrecondition);
}

TEST_F(LoaderTest, ADamagedRowFailsItsBatchAndNoOther) {
  Ids expected = Epoch(options_);
  for (const int64_t batch : {50, 6, 5, 0}) {
    const auto first = expected.begin() + 4 * batch;
    const Fixture::Place& place = data_.rows[first[2]];
    DamageBytes(place.path, place.raw.begin + 8, "\xc1");
    *first = kFailed;
    expected.erase(first + 1, first + (batch == 50 ? 3 : 4));
  }
  for (const int64_t workers : {0, 3}) {
    options_.workers = workers;
    EXPECT_EQ(Epoch(options_), expected);
  }
  Chunk chunk;
  EXPECT_THAT(Create(options_)->Next(chunk), IsError(": row "));
}

TEST_F(LoaderTest, ResumesAfterAnyBatchWithOtherBatchesAndWorkers) {
  const Ids second = Epoch(options_, 1);
  const Ids third = Epoch(options_, 2);
  ASSERT_OK_AND_ASSIGN(const Loader saver, Create(options_));
  options_.batch_size = 7;
  options_.workers = 1;
  ASSERT_OK_AND_ASSIGN(Loader loader, Create(options_));
  for (int64_t batches = 0; batches <= 51; ++batches) {
    ASSERT_OK(loader.Restore(saver.Save(saver.PositionAfter({.epoch = 1}, batches))));
    EXPECT_EQ(Rest(loader), From(second, std::min(4 * batches, kRows)));
    EXPECT_EQ(Rest(loader), third);
  }
}

TEST_F(LoaderTest, APartResumesWhereItStopped) {
  options_.num_parts = 3;
  options_.part = 2;
  ASSERT_OK_AND_ASSIGN(Loader loader, Create(options_));
  Chunk chunk;
  ASSERT_OK(loader.Next(chunk));
  ASSERT_OK(loader.Restore(loader.Save(loader.position())));
  EXPECT_EQ(Rest(loader), From(Epoch(options_), chunk.values.num_rows));
}

TEST_F(LoaderTest, WithoutASeedItTakesTheSavedOne) {
  const std::string saved = Create(options_)->Save({1, 10});
  const Ids expected = From(Epoch(options_, 1), 10);
  options_.seed.reset();
  ASSERT_OK_AND_ASSIGN(Loader loader, Create(options_));
  Chunk chunk;
  ASSERT_OK(loader.Next(chunk));
  ASSERT_OK(loader.Restore(saved));
  EXPECT_EQ(Rest(loader), expected);
  EXPECT_NE(Epoch(options_), Epoch(options_));
  options_.samplers = {{DistributedSampler()}};
  EXPECT_EQ(Create(options_)->seed(), 5489);
}

// Checkpoints hold this text, so it must be read for ever.
TEST_F(LoaderTest, TheSavedTextIsFixed) {
  EXPECT_EQ(Create(options_)->Save({1, 10}),
            R"({"version":1,"epoch":1,"row":10,"seed":7,"data_set":2073691851,)"
            R"("sampling":1569658808,"checksum":2735033776})");
}

TEST_F(LoaderTest, RefusesAPositionThatIsNotItsOwn) {
  ASSERT_OK_AND_ASSIGN(Loader loader, Create(options_));
  const std::string saved = loader.Save({1, 10});
  const auto edited = [&](std::string_view from, std::string_view to) {
    return loader.Restore(absl::StrReplaceAll(saved, {{from, to}}));
  };
  EXPECT_OK(edited(",", ",\n  "));
  EXPECT_THAT(edited("\"row\":10", "\"row\":11"), IsError("checksum does not match"));
  EXPECT_THAT(edited("\"version\":1", "\"version\":2"), IsError("found 2, which needs a newer"));
  EXPECT_THAT(edited("}", ""), IsError("saved position: expected a JSON object"));
  EXPECT_THAT(loader.Restore(std::string(100'000, '[')), IsError("expected a JSON object"));
  EXPECT_THAT(loader.Seek({0, kRows + 1}), IsError("row: expected 0 to 203, found 204"));

  options_.seed = 8;
  EXPECT_THAT(Create(options_)->Restore(saved), IsError("expected the seed 8, found 7"));
  options_.samplers[0].num_samples = 100;
  EXPECT_THAT(Create(options_)->Restore(saved), IsError("expected the same samplers"));
  data_ = Write(/*first_id=*/1);
  EXPECT_THAT(Create(Shuffled())->Restore(saved), IsError("a data set with other rows"));
  data_ = Write();
  EXPECT_OK(Create(Shuffled())->Restore(saved));
}

TEST_F(LoaderTest, ReadsAnyPlacesOfAnEpoch) {
  const Ids epoch = Epoch(options_, 1);
  ASSERT_OK_AND_ASSIGN(Loader loader, Create(options_));
  Batch batch;
  EXPECT_THAT(loader.ReadAt({0}, batch), IsError("expected a Seek"));
  ASSERT_OK(loader.Seek({.epoch = 1}));
  ASSERT_OK(loader.ReadAt({9, 0}, batch));
  Ids ids;
  AppendIds(batch, ids);
  EXPECT_THAT(ids, ElementsAre(epoch[9], epoch[0]));
  EXPECT_THAT(loader.ReadAt({kRows}, batch), IsError("place: expected 0 to 202"));
}

TEST_F(LoaderTest, RefusesBadOptions) {
  EXPECT_EQ(Create({.columns = {"nope"}}).status().code(), absl::StatusCode::kNotFound);
  EXPECT_THAT(Create({.columns = {"id", "id"}}), IsError("found \"id\" twice"));
  EXPECT_THAT(Create({.batch_size = 0}), IsError("batch_size: expected 1 to"));
  EXPECT_THAT(Create({.part = 2, .num_parts = 2}), IsError("part: expected 0 to 1, found 2"));
  EXPECT_THAT(Create({.workers = -1}), IsError("workers: expected 0 to"));
}

TEST_F(LoaderTest, BothProcessesGoOnAfterAFork) {
#if __has_feature(thread_sanitizer)
  GTEST_SKIP() << "ThreadSanitizer allows no new thread after such a fork";
#endif
  const Ids epoch = Epoch(options_);
  for (int round = 0; round < 10; ++round) {
    ASSERT_OK_AND_ASSIGN(Loader loader, Create(options_));
    Chunk chunk;
    ASSERT_OK(loader.Next(chunk));
    const pid_t child = fork();
    const bool right = Rest(loader) == From(epoch, chunk.values.num_rows);
    if (child == 0) _exit(right ? 0 : 1);
    int status = -1;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    EXPECT_EQ(status, 0);
    EXPECT_TRUE(right);
  }
}

}  // namespace
}  // namespace sluice::mindrecord
