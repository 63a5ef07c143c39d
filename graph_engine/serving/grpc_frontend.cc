#include "graph_engine/serving/grpc_frontend.h"

#include <deque>
#include <mutex>
#include <optional>
#include <utility>

#include "absl/strings/strip.h"
#include "graph_engine/serving/grpc_codec.h"
#include "runtime/base/status.h"
#include "runtime/spans/span.h"

namespace sluice::serving {
namespace {

using Call = std::shared_ptr<net::RpcCall>;

constexpr std::string_view kService = "/inference.GRPCInferenceService/";
constexpr std::string_view kHealthCheck = "/grpc.health.v1.Health/Check";

template <typename Message>
absl::StatusOr<Message> Parse(const std::string& bytes) {
  Message message;
  if (message.ParseFromString(bytes)) return message;
  return InvalidArgument("the message is not one of this method");
}

template <typename Message>
absl::StatusOr<std::string> Serialize(const absl::StatusOr<Message>& message) {
  if (!message.ok()) return message.status();
  if (std::string bytes; message->SerializeToString(&bytes)) return bytes;
  return absl::ResourceExhaustedError("the answer is larger than 2 GiB");
}

// Triton's clients know a timeout in the queue as UNAVAILABLE.
absl::Status AsTritonWould(const absl::Status& status) {
  return absl::IsDeadlineExceeded(status) ? absl::UnavailableError(status.message()) : status;
}

// `done` gets the request's id even if it fails.
void Infer(const Service& service, const net::RpcCall& call, const std::string& bytes,
           absl::AnyInvocable<void(const absl::Status&, wire::InferResponse) &&> done) {
  SLUICE_SPAN("serving", "decode");
  const absl::StatusOr<wire::InferRequest> message = Parse<wire::InferRequest>(bytes);
  if (!message.ok()) return std::move(done)(message.status(), {});
  ServedModel::Done answer = [id = message->id(), done = std::move(done)](
                                 const absl::StatusOr<InferResponse>& response) mutable {
    SLUICE_SPAN("serving", "encode");
    wire::InferResponse encoded = response.ok() ? EncodeResponse(*response) : wire::InferResponse();
    encoded.set_id(std::move(id));
    std::move(done)(AsTritonWould(response.status()), std::move(encoded));
  };
  absl::StatusOr<ModelHandle> model =
      service.repository().Find(message->model_name(), message->model_version());
  if (!model.ok()) return std::move(answer)(model.status());
  absl::StatusOr<InferRequest> request = DecodeRequest(*message);
  if (!request.ok()) {
    (*model)->statistics().AddRequest(request.status(), nullptr, 0, {});
    return std::move(answer)(request.status());
  }
  request->deadline = call.deadline();
  request->cancel = call.cancelled();
  ServedModel::Infer(*std::move(model), *std::move(request), std::move(answer));
}

// Requests run as they come, and are answered in that order.
class InferStream : public std::enable_shared_from_this<InferStream> {
 public:
  InferStream(const Service& service, Call call)
      : service_(service),
        call_(std::move(call)),
        ends_on_error_(call_->Metadata("triton_grpc_error") == "true") {}

  void Start() {
    on_drain_.emplace(service_.draining(), [stream = weak_from_this()] {
      if (const auto self = stream.lock())
        self->End(absl::UnavailableError("the server is stopping"));
    });
    Advance();
  }

 private:
  // A client that does not read its answers gets no further than this.
  static constexpr int kMaxUnanswered = 256;

  struct Slot {
    bool is_filled = false;
    absl::Status status;
    std::string message;
  };

  void End(const absl::Status& status) {
    if (const std::lock_guard lock(mutex_); !end_) end_ = status;
    Advance();
  }

  void OnRead(const std::optional<std::string>& bytes) {
    std::unique_lock lock(mutex_);
    if (!bytes || end_) {
      lock.unlock();
      return End(absl::OkStatus());
    }
    Slot& slot = slots_.emplace_back();
    ++unanswered_;
    lock.unlock();
    Infer(
        service_, *call_, *bytes,
        [self = shared_from_this(), &slot](const absl::Status& status, wire::InferResponse answer) {
          wire::StreamResponse response;
          response.set_error_message(status.message());
          (*answer.mutable_parameters())["triton_final_response"].set_bool_param(true);
          *response.mutable_infer_response() = std::move(answer);
          Slot filled = {true, status, response.SerializeAsString()};
          self->Change([&] { slot = std::move(filled); });
        });
    // Only now, so that the steps of a sequence keep their order.
    Change([&] { is_reading_ = false; });
  }

  void Change(absl::FunctionRef<void()> change) {
    if (const std::lock_guard lock(mutex_); true) change();
    Advance();
  }

  // One thread at a time does all that can be done.
  void Advance() {
    std::unique_lock lock(mutex_);
    if (std::exchange(is_advancing_, true)) return;
    while (absl::AnyInvocable<void()> action = NextAction()) {
      lock.unlock();
      action();
      lock.lock();
    }
    is_advancing_ = false;
  }

  absl::AnyInvocable<void()> NextAction() {
    if (!slots_.empty() && slots_.front().is_filled) {
      Slot slot = std::move(slots_.front());
      slots_.pop_front();
      if (ends_on_error_ && !slot.status.ok()) {
        end_ = slot.status;
        return [this, status = slot.status] { call_->Finish(status); };
      }
      return [this, message = std::move(slot.message)]() mutable {
        call_->Write(std::move(message),
                     [self = shared_from_this()] { self->Change([&] { --self->unanswered_; }); });
      };
    }
    if (end_ && slots_.empty() && !std::exchange(is_finished_, true)) {
      return [this, status = *end_] { call_->Finish(status); };
    }
    if (end_ || unanswered_ >= kMaxUnanswered || std::exchange(is_reading_, true)) return nullptr;
    return [this] {
      call_->Read([self = shared_from_this()](const std::optional<std::string>& bytes) {
        self->OnRead(bytes);
      });
    };
  }

  const Service& service_;
  const Call call_;
  const bool ends_on_error_;
  std::mutex mutex_;
  std::deque<Slot> slots_;
  int unanswered_ = 0;
  bool is_reading_ = false;
  bool is_advancing_ = false;
  bool is_finished_ = false;
  std::optional<absl::Status> end_;
  std::optional<std::stop_callback<std::function<void()>>> on_drain_;
};

std::string YesIf(bool yes) {
  wire::YesOrNo answer;
  answer.set_yes(yes);
  return answer.SerializeAsString();
}

absl::StatusOr<std::string> Ask(const Service& service, std::string_view method,
                                const std::string& bytes) {
  if (method == "ServerLive") return YesIf(true);
  if (method == "ServerReady") return YesIf(service.is_ready());
  if (method == "ServerMetadata") return Service::ServerMetadata().SerializeAsString();
  if (method == kHealthCheck) {
    wire::Health health;
    health.set_status(service.is_ready() ? 1 : 2);
    return health.SerializeAsString();
  }
  if (method == "RepositoryIndex") {
    SLUICE_ASSIGN_OR_RETURN(const auto request, Parse<wire::IndexRequest>(bytes));
    return service.Index(request.ready()).SerializeAsString();
  }
  // perf_analyzer begins by freeing any shared memory.
  if (method.ends_with("SharedMemoryUnregister")) return "";
  if (!method.starts_with("Model")) return Unimplemented("there is no method ", Quote(method));
  SLUICE_ASSIGN_OR_RETURN(const auto model, Parse<wire::ModelName>(bytes));
  if (method == "ModelReady")
    return YesIf(service.repository().Find(model.name(), model.version()).ok());
  if (method == "ModelMetadata") return Serialize(service.ModelMetadata(model));
  if (method == "ModelStatistics") return Serialize(service.Statistics(model));
  if (method != "ModelConfig") return Unimplemented("there is no method ", Quote(method));
  wire::ConfigResponse response;
  SLUICE_ASSIGN_OR_RETURN(*response.mutable_config(), service.Config(model));
  return response.SerializeAsString();
}

void Unary(Service& service, const Call& call, std::string_view method, const std::string& bytes) {
  if (method == "ModelInfer") {
    return Infer(service, *call, bytes,
                 [call](const absl::Status& status, wire::InferResponse response) {
                   status.ok() ? call->Answer(Serialize<wire::InferResponse>(std::move(response)))
                               : call->Finish(status);
                 });
  }
  if (method != "RepositoryModelLoad" && method != "RepositoryModelUnload") {
    return call->Answer(Ask(service, method, bytes));
  }
  absl::StatusOr<wire::ControlRequest> request = Parse<wire::ControlRequest>(bytes);
  if (!request.ok()) return call->Finish(request.status());
  service.Control(method.ends_with("Unload") ? Service::Change::kUnload : Service::Change::kLoad,
                  *std::move(request), [call](const absl::Status& status) {
                    status.ok() ? call->Answer("") : call->Finish(status);
                  });
}

}  // namespace

net::RpcOptions ServeGrpc(Service& service, net::RpcOptions options) {
  options.handle = [&service, access = options.access](const Call& call) {
    const std::string_view method = absl::StripPrefix(call->method(), kService);
    // An orchestrator's probes have no token.
    const bool is_probe =
        method == "ServerLive" || method == "ServerReady" || method == kHealthCheck;
    if (!is_probe && !access.Admits(call->Metadata("authorization"))) {
      return call->Finish(absl::UnauthenticatedError(net::kTokenNeeded));
    }
    if (method == "ModelStreamInfer") return std::make_shared<InferStream>(service, call)->Start();
    call->Read([&service, call, method](const std::optional<std::string>& bytes) {
      bytes ? Unary(service, call, method, *bytes)
            : call->Finish(InvalidArgument("the call has no request"));
    });
  };
  return options;
}

}  // namespace sluice::serving
