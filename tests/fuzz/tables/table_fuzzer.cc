// The libFuzzer target for tables. docs/tables.md says how to run it.
#include <unistd.h>

#include <cstdint>
#include <filesystem>
#include <string>

#include "glog/logging.h"
#include "tests/fuzz/tables/read_table.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string path =
      std::filesystem::temp_directory_path() / ("table_fuzzer-" + std::to_string(getpid()));
  const absl::Status status =
      sluice::ReadAsTable({reinterpret_cast<const char*>(data), size}, path);
  unlink(path.c_str());
  CHECK(!absl::IsInternal(status)) << status;
  return 0;
}
