// A short, seeded run of what the fuzzer does.
#include <string>

#include "profiling/external/testing.h"
#include "runtime/testing/random.h"
#include "runtime/testing/test.h"
#include "tests/fuzz/capture/use_capture.h"

namespace sluice {
namespace {

TEST(CaptureMutationTest, DamageGivesAResultOrAnErrorThatNamesTheOffset) {
  const std::string seed = external::SampleStream();
  ASSERT_OK(UseCapture(seed));
  Random random;
  const auto place = [&] { return random.Integer(0, std::ssize(seed) - 8); };
  int refused = 0;
  constexpr int kRounds = 2000;
  for (int round = 0; round < kRounds; ++round) {
    std::string bytes = seed;
    for (int64_t changes = random.Integer(1, 4); changes > 0; --changes) {
      const std::string choices[] = {std::string(1, static_cast<char>(random.Integer(0, 255))),
                                     std::string(4, '\0'), std::string(8, '\xff'),
                                     seed.substr(place(), 8)};
      const std::string& piece = choices[random.Integer(0, 3)];
      bytes.replace(place(), piece.size(), piece);
    }
    if (const absl::Status status = UseCapture(bytes); !status.ok()) {
      ASSERT_THAT(status, IsError("offset "));
      ++refused;
    }
  }
  EXPECT_GT(refused, kRounds / 10);
  EXPECT_LT(refused, kRounds * 9 / 10);
}

}  // namespace
}  // namespace sluice
