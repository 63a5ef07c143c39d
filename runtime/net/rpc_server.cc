#include "runtime/net/rpc_server.h"

#include <deque>
#include <mutex>
#include <utility>

#include "absl/strings/str_cat.h"
#include "grpcpp/generic/callback_generic_service.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "runtime/net/rpc_bytes.h"

namespace sluice::net {
namespace {

using std::chrono::steady_clock;
using std::chrono::system_clock;

// It keeps itself alive until gRPC is done with it, which is never before Finish. Its handler may
// keep it longer, so it copies what it needs of the context.
class Call final : public RpcCall, public grpc::ServerGenericBidiReactor {
 public:
  static std::shared_ptr<Call> Make(const grpc::GenericCallbackServerContext& context) {
    auto call = std::make_shared<Call>();
    call->self_ = call;
    call->context_ = &context;
    call->method_ = context.method();
    if (context.deadline() != system_clock::time_point::max()) {
      const auto left = context.deadline() - system_clock::now();
      if (left < std::chrono::years(1)) call->deadline_ = steady_clock::now() + left;
    }
    return call;
  }

  const std::string& method() const override { return method_; }
  steady_clock::time_point deadline() const override { return deadline_; }
  std::stop_token cancelled() const override { return cancel_.get_token(); }

  std::string Metadata(std::string_view key) const override {
    const std::lock_guard lock(mutex_);
    if (!context_) return "";
    const auto found = context_->client_metadata().find({key.data(), key.size()});
    if (found == context_->client_metadata().end()) return "";
    return {found->second.data(), found->second.size()};
  }

  std::string peer() const override {
    const std::lock_guard lock(mutex_);
    return context_ ? context_->peer() : "";
  }

  void Read(absl::AnyInvocable<void(std::optional<std::string>) &&> done) override {
    std::unique_lock lock(mutex_);
    if (end_) {
      lock.unlock();
      return std::move(done)(std::nullopt);
    }
    on_read_ = std::move(done);
    StartRead(&received_);
  }

  void Write(std::string message, absl::AnyInvocable<void() &&> done) override {
    std::unique_lock lock(mutex_);
    if (end_) {
      lock.unlock();
      if (done) std::move(done)();
      return;
    }
    outgoing_.push_back({ToBuffer(std::move(message)), std::move(done)});
    if (outgoing_.size() == 1) StartWrite(&outgoing_.front().message);
  }

  void Finish(const absl::Status& status) override {
    const std::lock_guard lock(mutex_);
    if (end_) return;
    end_ = ToRpcStatus(status);
    if (outgoing_.empty()) grpc::ServerGenericBidiReactor::Finish(*end_);
  }

  void Answer(absl::StatusOr<std::string> message) override {
    if (!message.ok()) return Finish(message.status());
    const std::lock_guard lock(mutex_);
    if (end_) return;
    end_ = grpc::Status::OK;
    answer_ = ToBuffer(*std::move(message));
    StartWriteAndFinish(&answer_, {}, *end_);
  }

 private:
  struct Outgoing {
    grpc::ByteBuffer message;
    absl::AnyInvocable<void() &&> done;
  };

  void OnReadDone(bool ok) override {
    std::unique_lock lock(mutex_);
    auto done = std::exchange(on_read_, nullptr);
    std::optional<std::string> message;
    if (ok) message = FromBuffer(received_);
    received_.Clear();
    lock.unlock();
    std::move(done)(std::move(message));
  }

  void OnWriteDone(bool /*ok*/) override {
    std::unique_lock lock(mutex_);
    if (outgoing_.empty()) return;
    auto done = std::move(outgoing_.front().done);
    outgoing_.pop_front();
    if (!outgoing_.empty()) {
      StartWrite(&outgoing_.front().message);
    } else if (end_) {
      grpc::ServerGenericBidiReactor::Finish(*end_);
    }
    lock.unlock();
    if (done) std::move(done)();
  }

  void OnCancel() override { cancel_.request_stop(); }

  void OnDone() override {
    const std::shared_ptr<Call> self = std::move(self_);
    const std::lock_guard lock(mutex_);
    context_ = nullptr;
  }

  std::shared_ptr<Call> self_;
  std::string method_;
  steady_clock::time_point deadline_ = steady_clock::time_point::max();
  std::stop_source cancel_;

  mutable std::mutex mutex_;
  const grpc::GenericCallbackServerContext* context_ = nullptr;
  grpc::ByteBuffer received_;
  absl::AnyInvocable<void(std::optional<std::string>) &&> on_read_;
  std::deque<Outgoing> outgoing_;
  grpc::ByteBuffer answer_;
  std::optional<grpc::Status> end_;
};

class Server final : public RpcServer, public grpc::CallbackGenericService {
 public:
  explicit Server(RpcOptions options) : options_(std::move(options)) {}
  ~Server() override { Stop(steady_clock::now()); }

  bool Listen() {
    const Access& access = options_.access;
    grpc::SslServerCredentialsOptions tls;
    tls.pem_key_cert_pairs.push_back({access.private_key, access.certificate_chain});
    grpc::ServerBuilder builder;
    builder.AddListeningPort(
        access.Address(options_.port),
        access.has_tls() ? grpc::SslServerCredentials(tls) : grpc::InsecureServerCredentials(),
        &port_);
    // Otherwise a second server would quietly take half of the first one's clients.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.AddChannelArgument(GRPC_ARG_MAX_CONCURRENT_STREAMS, kMaxCallsPerConnection);
    builder.SetMaxReceiveMessageSize(
        static_cast<int>(std::min<int64_t>(options_.max_message_bytes, INT_MAX)));
    builder.RegisterCallbackGenericService(this);
    server_ = builder.BuildAndStart();
    return server_ != nullptr;
  }

  int port() const override { return port_; }

  void Stop(steady_clock::time_point deadline) override {
    if (server_) server_->Shutdown(system_clock::now() + (deadline - steady_clock::now()));
  }

 private:
  static constexpr int kMaxCallsPerConnection = 4096;

  grpc::ServerGenericBidiReactor* CreateReactor(
      grpc::GenericCallbackServerContext* context) override {
    const std::shared_ptr<Call> call = Call::Make(*context);
    options_.handle(call);
    return call.get();
  }

  const RpcOptions options_;
  int port_ = 0;
  std::unique_ptr<grpc::Server> server_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<RpcServer>> RpcServer::Start(RpcOptions options) {
  const std::string address = options.access.Address(options.port);
  auto server = std::make_unique<Server>(std::move(options));
  if (server->Listen()) return server;
  return absl::FailedPreconditionError(absl::StrCat("cannot listen for gRPC on ", address));
}

}  // namespace sluice::net
