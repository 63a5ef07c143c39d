// The models of a server, and their coming and going.
#ifndef SLUICE_GRAPH_ENGINE_SERVING_REPOSITORY_H_
#define SLUICE_GRAPH_ENGINE_SERVING_REPOSITORY_H_

#include <cstdint>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graph_engine/serving/inference.pb.h"
#include "graph_engine/serving/model_folder.h"
#include "graph_engine/serving/served_model.h"

namespace sluice::serving {

struct RepositoryOptions {
  std::string path;     // A repository, or a lone model, which is named after its file.
  wire::Config config;  // That of a lone model.
  ModelOptions model_options;
  std::function<void(std::string_view)> note = [](std::string_view) {};
};

// What a client may load in place of a model's own files.
struct Upload {
  std::optional<std::string> config;  // JSON
  ModelFolder::Files files;
};

// A model changes in one step: its new versions are loaded and warmed aside, and then either all
// of them replace the old ones, or none. Requests that have the old ones finish there.
//
// Thread-safe. Changes take turns, and wait for the requests of what they replace.
class Repository {
 public:
  Repository(RepositoryOptions options, Resources& resources);

  bool is_lone_model() const { return !lone_name_.empty(); }
  // Of the models that are on disk.
  std::vector<std::string> Names() const;

  // Leaves alone the versions whose files have not changed.
  absl::Status Load(const std::string& name, Upload upload = {});
  absl::Status Unload(const std::string& name);
  // Loads the models whose files have changed since they were last tried, and unloads those whose
  // files are gone. Without `adopt`, only among those that are loaded.
  void Rescan(bool adopt);

  // An empty version is the highest.
  absl::StatusOr<ModelHandle> Find(std::string_view name, std::string_view version) const;
  // The versions of one model, or of all.
  std::vector<ModelHandle> Loaded(std::string_view name = "") const;
  wire::Index Index() const;

 private:
  // Its destructor waits for the last handle, so that no request pays to destroy a model.
  struct Version {
    Version(std::unique_ptr<ServedModel> served, std::string fingerprint);
    ~Version();

    std::unique_ptr<ServedModel> model;
    std::string fingerprint;
    std::future<void> released;
    ModelHandle handle;
  };
  using Versions = std::map<int64_t, std::shared_ptr<Version>>;
  struct Entry {
    Versions versions;
    std::string fingerprint;  // Of its files when they were last tried.
    bool is_uploaded = false;
    bool is_loading = false;
    std::string reason;  // Why the last try failed, or "unloaded".
    int64_t failed_version = 0;
  };

  std::string Fingerprint(const std::string& name) const;
  absl::StatusOr<wire::Config> ConfigOf(const std::string& name, const ModelFolder& folder,
                                        const std::optional<std::string>& json) const;
  absl::StatusOr<Versions> LoadAside(const std::string& name, Upload upload, const Versions& old,
                                     int64_t& failed_version);

  const RepositoryOptions options_;
  Resources& resources_;
  std::string lone_name_;
  std::mutex change_mutex_;
  mutable std::mutex mutex_;
  std::map<std::string, Entry, std::less<>> entries_;
};

}  // namespace sluice::serving

#endif  // SLUICE_GRAPH_ENGINE_SERVING_REPOSITORY_H_
