// The protocol's gRPC methods.
#ifndef SLUICE_GRAPH_ENGINE_SERVING_GRPC_FRONTEND_H_
#define SLUICE_GRAPH_ENGINE_SERVING_GRPC_FRONTEND_H_

#include "graph_engine/serving/service.h"
#include "runtime/net/rpc_server.h"

namespace sluice::serving {

// Returns `options` with its handler set.
net::RpcOptions ServeGrpc(Service& service, net::RpcOptions options);

}  // namespace sluice::serving

#endif  // SLUICE_GRAPH_ENGINE_SERVING_GRPC_FRONTEND_H_
