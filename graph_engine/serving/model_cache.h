// Loads ONNX and compiled models for the sessions of runtime/batching/infer_server.h.
#ifndef SLUICE_GRAPH_ENGINE_SERVING_MODEL_CACHE_H_
#define SLUICE_GRAPH_ENGINE_SERVING_MODEL_CACHE_H_

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "runtime/batching/predictor.h"

namespace sluice::batching {

// A model is known by its content and options, so a copy of a file gives the same model, and an
// edited file a new one. Thread-safe. Its models may outlive it.
class ModelCache {
 public:
  using Options = std::map<std::string, std::string>;  // As docs/sessions.md lists them.
  using Loaded = absl::StatusOr<std::shared_ptr<const Predictor>>;

  // All of its models share `threads`; 0 means the cores that there are. Past `capacity` models,
  // those that nobody holds are dropped, the longest unused first.
  explicit ModelCache(int threads = 0, size_t capacity = 10);
  ~ModelCache();

  // From a file, or from an http or https URL. A URL must be of an ONNX model that has no external
  // data, and is fetched on each call.
  Loaded Load(const std::string& path_or_url, const Options& options = {});
  Loaded Parse(std::string_view bytes, const Options& options = {});

  // These forget models. Whoever holds one keeps it. The first returns whether it was there.
  bool Unload(const Predictor& model);
  void Clear();

  size_t size() const;

 private:
  struct State;

  std::unique_ptr<State> state_;
};

}  // namespace sluice::batching

#endif  // SLUICE_GRAPH_ENGINE_SERVING_MODEL_CACHE_H_
