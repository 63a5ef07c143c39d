// A short, seeded run of what the fuzzers do.
#include "runtime/testing/random.h"
#include "runtime/testing/test.h"
#include "tests/fuzz/debugger/read_any.h"

namespace sluice {
namespace {

TEST(DebuggerMutationTest, DamageIsRefusedOrReadSoundly) {
  constexpr int kRounds = 5000;
  constexpr std::string_view kPieces[] = {
      "", ".", ",", ":", "-", "0", "2", "9223372036854775807", "-9223372036854775808", "\xff"};
  Random random;
  for (const Fuzzed& fuzzed : {kNpy, kDumpName, kSlice}) {
    ASSERT_TRUE(fuzzed.read(fuzzed.sample()));
    int accepted = 0;
    for (int round = 0; round < kRounds; ++round) {
      std::string bytes = fuzzed.sample();
      for (int64_t changes = random.Integer(1, 2); changes > 0; --changes) {
        const int64_t place = random.Integer(0, std::ssize(bytes) - 1);
        bytes.replace(place, 1, kPieces[random.Integer(0, std::size(kPieces) - 1)]);
      }
      accepted += fuzzed.read(bytes);
    }
    EXPECT_GT(accepted, 0);
    EXPECT_LT(accepted, kRounds);
  }
}

}  // namespace

}  // namespace sluice
