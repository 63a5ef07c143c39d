// A short, seeded run of changes to the fuzzer's seeds.
#include <map>
#include <string>

#include "runtime/testing/random.h"
#include "runtime/testing/test.h"
#include "tests/fuzz/records/read_all.h"

namespace sluice::mindrecord {
namespace {

// An index is mostly zeros, which are left alone. A digit for a digit keeps the header JSON.
void Mutate(std::string& input, Random& random) {
  int64_t at = 0;
  do {
    at = random.Integer(0, std::ssize(input) - 1);
  } while (input[at] == 0 && random.Integer(0, 99) > 0);
  const bool is_digit = input[at] >= '0' && input[at] <= '9';
  input[at] = static_cast<char>(is_digit ? random.Integer('0', '9') : random.Integer(0, 255));
}

TEST(MutationTest, AChangedShardIsReadOrRefused) {
  const std::string folder = TestDirectory();
  Random random;
  std::map<ReadOutcome, int> outcomes;
  for (const std::string& seed : SeedInputs(folder)) {
    ASSERT_EQ(ReadAll(seed, folder), ReadOutcome::kAllRowsRead);
    for (int trial = 0; trial < 60; ++trial) {
      std::string input = seed;
      for (int change = 0; change <= trial % 2; ++change) Mutate(input, random);
      ++outcomes[ReadAll(input, folder)];
    }
  }
  EXPECT_GT(outcomes[ReadOutcome::kRefused], 100);
  EXPECT_GT(outcomes[ReadOutcome::kSomeRowsFail], 100);
  EXPECT_GT(outcomes[ReadOutcome::kAllRowsRead], 100);
}

}  // namespace
}  // namespace sluice::mindrecord
