// The inference server. docs/serving.md describes it.
#ifndef SLUICE_GRAPH_ENGINE_SERVING_SERVER_H_
#define SLUICE_GRAPH_ENGINE_SERVING_SERVER_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "graph_engine/model_options.h"
#include "graph_engine/serving/capture.h"
#include "runtime/batching/clock.h"
#include "runtime/net/access.h"

namespace sluice::serving {

struct ServerOptions {
  std::string path;  // A repository, or a lone model.
  ModelOptions model_options;
  int threads = 1;

  // For a lone model, these stand for a config.
  int32_t max_batch_size = 0;
  uint64_t batch_delay_us = 0;
  std::vector<std::pair<std::string, std::string>> states;  // An input, and its output.

  // Clients may load and unload. Of a repository, only `first_models` are loaded at the start.
  bool explicit_control = false;
  std::vector<std::string> first_models;  // "*" is all.

  net::Access access;
  // 0 takes any free port.
  int http_port = 0;
  std::optional<int> grpc_port;
  std::optional<int> metrics_port;
  int64_t max_request_bytes = 64 << 20;
  batching::Duration max_wait = std::chrono::seconds(10);
  std::optional<CaptureOptions> capture;

  // For what whoever runs the server should know. Any thread may call it.
  std::function<void(std::string_view)> note = [](std::string_view) {};
  batching::Clock* clock = &batching::Clock::Real();
};

class Server {
 public:
  // It listens once its models are loaded. A lone model, and any of `first_models`, must load.
  static absl::StatusOr<std::unique_ptr<Server>> Start(const ServerOptions& options);
  // Stops with no patience.
  ~Server();

  int http_port() const;
  std::optional<int> grpc_port() const;
  std::optional<int> metrics_port() const;

  // Brings the models up to date with their files. It returns at once.
  void Rescan();

  // Takes no more requests, and answers those that it has. After `patience` it cancels the rest.
  void Stop(batching::Duration patience);

 private:
  struct Parts;

  explicit Server(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace sluice::serving

#endif  // SLUICE_GRAPH_ENGINE_SERVING_SERVER_H_
