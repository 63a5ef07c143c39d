// Between a client's tensors and the model's, by a contract.
#ifndef SLUICE_GRAPH_ENGINE_SERVING_TRANSLATE_H_
#define SLUICE_GRAPH_ENGINE_SERVING_TRANSLATE_H_

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graph_engine/serving/contract.h"
#include "graph_engine/serving/infer.h"

namespace sluice::serving {

struct ModelInputs {
  std::vector<Tensor> tensors;  // In the model's order. Those of the state have no data.
  int64_t rows = 1;
};

// Checks all of the request, and takes its tensors.
absl::StatusOr<ModelInputs> TakeInputs(const Contract& contract, InferRequest& request);

// `outputs` are the model's.
absl::StatusOr<std::vector<NamedTensor>> ChooseOutputs(const Contract& contract,
                                                       const InferRequest& request,
                                                       std::span<const Tensor> outputs);

// The request that HTTP makes of a body without JSON: one row of the only input.
absl::StatusOr<InferRequest> BareRequest(const Contract& contract, std::string_view bytes);

}  // namespace sluice::serving

#endif  // SLUICE_GRAPH_ENGINE_SERVING_TRANSLATE_H_
