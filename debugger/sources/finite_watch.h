// Watches the optimised run itself for NaN and infinity, which costs one look at each result.
#ifndef SLUICE_DEBUGGER_SOURCES_FINITE_WATCH_H_
#define SLUICE_DEBUGGER_SOURCES_FINITE_WATCH_H_

#include <string>
#include <vector>

#include "graph_engine/executor/observer.h"
#include "graph_engine/trace/statistics.h"

namespace sluice::debugger {

class FiniteWatch final : public StepObserver {
 public:
  struct Sighting {
    const Step* step;
    bool only_negative_infinity;  // As a mask has.
  };

  void BeforeStep(const Step& /*step*/, Tensors /*inputs*/) override {}

  void AfterStep(const Step& step, Tensors /*inputs*/, Tensors outputs) override {
    for (size_t i = 0; i < outputs.size() && !step.is_view; ++i) {
      const Tensor& tensor = outputs[i];
      if (!IsFloat(tensor.dtype()) || (tensor.dtype() == DType::kFloat32 &&
                                       kernels::AllFinite(tensor.data<float>(), tensor.size()))) {
        continue;
      }
      const Statistics statistics = Statistics::Of(tensor);
      if (statistics.finite() < statistics.count) {
        sightings.push_back({&step, statistics.nans + statistics.positive_infinities == 0});
      }
    }
  }

  std::vector<Sighting> sightings;
};

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_SOURCES_FINITE_WATCH_H_
