#include "tools/cli/progress_bar.h"

#include "runtime/testing/test.h"

namespace sluice::cli {
namespace {

TEST(FormatProgressTest, ShowsTheShareTheRateAndTheTimeLeft) {
  EXPECT_EQ(FormatProgress(500, 2000, 10, 79),
            "[#####...............]  25%  500/2000 rows  50.0 rows/s  0:30 left");
  EXPECT_EQ(FormatProgress(1, 3726, 1, 79),
            "[....................]   0%  1/3726 rows  1.0 rows/s  1:02:05 left");
}

TEST(FormatProgressTest, IsFullOnlyAtTheEnd) {
  EXPECT_THAT(FormatProgress(999, 1000, 1, 79), testing::StartsWith("[###################.]  99%"));
  EXPECT_THAT(FormatProgress(0, 0, 1, 79), testing::StartsWith("[####################] 100%"));
}

TEST(FormatProgressTest, GuessesNoRateBeforeTheFirstRow) {
  EXPECT_EQ(FormatProgress(0, 5, 3, 79), "[....................]   0%  0/5 rows");
}

TEST(FormatProgressTest, OnlyCountsWhileTheTotalIsUnknown) {
  EXPECT_EQ(FormatProgress(512, ProgressBar::kUnknownTotal, 3, 79), "512 rows checked");
}

TEST(FormatProgressTest, DropsTheBarOnANarrowTerminal) {
  EXPECT_EQ(FormatProgress(500, 2000, 10, 19), " 25%  500/2000 rows");
}

}  // namespace
}  // namespace sluice::cli
