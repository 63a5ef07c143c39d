#include "graph_engine/testing/graphs.h"

#include <cmath>
#include <utility>

#include "glog/logging.h"
#include "graph_engine/ir/parser.h"
#include "runtime/base/status.h"
#include "runtime/tensor/convert.h"
#include "runtime/testing/random.h"

namespace sluice {

Graph TestGraph(std::string_view text) {
  Random random;
  absl::StatusOr<Graph> graph =
      ParseGraph(text, [&](const Tensor& tensor) { random.Fill(tensor.values<float>()); });
  CHECK(graph.ok()) << graph.status();
  return *std::move(graph);
}

absl::StatusOr<Model> TestModel(std::string_view text, const ModelOptions& options) {
  return Model::Compile(TestGraph(text), "test", options);
}

std::vector<Tensor> RandomInputs(const Model& model, int64_t free_size) {
  Random random(2);
  std::vector<Tensor> inputs;
  for (const Port& port : model.inputs()) {
    Shape shape;
    for (const Dim& dim : *port.type.dims)
      shape.push_back(dim.is_constant() ? dim.value() : free_size);
    std::vector<float> numbers(NumElements(shape));
    for (float& x : numbers) x = IsFloat(port.type.dtype) ? random.Float() : random.Integer(0, 1);
    inputs.push_back(ConvertTensor(Tensor::From(shape, numbers), port.type.dtype).value());
  }
  return inputs;
}

absl::StatusOr<std::vector<Tensor>> RunOnce(const Model& model, std::span<const Tensor> inputs,
                                            int threads) {
  ThreadPool pool(threads);
  Runner runner(model, pool);
  SLUICE_ASSIGN_OR_RETURN(const std::span<const Tensor> results, runner.Run(inputs));
  std::vector<Tensor> copies;
  for (const Tensor& result : results) {
    SLUICE_ASSIGN_OR_RETURN(copies.emplace_back(), result.Clone());
  }
  return copies;
}

double RelativeError(const Tensor& actual, const Tensor& expected) {
  if (!SameType(actual, expected)) return INFINITY;
  double error = 0;
  double norm = 0;
  for (int64_t i = 0; i < expected.size(); ++i) {
    error = std::hypot(error, actual.At<double>(i) - expected.At<double>(i));
    norm = std::hypot(norm, expected.At<double>(i));
  }
  return error == 0 ? 0 : error / norm;
}

}  // namespace sluice
