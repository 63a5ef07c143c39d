// Inference over HTTP: JSON, which the bytes of binary tensors may follow.
#ifndef SLUICE_GRAPH_ENGINE_SERVING_HTTP_CODEC_H_
#define SLUICE_GRAPH_ENGINE_SERVING_HTTP_CODEC_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "graph_engine/serving/infer.h"

namespace sluice::serving {

// The header that gives the length of the JSON.
inline constexpr std::string_view kJsonLengthHeader = "Inference-Header-Content-Length";

// Numbers may also be NaN, Infinity and -Infinity, bare as Python writes them or in quotes.
absl::StatusOr<InferRequest> DecodeHttpRequest(std::string_view json, std::string_view binary);

struct HttpBody {
  std::string bytes;
  std::optional<int64_t> json_length;  // If any output is binary.
};

absl::StatusOr<HttpBody> EncodeHttpResponse(const InferResponse& response);

}  // namespace sluice::serving

#endif  // SLUICE_GRAPH_ENGINE_SERVING_HTTP_CODEC_H_
