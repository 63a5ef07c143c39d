#include "mindrecord/loader/prefetcher.h"

#include <atomic>
#include <latch>

#include "runtime/testing/test.h"

namespace sluice::mindrecord {
namespace {

// The first four chunks can finish only if all four are being read at once.
TEST(PrefetcherTest, ReadsSideBySideButNeverPastItsWindow) {
  std::latch together(4);
  std::atomic<int64_t> asked = 0;
  Prefetcher prefetcher(0, 500, /*window=*/4, /*threads=*/9, [&](int64_t index, Chunk& chunk) {
    if (index < 4) together.arrive_and_wait();
    EXPECT_LT(index, asked + 4);
    chunk.rows = {index};
    return index == 7 ? DataLoss("bad") : absl::OkStatus();
  });
  Chunk chunk;
  for (int64_t i = 0; i < 500; ++i) {
    ++asked;
    EXPECT_EQ(prefetcher.Take(chunk).ok(), i != 7);
    EXPECT_EQ(chunk.rows.at(0), i);
  }
}

TEST(PrefetcherTest, ReadsAheadWithoutBeingAsked) {
  std::latch reached(1);
  Prefetcher prefetcher(10, 20, /*window=*/3, /*threads=*/1, [&](int64_t index, Chunk& chunk) {
    if (index == 13) reached.count_down();
    chunk.rows = {index};
    return absl::OkStatus();
  });
  Chunk chunk;
  ASSERT_OK(prefetcher.Take(chunk));
  EXPECT_EQ(chunk.rows.at(0), 10);
  reached.wait();
}

}  // namespace
}  // namespace sluice::mindrecord
