// Fills the folder that it is given with a corpus for model_fuzzer, from ONNX's node cases.
#include <filesystem>

#include "glog/logging.h"
#include "runtime/base/file.h"
#include "tests/fuzz/mutate.h"

int main(int argc, char** argv) {
  namespace fs = std::filesystem;
  CHECK_EQ(argc, 2) << "usage: write_seeds FOLDER";
  fs::create_directories(argv[1]);
  for (const fs::path& folder : fs::directory_iterator(sluice::kSeedCases)) {
    CHECK_EQ(sluice::WriteFileAtomically(argv[1] / folder.filename(),
                                         sluice::SeedModel(folder).SerializeAsString()),
             absl::OkStatus());
  }
}
