// The protocol's HTTP routes.
#ifndef SLUICE_GRAPH_ENGINE_SERVING_HTTP_FRONTEND_H_
#define SLUICE_GRAPH_ENGINE_SERVING_HTTP_FRONTEND_H_

#include "graph_engine/serving/metrics.h"
#include "graph_engine/serving/service.h"
#include "runtime/net/http_server.h"

namespace sluice::serving {

// Each returns `options` with its handlers set.
net::HttpOptions ServeHttp(Service& service, net::HttpOptions options);
net::HttpOptions ServeMetrics(Metrics& metrics, net::HttpOptions options);

}  // namespace sluice::serving

#endif  // SLUICE_GRAPH_ENGINE_SERVING_HTTP_FRONTEND_H_
