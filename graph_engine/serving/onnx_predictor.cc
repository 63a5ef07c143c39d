#include "graph_engine/serving/onnx_predictor.h"

#include <iterator>
#include <vector>

#include "absl/strings/strip.h"
#include "graph_engine/runner.h"
#include "graph_engine/serving/row_independence.h"

namespace sluice::serving {
namespace {

batching::TensorSpec SpecOf(const Port& port) {
  batching::TensorSpec spec = {port.name, port.type.dtype};
  if (!port.type.has_rank()) {
    spec.batch_axis = 0;
    return spec;
  }
  Shape& shape = spec.shape.emplace();
  for (const Dim& size : *port.type.dims) {
    if (!size.is_constant() && !spec.batch_axis) spec.batch_axis = shape.size();
    shape.push_back(size.is_constant() ? size.value() : -1);
  }
  return spec;
}

class OnnxEngine final : public batching::Engine {
 public:
  OnnxEngine(const Model& model, ThreadPool& threads)
      : prefix_(model.name() + ": "), threads_(threads), runner_(model, threads) {}

  absl::StatusOr<std::vector<Tensor>> Predict(std::span<const Tensor> inputs,
                                              const std::atomic<bool>& stop) override {
    const ThreadPool::Caller caller(threads_);
    runner_.StopWhen(&stop);
    const absl::StatusOr<std::span<Tensor>> outputs = runner_.RunOwned(inputs);
    // The model's name is a path on this machine, which is no client's business.
    if (const absl::Status& error = outputs.status(); !error.ok()) {
      return absl::Status(error.code(), absl::StripPrefix(error.message(), prefix_));
    }
    return std::vector<Tensor>(std::make_move_iterator(outputs->begin()),
                               std::make_move_iterator(outputs->end()));
  }

 private:
  const std::string prefix_;
  ThreadPool& threads_;
  Runner runner_;
};

}  // namespace

batching::Signature SignatureOf(const Model& model) {
  batching::Signature signature;
  for (const Port& port : model.inputs()) signature.inputs.push_back(SpecOf(port));
  for (const Port& port : model.outputs()) signature.outputs.push_back(SpecOf(port));
  const absl::StatusOr<BatchAxes> axes = ProveRowsIndependent(model.plan());
  signature.obstacle_to_merging = axes.status().message();
  if (!axes.ok()) return signature;
  for (size_t i = 0; i < axes->inputs.size(); ++i) signature.inputs[i].batch_axis = axes->inputs[i];
  for (size_t i = 0; i < axes->outputs.size(); ++i)
    signature.outputs[i].batch_axis = axes->outputs[i];
  return signature;
}

std::unique_ptr<batching::Engine> OnnxPredictor::NewEngine() const {
  return std::make_unique<OnnxEngine>(model_, *threads_);
}

}  // namespace sluice::serving
