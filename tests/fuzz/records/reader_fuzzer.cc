// The libFuzzer target for the reader. docs/records.md says how to run it.
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <string>

#include "glog/logging.h"
#include "tests/fuzz/records/read_all.h"

namespace {

struct ScratchFolder {
  ScratchFolder() { PCHECK(mkdtemp(path.data()) != nullptr); }
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::string path = std::filesystem::temp_directory_path() / "reader_fuzzer.XXXXXX";
};

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const ScratchFolder folder;
  sluice::mindrecord::ReadAll({reinterpret_cast<const char*>(data), size}, folder.path);
  return 0;
}
