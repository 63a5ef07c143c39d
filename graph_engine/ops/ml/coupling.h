// The probabilities of classes, from those of each class against each other one.
#ifndef SLUICE_GRAPH_ENGINE_OPS_ML_COUPLING_H_
#define SLUICE_GRAPH_ENGINE_OPS_ML_COUPLING_H_

#include <cstdint>
#include <span>

namespace sluice::ml {

constexpr int64_t CouplingScratchFloats(int64_t classes) { return classes * (classes + 1); }

// `pairs` has the chance that the first class of a pair beats the second, for (0, 1), (0, 2), ...,
// (1, 2) and so on. This is the second method of Wu, Lin and Weng, and stops where LIBSVM does,
// which is early enough to show in the third digit.
void CoupleProbabilities(const float* pairs, std::span<float> out, float* scratch);

}  // namespace sluice::ml

#endif  // SLUICE_GRAPH_ENGINE_OPS_ML_COUPLING_H_
