// Unless a test says otherwise, its orders are those that MindSpore 2.10 gave.
#include "mindrecord/loader/order.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "mindrecord/loader/random.h"
#include "runtime/testing/test.h"

namespace sluice::mindrecord {
namespace {

using ::testing::ElementsAre;
using ::testing::Pair;
using ::testing::StartsWith;
using Chain = std::vector<Sampler>;
using Assignment = DistributedSampler::Assignment;

std::vector<int64_t> Rows(Order& order, int64_t epoch, int64_t first = 0, int64_t count = -1) {
  std::vector<int64_t> rows(count < 0 ? order.size() : count);
  std::iota(rows.begin(), rows.end(), first);
  order.SetEpoch(epoch);
  order.Map(rows);
  return rows;
}

// Three epochs of files of 5, 4 and 3 rows, or the error.
std::string Epochs(const Chain& chain, uint32_t seed = 1, int64_t padded = 0) {
  absl::StatusOr<Order> order = Order::Create({{5, 4, 3}, padded}, chain, seed);
  if (!order.ok()) return std::string(order.status().message());
  std::vector<std::string> epochs(3);
  // An epoch does not depend on those that were visited before it.
  for (const int epoch : {2, 0, 1}) epochs[epoch] = absl::StrJoin(Rows(*order, epoch), " ");
  EXPECT_EQ(epochs[2], absl::StrJoin(Rows(*order, 2), " "));
  return absl::StrJoin(epochs, " | ");
}

std::string Thrice(std::string_view rows) { return absl::StrCat(rows, " | ", rows, " | ", rows); }

Sampler Random(Shuffle shuffle = Shuffle::kAdaptive) { return {RandomSampler{.shuffle = shuffle}}; }

TEST(PermuteTest, IsThatOfLibstdcxx) {
  std::vector<uint32_t> items(10);
  std::iota(items.begin(), items.end(), 0);
  Permute(items, 1);
  EXPECT_THAT(items, ElementsAre(2, 7, 1, 6, 8, 0, 4, 9, 5, 3));
}

TEST(OrderTest, Sequential) {
  EXPECT_EQ(Epochs({}), Thrice("0 1 2 3 4 5 6 7 8 9 10 11"));
  EXPECT_EQ(Epochs({{SequentialSampler{3}, 4}}), Thrice("3 4 5 6"));
  EXPECT_EQ(Epochs({{SequentialSampler{10}, 4}}), Thrice("10 11"));
  EXPECT_EQ(Epochs({{SequentialSampler{13}}}), Thrice(""));
}

TEST(OrderTest, RandomShufflesWhatTheLastEpochLeft) {
  EXPECT_EQ(Epochs({Random()}),
            "8 0 4 7 10 9 6 5 2 11 1 3 | 7 10 3 11 4 2 9 1 5 0 8 6 | 2 0 11 7 10 9 1 6 3 8 5 4");
  EXPECT_EQ(Epochs({Random(Shuffle::kInFile)}),
            "4 3 1 0 2 7 5 6 8 11 9 10 | 1 0 2 4 3 8 6 7 5 10 11 9 | 3 1 4 0 2 6 7 5 8 9 10 11");
  EXPECT_EQ(Epochs({Random(Shuffle::kPartial)}, 123456789),
            "11 4 9 3 6 2 7 8 1 10 5 0 | 7 9 0 2 1 3 4 8 10 11 5 6 | 1 2 10 6 0 5 11 3 9 7 8 4");
}

// Here MindSpore agrees only on the first epoch.
TEST(OrderTest, LaterEpochsKeepFilesWholeAndLoseNoRow) {
  EXPECT_EQ(Epochs({Random(Shuffle::kFiles)}),
            "9 10 11 0 1 2 3 4 5 6 7 8 | 5 6 7 8 9 10 11 0 1 2 3 4 | 0 1 2 3 4 5 6 7 8 9 10 11");
  EXPECT_EQ(Epochs({{RandomSampler(), 5}}), "8 0 4 7 10 | 7 10 3 11 4 | 2 0 11 7 10");
  EXPECT_EQ(Epochs({{RandomSampler{.replacement = true}, 5}}),
            "5 6 11 2 10 | 0 10 0 9 2 | 1 9 6 10 2");
}

TEST(OrderTest, FirstRowsOfFourFiles) {
  const auto first = [](const Sampler& sampler) {
    Order order = Order::Create({{100, 77, 37, 19}}, {&sampler, 1}, 1234).value();
    return Rows(order, 0)[0];
  };
  std::vector<int64_t> rows;
  for (const Shuffle shuffle :
       {Shuffle::kGlobal, Shuffle::kFiles, Shuffle::kInFile, Shuffle::kPartial}) {
    rows.push_back(first(Random(shuffle)));
    rows.push_back(first({DistributedSampler{8, 5, shuffle, Assignment::kBlock}}));
  }
  EXPECT_THAT(rows, ElementsAre(142, 118, 100, 54, 48, 132, 46, 82));
}

TEST(OrderTest, Subset) {
  EXPECT_EQ(Epochs({{SubsetSampler{{3, 1, 1, 14}}}}), Thrice("3 1 1 2"));
  EXPECT_EQ(Epochs({{SubsetSampler{{0, 1, 2, 3, 4, 5, 6, 7}, true}}}), Thrice("2 0 4 7 1 3 6 5"));
  EXPECT_EQ(Epochs({{SubsetSampler{{0, 1, 2, 3, 4, 5, 6, 7}, true}, 3}}), Thrice("2 0 1"));
  // MindSpore misplaces these.
  EXPECT_EQ(Epochs({{SubsetSampler{{-1, -13, INT64_MIN}}}}), Thrice("11 11 4"));
}

TEST(OrderTest, Distributed) {
  EXPECT_EQ(Epochs({{DistributedSampler{5, 4, Shuffle::kNone}}}), Thrice("4 9 2"));
  EXPECT_EQ(Epochs({{DistributedSampler{20, 15, Shuffle::kNone}}}), Thrice("3"));
  EXPECT_EQ(Epochs({{DistributedSampler{5, 4}}}), "10 11 4 | 2 1 11 | 1 10 3");
  EXPECT_EQ(Epochs({{DistributedSampler{5, 1}, 2}}), "0 6 | 4 5 | 9 7");
  EXPECT_EQ(Epochs({{DistributedSampler{5, 4, Shuffle::kGlobal, Assignment::kBlock}}}),
            "8 0 4 | 3 4 11 | 5 9 3");
  EXPECT_EQ(Epochs({{DistributedSampler{2, 1, Shuffle::kPartial}}}),
            "2 10 6 8 0 4 | 4 6 8 0 2 10 | 8 2 4 10 0 6");
  EXPECT_EQ(Epochs({{DistributedSampler{.num_shards = 5, .shard_id = 2, .offset = 2}}}),
            "10 9 6 | 2 8 5 | 1 6 7");
}

TEST(OrderTest, WithAnOffsetRanksGetEachRowOnce) {
  for (const int64_t ranks : {1, 5, 20}) {
    for (int64_t offset = 0; offset <= ranks; ++offset) {
      std::vector<int64_t> all;
      for (int64_t rank = 0; rank < ranks; ++rank) {
        const Chain chain = {{DistributedSampler{ranks, rank, Shuffle::kNone, {}, offset}}};
        ASSERT_OK_AND_ASSIGN(Order order, Order::Create({{7}}, chain, 0));
        std::ranges::copy(Rows(order, 0), std::back_inserter(all));
      }
      EXPECT_THAT(all, ElementsAre(0, 1, 2, 3, 4, 5, 6)) << ranks << " " << offset;
    }
  }
}

TEST(OrderTest, PaddedRowsFollowTheFiles) {
  EXPECT_THAT(Epochs({Random(Shuffle::kFiles)}, 1, 2),
              StartsWith("9 10 11 0 1 2 3 4 5 6 7 8 12 13 |"));
  EXPECT_THAT(Epochs({Random(Shuffle::kInFile)}, 1, 2),
              StartsWith("4 3 1 0 2 7 5 6 8 11 9 10 12 13 |"));
  EXPECT_THAT(Epochs({{DistributedSampler{3, 2}}}, 1, 3), StartsWith("1 11 5 0 2 |"));
}

TEST(OrderTest, Chains) {
  EXPECT_EQ(Epochs({{SequentialSampler{2}, 6}, Random()}),
            "4 2 6 7 3 5 | 7 3 5 2 6 4 | 4 5 2 7 3 6");
  EXPECT_EQ(Epochs({Random(), {DistributedSampler{2, 1}}}),
            "8 5 11 9 3 7 | 10 11 2 1 0 6 | 11 8 6 3 1 10");
  EXPECT_EQ(Epochs({Random(), {DistributedSampler{2, 1, Shuffle::kNone}}}), Thrice("0 7 9 5 11 3"));
  // MindSpore would keep to the first epoch's rows.
  EXPECT_EQ(Epochs({{RandomSampler(), 4}, {DistributedSampler{2, 1, Shuffle::kNone}}}),
            "0 7 | 10 11 | 0 7");
}

// Far more rows than could be kept one by one.
TEST(OrderTest, AHugeDataSetIsShuffledInRunsOfAMillion) {
  constexpr int64_t kRows = 50'000'000'007;
  ASSERT_OK_AND_ASSIGN(Order order, Order::Create({{kRows}}, Chain{Random()}, 5));
  for (const auto& [first, count] : {std::pair{kRows - 1'000'007, 1'000'000}, {kRows - 7, 7}}) {
    std::vector<int64_t> rows = Rows(order, 1, first, count);
    EXPECT_FALSE(std::ranges::is_sorted(rows));
    std::ranges::sort(rows);
    EXPECT_EQ(std::ranges::adjacent_find(rows), rows.end());
    EXPECT_EQ(rows.front(), first);
    EXPECT_EQ(rows.back(), first + count - 1);
  }
  EXPECT_THAT(Order::Create({{kRows}}, Chain{Random(Shuffle::kGlobal)}, 5),
              IsError("other than partially: expected 0 to 2147483646"));
}

// MindSpore's draws are not seeded.
TEST(OrderTest, PkDrawsFromAllOfEachClassAndRepeatsOnlyIfItMust) {
  const Population population = {.file_rows = {8}, .classes = [](const std::string&) {
                                   return std::vector<std::vector<uint32_t>>{{0, 1, 2, 3, 4, 5},
                                                                             {6, 7}};
                                 }};
  ASSERT_OK_AND_ASSIGN(Order order, Order::Create(population, Chain{{PkSampler{4}}}, 9));
  std::set<int64_t> seen;
  for (int epoch = 0; epoch < 10; ++epoch) {
    const std::vector<int64_t> rows = Rows(order, epoch);
    ASSERT_EQ(rows.size(), 8);
    const std::set<int64_t> large(rows.begin(), rows.begin() + 4);
    EXPECT_EQ(large.size(), 4);
    seen.insert(large.begin(), large.end());
    std::map<int64_t, int> small;
    for (const int64_t row : std::span(rows).last(4)) ++small[row];
    EXPECT_THAT(small, ElementsAre(Pair(6, 2), Pair(7, 2)));
  }
  EXPECT_THAT(seen, ElementsAre(0, 1, 2, 3, 4, 5));
  // Saved positions rest on this.
  EXPECT_THAT(Rows(order, 0), ElementsAre(1, 5, 3, 4, 7, 6, 7, 6));
}

TEST(OrderTest, NoRowsGiveEmptyEpochs) {
  for (const Sampler& sampler : Chain{Random(),
                                      Random(Shuffle::kPartial),
                                      {RandomSampler{.replacement = true}, 3},
                                      {DistributedSampler{2, 1}},
                                      {SubsetSampler()}}) {
    ASSERT_OK_AND_ASSIGN(Order order, Order::Create({{0, 0}}, {&sampler, 1}, 1));
    EXPECT_THAT(Rows(order, 1), ElementsAre());
  }
  EXPECT_THAT(Order::Create({{0}}, Chain{{SubsetSampler{{0}}}}, 1), IsError("found none"));
}

TEST(OrderTest, RefusesWhatMakesNoSense) {
  EXPECT_THAT(Epochs({{SequentialSampler(), 0}}), StartsWith("num_samples: expected 1 to"));
  EXPECT_THAT(Epochs({{SequentialSampler{-1}}}), StartsWith("start_index: expected 0 to"));
  EXPECT_THAT(Epochs({{DistributedSampler{0, 0}}}), StartsWith("num_shards: expected 1 to"));
  EXPECT_EQ(Epochs({{DistributedSampler{2, 2}}}), "shard_id: expected 0 to 1, found 2");
  EXPECT_EQ(Epochs({{DistributedSampler{.offset = 2}}}), "offset: expected 0 to 1, found 2");
  EXPECT_THAT(Epochs({{DistributedSampler{5, 0}}}, 1, 2), StartsWith("num_padded: expected the"));
  EXPECT_THAT(Epochs({{RandomSampler{.shuffle = Shuffle::kFiles}, 3}}),
              StartsWith("num_samples: expected none"));
  EXPECT_THAT(Epochs({Random(), Random(Shuffle::kInFile)}), StartsWith("shuffle: expected none"));
  EXPECT_THAT(Epochs({Random(), {PkSampler()}}), StartsWith("expected no child"));
  EXPECT_THAT(Epochs({{PkSampler{0}}}), StartsWith("num_val: expected 1 to"));
}

}  // namespace
}  // namespace sluice::mindrecord
