// A compiled model, as batching sees it.
#ifndef SLUICE_GRAPH_ENGINE_SERVING_ONNX_PREDICTOR_H_
#define SLUICE_GRAPH_ENGINE_SERVING_ONNX_PREDICTOR_H_

#include <memory>
#include <utility>

#include "graph_engine/model.h"
#include "runtime/batching/predictor.h"
#include "runtime/threads/thread_pool.h"

namespace sluice::serving {

// Where it is not proven that rows are independent, a port's batch axis is its first free one.
batching::Signature SignatureOf(const Model& model);

class OnnxPredictor final : public batching::Predictor {
 public:
  // As long as no more engines run at once than `threads` has, they keep to that many cores.
  OnnxPredictor(Model model, std::shared_ptr<ThreadPool> threads)
      : model_(std::move(model)), threads_(std::move(threads)), signature_(SignatureOf(model_)) {}

  const batching::Signature& signature() const override { return signature_; }
  std::unique_ptr<batching::Engine> NewEngine() const override;

  const Model& model() const { return model_; }

 private:
  const Model model_;
  const std::shared_ptr<ThreadPool> threads_;
  const batching::Signature signature_;
};

}  // namespace sluice::serving

#endif  // SLUICE_GRAPH_ENGINE_SERVING_ONNX_PREDICTOR_H_
