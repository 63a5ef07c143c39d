// The resident size of `sluice run`. It is not tagged "threaded": TSan's own history grows with the
// work done.
#include <unistd.h>

#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "graph_engine/testing/onnx_file.h"
#include "mindrecord/testing/fixture.h"
#include "tests/e2e/program.h"

namespace sluice {
namespace {

using mindrecord::FieldType;
using ::testing::ContainsRegex;

// Rows and results of 1 KiB each: keeping either would add 30 MiB.
TEST(MemoryTest, DoesNotGrowWithTheNumberOfRows) {
  const std::string model =
      WriteOnnxGraph("g (float[n,256] x) => (float[n,256] y) { y = Add(x, x) }");
  const auto peak_memory = [&](int rows) {
    const std::string data = TestDirectory() + "/data";
    // In a child, as this process's size would count towards the program's.
    EXPECT_EXIT(
        {
          const mindrecord::Row row = {Tensor::From({256}, std::vector(256, 1.0F))};
          mindrecord::WriteFixture(data, {{{"x", FieldType::kFloat32, Shape{256}}}},
                                   std::vector(rows, row), {.header_size = 1 << 20});
          _exit(0);
        },
        testing::ExitedWithCode(0), "");
    // ASan's quarantine and its fake stacks both fill with the work done.
    const Outcome outcome =
        RunSluice({"run", model, "--data=" + data, "--threads=2", "--output=" + data + ".jsonl"},
                  {.asan_options = "quarantine_size_mb=0:detect_stack_use_after_return=0"});
    EXPECT_THAT(outcome.out, ContainsRegex(absl::StrCat("rows +", rows, "\n")));
    return outcome.peak_memory_bytes;
  };
  const int64_t few = peak_memory(2'000);
  EXPECT_LT(peak_memory(32'000), few + (4 << 20));
}

}  // namespace
}  // namespace sluice
