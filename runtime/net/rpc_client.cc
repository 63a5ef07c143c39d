#include "runtime/net/rpc_client.h"

#include <utility>

#include "grpcpp/create_channel.h"
#include "grpcpp/generic/generic_stub.h"
#include "grpcpp/security/credentials.h"
#include "runtime/net/rpc_bytes.h"

namespace sluice::net {

struct RpcClient::Channel {
  grpc::GenericStub stub;
};

RpcClient::RpcClient(const std::string& address, Headers metadata)
    : metadata_(std::move(metadata)) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  channel_ = std::make_unique<Channel>(grpc::GenericStub(
      grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments)));
}

RpcClient::~RpcClient() = default;

absl::StatusOr<std::vector<std::string>> RpcClient::Call(
    const std::string& method, std::span<const std::string> requests) const {
  grpc::ClientContext context;
  for (const auto& [key, value] : metadata_) context.AddMetadata(key, value);
  grpc::CompletionQueue queue;
  void* tag = &queue;
  const auto succeeded = [&] {
    bool ok = false;
    return queue.Next(&tag, &ok) && ok;
  };
  const auto call = channel_->stub.PrepareCall(&context, method, &queue);
  call->StartCall(tag);
  bool open = succeeded();
  for (size_t i = 0; open && i <= requests.size(); ++i) {
    i < requests.size() ? call->Write(ToBuffer(requests[i]), tag) : call->WritesDone(tag);
    open = succeeded();
  }
  std::vector<std::string> answers;
  for (grpc::ByteBuffer buffer; call->Read(&buffer, tag), succeeded();) {
    answers.push_back(FromBuffer(buffer));
  }
  grpc::Status status;
  call->Finish(&status, tag);
  succeeded();
  queue.Shutdown();
  succeeded();
  if (!status.ok()) return FromRpcStatus(status);
  return answers;
}

}  // namespace sluice::net
