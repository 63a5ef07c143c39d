#include "debugger/sources/remote_debugger.h"

#include <utility>
#include <vector>

#include "debugger/sources/engine_source.h"
#include "debugger/sources/messages.h"
#include "runtime/base/status.h"
#include "runtime/net/rpc_client.h"

namespace sluice::debugger {
namespace {

// Below gRPC's usual limit of 4 MiB.
constexpr size_t kChunkBytes = 3 << 20;

class Client final : public RemoteDebugger, private Link {
 public:
  Client(const std::string& address, const std::string& token, const Model& model,
         std::shared_ptr<const SourceGraph> source, int threads)
      : address_(address),
        rpc_(address,
             token.empty() ? net::Headers() : net::Headers{{"authorization", "Bearer " + token}}),
        source_(model, std::move(source), threads),
        driver_(source_, *this, {}) {}

  absl::Status Introduce() {
    SLUICE_ASSIGN_OR_RETURN(const ms::Reply reply, Call("SendMetadata", {MetadataAt({})}));
    if (!reply.version_matched())
      return absl::FailedPreconditionError(address_ + ": the debugger does not speak version 2.3");
    const std::string graph = source_.graph().SerializeAsString();
    std::vector<std::string> chunks;
    for (size_t at = 0; at < graph.size(); at += kChunkBytes) {
      ms::Chunk chunk;
      chunk.set_buffer(graph.substr(at, kChunkBytes));
      chunk.set_finished(at + kChunkBytes >= graph.size());
      chunks.push_back(chunk.SerializeAsString());
    }
    return Call("SendGraph", chunks).status();
  }

  absl::Status BeforeRun(std::span<const Tensor> inputs) override {
    if (status_.ok()) status_ = Step(inputs);
    return status_;
  }

  absl::Status Finish() override {
    SLUICE_RETURN_IF_ERROR(status_);
    SLUICE_ASSIGN_OR_RETURN(const Driver::Wish wish, driver_.AwaitStep());
    if (wish == Driver::kExit) return absl::OkStatus();
    return Call("SendMetadata", {MetadataAt({driver_.step()}, /*is_done=*/true)}).status();
  }

 private:
  absl::Status Step(std::span<const Tensor> inputs) {
    SLUICE_ASSIGN_OR_RETURN(const Driver::Wish wish, driver_.AwaitStep());
    if (wish == Driver::kExit) return absl::CancelledError("the debugger terminated the run");
    std::vector<Tensor> copies;
    for (const Tensor& input : inputs) {
      SLUICE_ASSIGN_OR_RETURN(copies.emplace_back(), input.Clone());
    }
    source_.BeginStep(std::move(copies));
    return driver_.Enter(driver_.step() + 1);
  }

  static std::string MetadataAt(const Position& position, bool is_done = false) {
    ms::Metadata metadata;
    metadata.set_device_name("0:0");
    metadata.set_backend("CPU");
    metadata.set_ms_version("2.3.0");
    metadata.set_graph_num(1);
    metadata.set_cur_step(static_cast<int32_t>(position.step));
    metadata.set_cur_node(position.node);
    metadata.set_training_done(is_done);
    return metadata.SerializeAsString();
  }

  absl::StatusOr<ms::Reply> Call(std::string_view method,
                                 const std::vector<std::string>& messages) const {
    SLUICE_ASSIGN_OR_RETURN(const std::vector<std::string> answers,
                            Annotate(rpc_.Call(absl::StrCat(kListenerService, method), messages),
                                     "the debugger at ", address_));
    ms::Reply reply;
    if (answers.size() == 1 && reply.ParseFromString(answers[0])) return reply;
    return DataLoss(address_, ": expected the answer of a debugger, found another");
  }

  absl::StatusOr<Command> Await(const Position& position, std::stop_token /*stop*/) override {
    SLUICE_ASSIGN_OR_RETURN(const ms::Reply reply, Call("WaitCMD", {MetadataAt(position)}));
    return FromMessage(reply);
  }

  absl::Status Report(std::vector<Hit> hits) override {
    std::vector<std::string> messages;
    messages.reserve(hits.size());
    for (const Hit& hit : hits) messages.push_back(ToMessage(hit).SerializeAsString());
    return Call("SendWatchpointHits", messages).status();
  }

  static absl::Status AddValues(const Delivery& delivery, std::vector<std::string>& messages) {
    ms::Tensor message = ToMessage(delivery.key);
    if (const absl::StatusOr<TensorData>& data = delivery.data; data.ok()) {
      SLUICE_RETURN_IF_ERROR(data->ForEachPiece([&](Range, const Tensor& piece) {
        message.set_tensor_content(piece.bytes(), piece.byte_size());
        messages.push_back(message.SerializeAsString());
        return absl::OkStatus();
      }));
      message.set_data_type(ToMsType(data->dtype()));
      message.mutable_dims()->Assign(data->shape().begin(), data->shape().end());
    }
    message.clear_tensor_content();
    message.set_finished(true);
    messages.push_back(message.SerializeAsString());
    return absl::OkStatus();
  }

  absl::Status Deliver(std::vector<Delivery> tensors) override {
    constexpr const char* kMethods[] = {"SendTensorBase", "SendTensorStats", "SendTensors"};
    if (tensors.empty()) return absl::OkStatus();
    std::vector<std::string> messages;
    for (const Delivery& each : tensors) {
      if (each.detail == Detail::kValues) {
        SLUICE_RETURN_IF_ERROR(AddValues(each, messages));
        continue;
      }
      const ms::TensorSummary summary = ToMessage(each.data);
      messages.push_back(each.detail == Detail::kShape ? summary.tensor_base().SerializeAsString()
                                                       : summary.SerializeAsString());
    }
    return Call(kMethods[static_cast<int>(tensors[0].detail)], messages).status();
  }

  const std::string address_;
  const net::RpcClient rpc_;
  EngineSource source_;
  Driver driver_;
  absl::Status status_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<RemoteDebugger>> RemoteDebugger::Connect(
    const std::string& address, const std::string& token, const Model& model,
    std::shared_ptr<const SourceGraph> source, int threads) {
  auto client = std::make_unique<Client>(address, token, model, std::move(source), threads);
  SLUICE_RETURN_IF_ERROR(client->Introduce());
  return client;
}

}  // namespace sluice::debugger
