// A short, seeded run of what the fuzzer does.
#include "runtime/testing/random.h"
#include "runtime/testing/test.h"
#include "tests/fuzz/requests/decode_request.h"

namespace sluice {
namespace {

TEST(RequestMutationTest, DamageGivesARequestOrTheClientsError) {
  constexpr int kRounds = 10'000;
  constexpr std::string_view kPieces[] = {"",  "[",  "]", "{", "}",           ",",
                                          ":", "\"", "-", "0", "99999999999", "\xff"};
  Random random;
  for (const std::string& seed : SampleRequests()) {
    ASSERT_OK(DecodeAnyRequest(seed));
    int refused = 0;
    for (int round = 0; round < kRounds; ++round) {
      std::string bytes = seed;
      for (int64_t changes = random.Integer(1, 3); changes > 0; --changes) {
        const int64_t place = random.Integer(0, std::ssize(bytes) - 1);
        const int64_t removed = random.Integer(0, 1);
        bytes.replace(place, removed, kPieces[random.Integer(0, std::size(kPieces) - 1)]);
      }
      const absl::Status status = DecodeAnyRequest(bytes);
      ASSERT_TRUE(status.ok() || absl::IsInvalidArgument(status)) << status;
      refused += !status.ok();
    }
    EXPECT_GT(refused, kRounds / 10);
    EXPECT_LT(refused, kRounds * 99 / 100);
  }
}

}  // namespace

}  // namespace sluice
