#include "graph_engine/serving/server.h"

#include <algorithm>
#include <atomic>

#include "graph_engine/serving/grpc_frontend.h"
#include "graph_engine/serving/http_frontend.h"
#include "graph_engine/serving/metrics.h"
#include "graph_engine/serving/repository.h"
#include "graph_engine/serving/service.h"
#include "runtime/base/arithmetic.h"
#include "runtime/base/status.h"

namespace sluice::serving {
namespace {

// A thread of the network keeps several that compute busy, unless the model is tiny.
constexpr int kThreadsPerNetworkThread = 4;

wire::Config LoneConfig(const ServerOptions& options) {
  wire::Config config;
  config.set_max_batch_size(options.max_batch_size);
  for (const auto& [input, output] : options.states) {
    wire::SequenceBatching::State* state = config.mutable_sequence_batching()->add_state();
    state->set_input_name(input);
    state->set_output_name(output);
  }
  if (options.batch_delay_us == 0) return config;
  if (config.has_sequence_batching()) {
    config.mutable_sequence_batching()->mutable_oldest()->set_max_queue_delay_microseconds(
        options.batch_delay_us);
  } else {
    config.mutable_dynamic_batching()->set_max_queue_delay_microseconds(options.batch_delay_us);
  }
  return config;
}

}  // namespace

// Each part outlives those after it.
struct Server::Parts {
  explicit Parts(const ServerOptions& options)
      : explicit_control(options.explicit_control),
        network_threads(static_cast<int>(CeilDiv(options.threads, kThreadsPerNetworkThread))),
        resources(options.threads, *options.clock),
        repository({options.path, LoneConfig(options), options.model_options, options.note},
                   resources),
        service(repository, explicit_control, network_threads) {
    resources.max_wait = options.max_wait;
  }

  absl::Status LoadFirstModels(const ServerOptions& options) {
    if (repository.is_lone_model()) return repository.Load(repository.Names()[0]);
    if (!explicit_control || std::ranges::count(options.first_models, "*") > 0)
      repository.Rescan(/*adopt=*/true);
    for (const std::string& name : options.first_models) {
      if (name != "*") SLUICE_RETURN_IF_ERROR(repository.Load(name));
    }
    return absl::OkStatus();
  }

  absl::Status Listen(const ServerOptions& options) {
    SLUICE_ASSIGN_OR_RETURN(http, net::HttpServer::Start(ServeHttp(
                                      service, {.access = options.access,
                                                .port = options.http_port,
                                                .threads = network_threads,
                                                .max_body_bytes = options.max_request_bytes,
                                                .max_buffered_bytes = std::max<int64_t>(
                                                    1 << 30, 2 * options.max_request_bytes)})));
    if (options.grpc_port) {
      SLUICE_ASSIGN_OR_RETURN(
          grpc, net::RpcServer::Start(ServeGrpc(
                    service, {options.access, *options.grpc_port, options.max_request_bytes})));
    }
    if (options.metrics_port) {
      metrics.emplace(repository, resources.capture.get());
      SLUICE_ASSIGN_OR_RETURN(
          metrics_http,
          net::HttpServer::Start(ServeMetrics(*metrics, {options.access, *options.metrics_port})));
    }
    return absl::OkStatus();
  }

  const bool explicit_control;
  const int network_threads;
  Resources resources;
  Repository repository;
  Service service;
  std::atomic<bool> rescan_is_queued = false;
  batching::PriorityPool rescans{1};
  std::optional<Metrics> metrics;
  std::unique_ptr<net::HttpServer> metrics_http;
  std::unique_ptr<net::HttpServer> http;
  std::unique_ptr<net::RpcServer> grpc;
};

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  auto parts = std::make_unique<Parts>(options);
  SLUICE_RETURN_IF_ERROR(parts->LoadFirstModels(options));
  if (options.capture) {
    SLUICE_ASSIGN_OR_RETURN(parts->resources.capture,
                            Capture::Start(*options.capture, options.note));
  }
  SLUICE_RETURN_IF_ERROR(parts->Listen(options));
  return std::unique_ptr<Server>(new Server(std::move(parts)));
}

Server::Server(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}
Server::~Server() = default;

int Server::http_port() const { return parts_->http->port(); }

std::optional<int> Server::grpc_port() const {
  return parts_->grpc ? std::optional(parts_->grpc->port()) : std::nullopt;
}

std::optional<int> Server::metrics_port() const {
  return parts_->metrics_http ? std::optional(parts_->metrics_http->port()) : std::nullopt;
}

void Server::Rescan() {
  if (parts_->rescan_is_queued.exchange(true)) return;
  parts_->rescans.Push(0, [&parts = *parts_] {
    parts.rescan_is_queued = false;
    if (parts.service.is_ready()) parts.repository.Rescan(/*adopt=*/!parts.explicit_control);
  });
}

void Server::Stop(batching::Duration patience) {
  const batching::Time deadline = batching::After(std::chrono::steady_clock::now(), patience);
  parts_->service.Drain();
  parts_->http->Drain();
  if (parts_->grpc) parts_->grpc->Stop(deadline);
  parts_->http->Stop(deadline);
}

}  // namespace sluice::serving
