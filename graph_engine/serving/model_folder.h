// The files of one model of a repository: on disk, or as a client sent them.
#ifndef SLUICE_GRAPH_ENGINE_SERVING_MODEL_FOLDER_H_
#define SLUICE_GRAPH_ENGINE_SERVING_MODEL_FOLDER_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graph_engine/model.h"

namespace sluice::serving {

// Fails for a name that could lead out of a repository.
absl::Status CheckModelName(std::string_view name);

// Paths are relative to the folder, and cannot lead out of it but by the owner's links.
class ModelFolder {
 public:
  using Files = std::map<std::string, std::string>;

  explicit ModelFolder(std::string path) : path_(std::move(path)) {}
  explicit ModelFolder(Files files) : files_(std::move(files)) {}

  bool is_on_disk() const { return !path_.empty(); }
  bool Has(const std::string& file) const;
  absl::StatusOr<std::string> Read(const std::string& file) const;
  // Without any byte order mark.
  absl::StatusOr<std::string> ReadText(const std::string& file) const;

  // Ascending. They are the folders whose names are numbers that do not start with 0.
  std::vector<int64_t> Versions() const;
  absl::StatusOr<Model> Load(int64_t version, const std::string& file,
                             const ModelOptions& options) const;

  // It changes when a file does that is not in the folder of another version. Version 0 is all.
  std::string Fingerprint(int64_t version = 0) const;

 private:
  // The names that `folder` has.
  std::vector<std::string> List(const std::string& folder) const;

  std::string path_;
  Files files_;
};

// The same for one file.
std::string FileFingerprint(const std::string& path);

}  // namespace sluice::serving

#endif  // SLUICE_GRAPH_ENGINE_SERVING_MODEL_FOLDER_H_
