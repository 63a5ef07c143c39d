#include "debugger/sources/listener.h"

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "debugger/core/value_text.h"
#include "debugger/sources/messages.h"
#include "runtime/base/status.h"
#include "runtime/batching/priority_pool.h"

namespace sluice::debugger {
namespace {

using Call = std::shared_ptr<net::RpcCall>;
using Messages = std::vector<std::string>;

constexpr size_t kMaxCallBytes = size_t{2} << 30;
constexpr int kThreads = 4;

ms::Reply Failed() {
  ms::Reply reply;
  reply.set_status(1);
  return reply;
}

std::optional<Dialect> DialectOf(const std::string& version) {
  const std::vector<std::string> parts = absl::StrSplit(version + ".", '.');
  int major = 0;
  int minor = 0;
  if (!absl::SimpleAtoi(parts[0], &major) || !absl::SimpleAtoi(parts[1], &minor))
    return std::nullopt;
  if (major == 1 && minor == 2) return Dialect::kBase;
  return major == 2 && minor >= 3 ? std::optional(Dialect::k23) : std::nullopt;
}

// Each one's bytes are freed as it is parsed.
template <typename Message>
absl::StatusOr<std::vector<Message>> ParseAll(Messages& messages) {
  std::vector<Message> parsed(messages.size());
  for (size_t i = 0; i < messages.size(); ++i) {
    if (!parsed[i].ParseFromString(std::exchange(messages[i], {})))
      return InvalidArgument("a message is not one of this method");
  }
  return parsed;
}

template <typename Message>
absl::StatusOr<Message> ParseOne(Messages& messages) {
  SLUICE_ASSIGN_OR_RETURN(std::vector<Message> parsed, ParseAll<Message>(messages));
  if (parsed.size() != 1) return InvalidArgument("expected one message, found ", parsed.size());
  return std::move(parsed[0]);
}

class Service final : public Listener {
 public:
  Service(Session& session, batching::Clock& clock)
      : session_(session), clock_(clock), silence_(clock, [this] { session_.Reset(); }) {}

  absl::Status Listen(net::RpcOptions options) {
    options.handle = [this, access = options.access](const Call& call) {
      if (!access.Admits(call->Metadata("authorization")))
        return call->Finish(absl::UnauthenticatedError(net::kTokenNeeded));
      Collect(call, {}, 0);
    };
    SLUICE_ASSIGN_OR_RETURN(server_, net::RpcServer::Start(std::move(options)));
    return absl::OkStatus();
  }

  int port() const override { return server_->port(); }

 private:
  void Collect(const Call& call, Messages messages, size_t bytes) {
    call->Read([this, call, messages = std::move(messages),
                bytes](std::optional<std::string> message) mutable {
      constexpr size_t kUpkeepBytes = 32;  // So that empty messages count.
      if (message) bytes += message->size() + kUpkeepBytes;
      if (bytes > kMaxCallBytes) {
        return call->Finish(absl::ResourceExhaustedError("a call may have at most 2 GiB"));
      }
      if (message) {
        messages.push_back(*std::move(message));
        return Collect(call, std::move(messages), bytes);
      }
      workers_.Push(0, [this, call, messages = std::move(messages)]() mutable {
        const absl::StatusOr<ms::Reply> reply = Handle(*call, messages);
        reply.ok() ? call->Answer(reply->SerializeAsString()) : call->Finish(reply.status());
      });
    });
  }

  absl::StatusOr<ms::Reply> Handle(const net::RpcCall& call, Messages& messages) {
    if (call.cancelled().stop_requested()) return absl::CancelledError();
    const std::string_view method = absl::StripPrefix(call.method(), kListenerService);
    if (method == "SendMetadata") return Greet(call, messages);
    if (method == "SendGraph" || method == "SendMultiGraphs")
      return TakeGraphs(messages, method != "SendGraph");
    if (method == "WaitCMD") return Wait(call, messages);
    if (method == "SendWatchpointHits") return TakeHits(messages);
    if (method == "SendTensors") return TakeTensors(messages);
    if (method == "SendTensorBase" || method == "SendTensorStats")
      return TakeSummaries(messages, method == "SendTensorStats");
    if (method == "SendHeartbeat") return Beat(messages);
    return Unimplemented("there is no such method");
  }

  void Forget() {
    silence_.Set(batching::kNever);
    session_.Reset();
  }

  absl::StatusOr<ms::Reply> Greet(const net::RpcCall& call, Messages& messages) {
    SLUICE_ASSIGN_OR_RETURN(const auto metadata, ParseOne<ms::Metadata>(messages));
    Forget();
    ms::Reply reply;
    if (metadata.training_done()) return reply;
    const std::optional<Dialect> dialect = DialectOf(metadata.ms_version());
    const std::string peer = call.peer();
    session_.Reset(
        {.dialect = dialect.value_or(Dialect::kBase),
         .backend = metadata.backend().empty() ? "Ascend" : metadata.backend(),
         .version = metadata.ms_version(),
         .device_name = metadata.device_name().substr(0, metadata.device_name().find(':')),
         .address = peer.substr(peer.find(':') + 1),
         .devices = {Device()}},
        dialect ? Phase::kPending : Phase::kMismatch);
    reply.set_version_matched(dialect.has_value());
    return reply;
  }

  absl::StatusOr<ms::Reply> TakeGraphs(Messages& messages, bool are_several) {
    SLUICE_ASSIGN_OR_RETURN(const auto chunks, ParseAll<ms::Chunk>(messages));
    std::vector<GraphRef> graphs;
    std::string bytes;
    for (const ms::Chunk& chunk : chunks) {
      bytes += chunk.buffer();
      if (are_several ? !chunk.finished() : &chunk != &chunks.back()) continue;
      ms::Graph graph;
      if (!graph.ParseFromString(std::exchange(bytes, {})))
        return InvalidArgument("the bytes are not a graph");
      SLUICE_ASSIGN_OR_RETURN(graphs.emplace_back().tree, GraphTree::Build(graph));
    }
    std::ranges::stable_sort(graphs, {},
                             [](const GraphRef& graph) { return GraphNumber(graph.tree->name); });
    Subject subject;
    if (const Session::Locked state(session_); state->standing.phase != Phase::kMismatch)
      subject = state->subject;
    if (subject.backend.empty() || graphs.empty()) return ms::Reply();
    subject.graphs = graphs;
    session_.Reset(std::move(subject));
    if (!are_several) Session::Locked(session_)->standing.graph = graphs[0].tree->name;
    return ms::Reply();
  }

  absl::StatusOr<ms::Reply> Wait(const net::RpcCall& call, Messages& messages) {
    SLUICE_ASSIGN_OR_RETURN(const auto metadata, ParseOne<ms::Metadata>(messages));
    if (const Session::Locked state(session_);
        state->subject.graphs.empty() && state->standing.phase != Phase::kMismatch) {
      return Failed();
    }
    const Command command =
        session_.Await({metadata.cur_step(), metadata.cur_node()}, call.cancelled())
            .value_or(JumpCommand());
    // A program that another has replaced is told to exit, and leaves the session alone.
    if (std::holds_alternative<ExitCommand>(command) || call.cancelled().stop_requested()) Forget();
    if (const auto* view = std::get_if<ViewCommand>(&command)) {
      const std::lock_guard lock(mutex_);
      asked_ = view->tensors;
    }
    return ToMessage(command);
  }

  absl::StatusOr<ms::Reply> TakeHits(Messages& messages) {
    SLUICE_ASSIGN_OR_RETURN(const auto parsed, ParseAll<ms::Hit>(messages));
    std::vector<Hit> hits;
    hits.reserve(parsed.size());
    for (const ms::Hit& hit : parsed) hits.push_back(FromMessage(hit));
    SLUICE_RETURN_IF_ERROR(session_.Report(std::move(hits)));
    return ms::Reply();
  }

  absl::StatusOr<ms::Reply> TakeTensors(Messages& messages) {
    SLUICE_ASSIGN_OR_RETURN(auto pieces, ParseAll<ms::Tensor>(messages));
    std::string content;
    for (ms::Tensor& piece : pieces) {
      content += std::exchange(*piece.mutable_tensor_content(), {});
      if (!piece.finished()) continue;
      piece.set_tensor_content(std::exchange(content, {}));
      const absl::StatusOr<Tensor> tensor = TensorOf(piece);
      Delivery delivery = {FromMessage(piece), Detail::kValues,
                           tensor.status().ok() ? absl::UnknownError("") : tensor.status()};
      if (tensor.ok()) delivery.data = TensorData(*tensor, Statistics::Of(*tensor));
      SLUICE_RETURN_IF_ERROR(session_.Deliver({std::move(delivery)}));
    }
    return ms::Reply();
  }

  // They name no tensors, and come in the order that was asked.
  absl::StatusOr<ms::Reply> TakeSummaries(Messages& messages, bool have_statistics) {
    std::vector<ms::TensorSummary> summaries;
    if (have_statistics) {
      SLUICE_ASSIGN_OR_RETURN(summaries, ParseAll<ms::TensorSummary>(messages));
    } else {
      SLUICE_ASSIGN_OR_RETURN(const auto bases, ParseAll<ms::TensorBase>(messages));
      for (const ms::TensorBase& base : bases)
        *summaries.emplace_back().mutable_tensor_base() = base;
    }
    const std::lock_guard lock(mutex_);
    std::vector<Delivery> deliveries;
    for (size_t i = 0; i < std::min(asked_.size(), summaries.size()); ++i) {
      deliveries.push_back({asked_[i], have_statistics ? Detail::kStatistics : Detail::kShape,
                            FromMessage(summaries[i])});
    }
    SLUICE_RETURN_IF_ERROR(session_.Deliver(std::move(deliveries)));
    return ms::Reply();
  }

  absl::StatusOr<ms::Reply> Beat(Messages& messages) {
    SLUICE_ASSIGN_OR_RETURN(const auto beat, ParseOne<ms::Heartbeat>(messages));
    if (beat.period() < 5 || beat.period() > 3600) return Failed();
    silence_.Set(clock_.Now() + 3 * std::chrono::seconds(beat.period()) + std::chrono::seconds(1));
    return ms::Reply();
  }

  Session& session_;
  batching::Clock& clock_;
  batching::Clock::Alarm silence_;  // It rings after three heartbeats are missed.
  std::mutex mutex_;
  std::vector<TensorKey> asked_;
  batching::PriorityPool workers_{kThreads};
  std::unique_ptr<net::RpcServer> server_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Listener>> Listener::Start(Session& session, net::RpcOptions options,
                                                          batching::Clock& clock) {
  auto service = std::make_unique<Service>(session, clock);
  SLUICE_RETURN_IF_ERROR(service->Listen(std::move(options)));
  return service;
}

}  // namespace sluice::debugger
