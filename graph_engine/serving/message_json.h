// The protocol's messages as the JSON of HTTP, and the few bodies that are not for inference.
#ifndef SLUICE_GRAPH_ENGINE_SERVING_MESSAGE_JSON_H_
#define SLUICE_GRAPH_ENGINE_SERVING_MESSAGE_JSON_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "graph_engine/serving/inference.pb.h"

namespace sluice::serving {

// Unlike protobuf's own JSON, 64-bit integers are numbers. Fields that have their default are
// there.
std::string ToJson(const google::protobuf::Message& message);
// The bare list.
std::string ToJson(const wire::Index& index);

// Either body may be empty.
absl::StatusOr<wire::IndexRequest> ParseIndexRequest(std::string_view json);
absl::StatusOr<wire::ControlRequest> ParseControlRequest(std::string_view json);

}  // namespace sluice::serving

#endif  // SLUICE_GRAPH_ENGINE_SERVING_MESSAGE_JSON_H_
