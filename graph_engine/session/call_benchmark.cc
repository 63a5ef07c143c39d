// What a call costs apart from its arithmetic.
#include <vector>

#include "benchmark/benchmark.h"
#include "graph_engine/session/graph_builder.h"
#include "graph_engine/session/session.h"

namespace sluice {
namespace {

void TimeRuns(benchmark::State& state, const GraphBuilder& builder) {
  Engine engine;
  engine.Initialize().IgnoreError();  // The first run reports any failure.
  Session session(engine);
  session.AddGraph(1, builder.Build().value()).IgnoreError();
  const std::vector<Tensor> inputs = {Tensor::From<float>({4}, {1, -2, 3, -4})};
  std::vector<Tensor> outputs;
  for (auto _ : state) {
    const absl::Status status = session.RunGraph(1, inputs, outputs);
    if (!status.ok()) return state.SkipWithError(status.ToString());
  }
}

void OneNode(benchmark::State& state) {
  GraphBuilder b;
  b.Output("y", b.Op("Relu", {b.Input("x", DType::kFloat32, {4})}));
  TimeRuns(state, b);
}
BENCHMARK(OneNode);

void OneAssignment(benchmark::State& state) {
  GraphBuilder b;
  const auto total = b.Variable("total", DType::kFloat32, {4});
  b.Assign(total, b.Op("Add", {total, b.Input("x", DType::kFloat32, {4})}));
  TimeRuns(state, b);
}
BENCHMARK(OneAssignment);

}  // namespace
}  // namespace sluice

BENCHMARK_MAIN();
