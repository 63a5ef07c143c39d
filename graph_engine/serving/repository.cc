#include "graph_engine/serving/repository.h"

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "graph_engine/serving/config.h"
#include "runtime/base/status.h"
#include "runtime/base/text.h"

namespace sluice::serving {
namespace {

namespace fs = std::filesystem;

constexpr char kConfigFile[] = "config.pbtxt";

absl::Status NoSuchModel(std::string_view name) {
  return absl::NotFoundError(absl::StrCat("there is no model ", Quote(name)));
}

}  // namespace

Repository::Version::Version(std::unique_ptr<ServedModel> served, std::string fingerprint)
    : model(std::move(served)), fingerprint(std::move(fingerprint)) {
  auto promise = std::make_shared<std::promise<void>>();
  released = promise->get_future();
  handle = ModelHandle(model.get(), [promise](ServedModel*) { promise->set_value(); });
}

Repository::Version::~Version() {
  handle.reset();
  released.wait();
}

Repository::Repository(RepositoryOptions options, Resources& resources)
    : options_(std::move(options)), resources_(resources) {
  if (std::error_code missing; !fs::is_directory(options_.path, missing)) {
    lone_name_ = fs::path(options_.path).stem();
    if (!CheckModelName(lone_name_).ok()) lone_name_ = "model";
  }
}

std::vector<std::string> Repository::Names() const {
  if (is_lone_model()) return {lone_name_};
  std::set<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(options_.path, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    std::error_code dangling;
    if (!name.starts_with('.') && CheckModelName(name).ok() && entry->is_directory(dangling)) {
      names.insert(name);
    }
  }
  return {names.begin(), names.end()};
}

std::string Repository::Fingerprint(const std::string& name) const {
  return is_lone_model() ? FileFingerprint(options_.path)
                         : ModelFolder(fs::path(options_.path) / name).Fingerprint();
}

absl::StatusOr<wire::Config> Repository::ConfigOf(const std::string& name,
                                                  const ModelFolder& folder,
                                                  const std::optional<std::string>& json) const {
  wire::Config config = options_.config;
  if (json) {
    SLUICE_ASSIGN_OR_RETURN(config, Annotate(ParseConfigJson(*json), "config"));
  } else if (folder.Has(kConfigFile)) {
    SLUICE_ASSIGN_OR_RETURN(const std::string text, folder.ReadText(kConfigFile));
    SLUICE_ASSIGN_OR_RETURN(config, Annotate(ParseConfigText(text), kConfigFile));
  }
  SLUICE_RETURN_IF_ERROR(CheckSupported(config));
  if (!config.name().empty() && config.name() != name) {
    return InvalidArgument("the config's name is ", Quote(config.name()),
                           ", which is not its folder's");
  }
  config.set_name(name);
  if (config.default_model_filename().empty()) config.set_default_model_filename("model.onnx");
  return config;
}

absl::StatusOr<Repository::Versions> Repository::LoadAside(const std::string& name, Upload upload,
                                                           const Versions& old,
                                                           int64_t& failed_version) {
  const bool is_lone = is_lone_model() && upload.files.empty();
  const ModelFolder folder = is_lone || !upload.files.empty()
                                 ? ModelFolder(std::move(upload.files))
                                 : ModelFolder(fs::path(options_.path) / name);
  SLUICE_ASSIGN_OR_RETURN(const wire::Config config, ConfigOf(name, folder, upload.config));
  SLUICE_ASSIGN_OR_RETURN(const ModelOptions options, OptionsFor(config, options_.model_options));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<int64_t> numbers,
                          ChooseVersions(config.version_policy(),
                                         is_lone ? std::vector<int64_t>{1} : folder.Versions()));
  Versions versions;
  for (const int64_t number : numbers) {
    // It is empty, and matches nothing, for what a client sent.
    const std::string fingerprint = upload.config ? ""
                                    : is_lone     ? Fingerprint(name)
                                                  : folder.Fingerprint(number);
    const auto same = old.find(number);
    if (same != old.end() && !fingerprint.empty() && same->second->fingerprint == fingerprint) {
      versions.insert(*same);
      continue;
    }
    const ServedModel* earlier = same != old.end() ? same->second->model.get()
                                 : old.empty()     ? nullptr
                                                   : old.rbegin()->second->model.get();
    failed_version = number;
    SLUICE_ASSIGN_OR_RETURN(
        Model model, is_lone ? Model::Load(options_.path, options)
                             : folder.Load(number, config.default_model_filename(), options));
    SLUICE_ASSIGN_OR_RETURN(auto served, ServedModel::Create(config, number, std::move(model),
                                                             folder, resources_, earlier));
    options_.note(absl::StrCat(name, ": version ", number, " is loaded"));
    for (const std::string& note : served->contract().notes)
      options_.note(absl::StrCat(name, ": ", note));
    versions[number] = std::make_shared<Version>(std::move(served), fingerprint);
  }
  failed_version = 0;
  return versions;
}

absl::Status Repository::Load(const std::string& name, Upload upload) {
  SLUICE_RETURN_IF_ERROR(CheckModelName(name));
  if (!upload.files.empty() && !upload.config)
    return InvalidArgument("files must come with a config");
  if (upload.files.empty() && std::ranges::count(Names(), name) == 0) return NoSuchModel(name);
  const std::lock_guard one_change(change_mutex_);
  const std::string fingerprint = Fingerprint(name);
  const bool is_uploaded = upload.config.has_value();
  Versions old;  // Destroyed after the lock below is let go of.
  std::unique_lock lock(mutex_);
  Entry& entry = entries_[name];
  entry.is_loading = true;
  old = entry.versions;
  lock.unlock();

  int64_t failed_version = 0;
  absl::StatusOr<Versions> loaded = LoadAside(name, std::move(upload), old, failed_version);
  // Clients see the reason, and need not see where the repository is.
  const std::string reason = Printable(
      absl::StrReplaceAll(loaded.status().message(),
                          {{is_lone_model() ? "" : (fs::path(options_.path) / "").string(), ""}}));
  // Without its lone model a server does not start, and says so itself.
  if (!loaded.ok() && !(is_lone_model() && old.empty())) {
    options_.note(
        absl::StrCat(name, old.empty() ? " is unavailable: " : " stays as it was: ", reason));
  }

  lock.lock();
  entry.is_loading = false;
  entry.fingerprint = fingerprint;
  entry.reason = reason;
  entry.failed_version = failed_version;
  if (!loaded.ok()) return InvalidArgument("cannot load ", Quote(name), ": ", reason);
  entry.is_uploaded = is_uploaded;
  entry.versions = *std::move(loaded);
  return absl::OkStatus();
}

absl::Status Repository::Unload(const std::string& name) {
  SLUICE_RETURN_IF_ERROR(CheckModelName(name));
  const std::lock_guard one_change(change_mutex_);
  const bool is_on_disk = std::ranges::count(Names(), name) > 0;
  Versions old;
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(name);
  if (found == entries_.end()) return absl::OkStatus();
  old = std::exchange(found->second, {.reason = "unloaded"}).versions;
  if (!is_on_disk) entries_.erase(found);
  if (!old.empty()) options_.note(name + " is unloaded");
  return absl::OkStatus();
}

void Repository::Rescan(bool adopt) {
  const std::vector<std::string> on_disk = Names();
  // By name, the fingerprint that was last tried.
  std::map<std::string, std::optional<std::string>> known;
  if (adopt) {
    for (const std::string& name : on_disk) known[name];
  }
  {
    const std::lock_guard lock(mutex_);
    for (const auto& [name, entry] : entries_) {
      if (!entry.is_uploaded && (adopt || !entry.versions.empty())) known[name] = entry.fingerprint;
    }
  }
  for (const auto& [name, fingerprint] : known) {
    if (std::ranges::count(on_disk, name) == 0) {
      Unload(name).IgnoreError();
    } else if (Fingerprint(name) != fingerprint) {
      Load(name).IgnoreError();  // It has been noted, and shows in the index.
    }
  }
}

absl::StatusOr<ModelHandle> Repository::Find(std::string_view name,
                                             std::string_view version) const {
  SLUICE_RETURN_IF_ERROR(CheckModelName(name));
  int64_t number = 0;
  if (!version.empty() && !absl::SimpleAtoi(version, &number)) {
    return InvalidArgument("expected a version's number, found ", Quote(version));
  }
  const std::lock_guard lock(mutex_);
  const auto found = entries_.find(name);
  if (found == entries_.end()) return NoSuchModel(name);
  const Entry& entry = found->second;
  if (entry.versions.empty()) {
    return absl::NotFoundError(absl::StrCat("model ", Quote(name), " is not ready: ",
                                            entry.is_loading ? "it is loading" : entry.reason));
  }
  if (version.empty()) return entry.versions.rbegin()->second->handle;
  if (entry.versions.contains(number)) return entry.versions.at(number)->handle;
  return absl::NotFoundError(
      absl::StrCat("model ", Quote(name), " has no version ", number, " loaded"));
}

std::vector<ModelHandle> Repository::Loaded(std::string_view name) const {
  std::vector<ModelHandle> handles;
  const std::lock_guard lock(mutex_);
  for (const auto& [its_name, entry] : entries_) {
    if (!name.empty() && name != its_name) continue;
    for (const auto& [number, version] : entry.versions) handles.push_back(version->handle);
  }
  return handles;
}

wire::Index Repository::Index() const {
  const std::vector<std::string> on_disk = Names();
  std::set<std::string> names(on_disk.begin(), on_disk.end());
  wire::Index index;
  const std::lock_guard lock(mutex_);
  for (const auto& [name, entry] : entries_) names.insert(name);
  for (const std::string& name : names) {
    const auto add = [&](std::string_view state, int64_t version) {
      wire::Index::Model* model = index.add_models();
      model->set_name(name);
      if (version > 0) model->set_version(absl::StrCat(version));
      if (!state.empty()) model->set_state(state);
      return model;
    };
    const auto found = entries_.find(name);
    if (found == entries_.end()) {
      add("", 0);
      continue;
    }
    const Entry& entry = found->second;
    for (const auto& [number, version] : entry.versions) add("READY", number);
    if (entry.is_loading) {
      add("LOADING", 0);
    } else if (!entry.reason.empty()) {
      add("UNAVAILABLE", entry.failed_version)->set_reason(entry.reason);
    }
  }
  return index;
}

}  // namespace sluice::serving
