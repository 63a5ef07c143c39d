// A short, seeded run of the fuzzer's mutations on each of ONNX's node cases.
#include <filesystem>
#include <set>

#include "runtime/testing/test.h"
#include "tests/fuzz/load_and_run.h"
#include "tests/fuzz/mutate.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;

TEST(MutationTest, AChangedModelRunsOrIsRefused) {
  int ran = 0;
  int refused = 0;
  for (const fs::path& folder : std::set<fs::path>(fs::directory_iterator(kSeedCases), {})) {
    // Those spell out functions that other cases name, and take the longest.
    if (folder.filename().native().find("_expanded") != std::string::npos) continue;
    const onnx::ModelProto seed = SeedModel(folder);
    Random random(ran + refused);
    for (int trial = 0; trial < 8; ++trial) {
      onnx::ModelProto model = seed;
      for (int change = 0; change <= trial % 2; ++change) Mutate(model, random);
      const absl::Status status = LoadAndRun(model.SerializeAsString());
      EXPECT_FALSE(absl::IsInternal(status)) << folder.filename() << ": " << status;
      ++(status.ok() ? ran : refused);
    }
  }
  EXPECT_GT(ran, 2000);
  EXPECT_GT(refused, 2000);
}

}  // namespace
}  // namespace sluice
