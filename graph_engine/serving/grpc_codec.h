// Inference as protobuf messages, for gRPC and for captures.
#ifndef SLUICE_GRAPH_ENGINE_SERVING_GRPC_CODEC_H_
#define SLUICE_GRAPH_ENGINE_SERVING_GRPC_CODEC_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "graph_engine/serving/infer.h"
#include "graph_engine/serving/inference.pb.h"

namespace sluice::serving {

absl::StatusOr<InferRequest> DecodeRequest(const wire::InferRequest& message);
absl::StatusOr<std::vector<NamedTensor>> DecodeOutputs(const wire::InferResponse& message);

// Both write raw contents.
void EncodeInputs(std::span<const NamedTensor> inputs, wire::InferRequest& message);
wire::InferResponse EncodeResponse(const InferResponse& response);

}  // namespace sluice::serving

#endif  // SLUICE_GRAPH_ENGINE_SERVING_GRPC_CODEC_H_
