#include "graph_engine/serving/model_cache.h"

#include <algorithm>
#include <list>
#include <mutex>
#include <utility>

#include "absl/strings/match.h"
#include "graph_engine/compiled/content_hash.h"
#include "graph_engine/compiled/model_file.h"
#include "graph_engine/serving/onnx_predictor.h"
#include "graph_engine/serving/untrusted_model.h"
#include "runtime/base/status.h"
#include "runtime/net/http_client.h"
#include "runtime/threads/cores.h"

namespace sluice::batching {
namespace {

using compiled::ModelFile;

// Which external data a model has is known only by importing it.
absl::StatusOr<std::string> HashOf(const ModelFile& file) {
  SLUICE_ASSIGN_OR_RETURN(compiled::Source source, file.ReadSource());
  std::string hash = compiled::ContentHash(source.onnx.view);
  const auto add = [&](const compiled::Piece&, std::string_view bytes) {
    hash += compiled::ContentHash(bytes);
    return absl::OkStatus();
  };
  SLUICE_RETURN_IF_ERROR(Annotate(ImportWatching(std::move(source), add).status(), file.name()));
  return hash;
}

absl::StatusOr<ModelOptions> ReadOptions(const ModelCache::Options& given) {
  ModelOptions options;
  for (const auto& [key, value] : given) SLUICE_RETURN_IF_ERROR(options.Set(key, value));
  if (options.threads > 0) return InvalidArgument("sluice.threads: a cache's models share its own");
  return options;
}

}  // namespace

struct ModelCache::State {
  struct Entry {
    std::tuple<std::string, Options, Options> key;
    std::shared_ptr<const Predictor> model;
  };

  Loaded Find(const absl::StatusOr<ModelFile>& file, const Options& given,
              absl::FunctionRef<absl::StatusOr<Model>()> load) {
    SLUICE_RETURN_IF_ERROR(file.status());
    SLUICE_ASSIGN_OR_RETURN(std::string hash, HashOf(*file));
    Entry wanted = {{std::move(hash), file->options().Canonical(), given}};
    const std::lock_guard lock(mutex);
    auto found = std::ranges::find(entries, wanted.key, &Entry::key);
    if (found == entries.end()) {
      SLUICE_ASSIGN_OR_RETURN(Model model, load());
      wanted.model = std::make_shared<serving::OnnxPredictor>(std::move(model), threads);
      found = entries.insert(found, std::move(wanted));
    }
    entries.splice(entries.end(), entries, found);
    std::shared_ptr<const Predictor> model = found->model;
    for (auto at = entries.begin(); at != entries.end() && entries.size() > capacity;) {
      at = at->model.use_count() == 1 ? entries.erase(at) : std::next(at);
    }
    return model;
  }

  Loaded Parse(std::string_view bytes, const std::string& name, const Options& given) {
    SLUICE_ASSIGN_OR_RETURN(const ModelOptions options, ReadOptions(given));
    return Find(ModelFile::Parse(bytes, name, options), given,
                [&] { return Model::Parse(bytes, name, options); });
  }

  const std::shared_ptr<ThreadPool> threads;
  const size_t capacity;
  std::mutex mutex;
  std::list<Entry> entries;  // The longest unused first.
};

ModelCache::ModelCache(int threads, size_t capacity)
    : state_(new State{std::make_shared<ThreadPool>(threads > 0 ? std::min(threads, kMaxThreads)
                                                                : AvailableCores()),
                       capacity}) {}

ModelCache::~ModelCache() = default;

ModelCache::Loaded ModelCache::Load(const std::string& path_or_url, const Options& options) {
  if (absl::StartsWithIgnoreCase(path_or_url, "http://") ||
      absl::StartsWithIgnoreCase(path_or_url, "https://")) {
    SLUICE_ASSIGN_OR_RETURN(const net::HttpResponse response, net::Fetch(path_or_url));
    if (response.status != 200) {
      return absl::NotFoundError(
          absl::StrCat(path_or_url, ": the server answered ", response.status));
    }
    SLUICE_RETURN_IF_ERROR(serving::RefuseCompiled(response.body, path_or_url));
    return state_->Parse(response.body, path_or_url, options);
  }
  SLUICE_ASSIGN_OR_RETURN(const ModelOptions parsed, ReadOptions(options));
  return state_->Find(ModelFile::Open(path_or_url, parsed), options,
                      [&] { return Model::Load(path_or_url, parsed); });
}

ModelCache::Loaded ModelCache::Parse(std::string_view bytes, const Options& options) {
  return state_->Parse(bytes, "model", options);
}

bool ModelCache::Unload(const Predictor& model) {
  const std::lock_guard lock(state_->mutex);
  return state_->entries.remove_if([&](const auto& entry) { return entry.model.get() == &model; }) >
         0;
}

void ModelCache::Clear() {
  const std::lock_guard lock(state_->mutex);
  state_->entries.clear();
}

size_t ModelCache::size() const {
  const std::lock_guard lock(state_->mutex);
  return state_->entries.size();
}

}  // namespace sluice::batching
