// What happens to one sample before and after the engine.
#ifndef SLUICE_RUNTIME_BATCHING_STAGES_H_
#define SLUICE_RUNTIME_BATCHING_STAGES_H_

#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/batching/sequencer.h"
#include "runtime/batching/session_desc.h"

namespace sluice::batching {

// Leaves the sample with a tensor for each input of the model. Those of the state have no data.
absl::Status Preprocess(const SessionDesc& desc, std::span<const Carry> carries, Sample& sample);

// The sample has all the outputs of the model, and loses those of the state.
absl::Status Postprocess(const SessionDesc& desc, std::span<const Carry> carries, Sample& sample);

}  // namespace sluice::batching

#endif  // SLUICE_RUNTIME_BATCHING_STAGES_H_
