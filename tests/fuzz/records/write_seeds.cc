// Fills the folder that it is given with a corpus for reader_fuzzer.
#include <filesystem>
#include <string>

#include "absl/strings/str_cat.h"
#include "glog/logging.h"
#include "runtime/base/file.h"
#include "tests/fuzz/records/read_all.h"

int main(int argc, char** argv) {
  CHECK_EQ(argc, 2) << "usage: write_seeds FOLDER";
  const std::string scratch = absl::StrCat(argv[1], "/scratch");
  std::filesystem::create_directories(scratch);
  for (int i = 0; const std::string& seed : sluice::mindrecord::SeedInputs(scratch)) {
    CHECK_EQ(sluice::WriteFileAtomically(absl::StrCat(argv[1], "/seed", i++), seed),
             absl::OkStatus());
  }
  std::filesystem::remove_all(scratch);
}
