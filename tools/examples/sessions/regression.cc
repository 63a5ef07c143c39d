// Fits a plane to points by gradient descent. Three graphs share the session's variables: one
// initialises them, one takes a step, and one predicts. Exits with 1 unless it finds the plane.
//
//   tools/bazel run //tools/examples/sessions:regression
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "graph_engine/session/graph_builder.h"
#include "graph_engine/session/session.h"

namespace {

using sluice::DType;
using sluice::GraphBuilder;
using sluice::GraphDef;
using sluice::Tensor;
using Value = GraphBuilder::Value;

constexpr sluice::GraphId kInitialize = 1;
constexpr sluice::GraphId kStep = 2;
constexpr sluice::GraphId kPredict = 3;

constexpr int64_t kPoints = 64;
constexpr int kSteps = 100;
constexpr float kLearningRate = 0.5;

float Plane(float a, float b) { return 2 * a - 3 * b + 0.5F; }

// A variable is the same in every graph that gives its name.
struct Parameters {
  explicit Parameters(GraphBuilder& b)
      : weights(b.Variable("weights", DType::kFloat32, {2, 1})),
        bias(b.Variable("bias", DType::kFloat32, {1, 1})) {}

  Value weights;
  Value bias;
};

absl::StatusOr<GraphDef> InitializeGraph() {
  GraphBuilder b("initialize");
  const Parameters p(b);
  b.Assign(p.weights, b.Constant(Tensor::From<float>({2, 1}, {0.1, -0.1})));
  b.Assign(p.bias, b.Constant(Tensor::From<float>({1, 1}, {1})));
  return b.Build();
}

absl::StatusOr<GraphDef> StepGraph() {
  GraphBuilder b("step");
  const Parameters p(b);
  const Value x = b.Input("x", DType::kFloat32, {kPoints, 2});
  const Value y = b.Input("y", DType::kFloat32, {kPoints, 1});
  const Value error = b.Op("Sub", {b.Op("Gemm", {x, p.weights, p.bias}), y});
  b.Summary("loss", b.Op("ReduceMean", {b.Op("Mul", {error, error})}));
  // Each moves against the gradient of half the mean squared error.
  const Value scaled =
      b.Op("Mul", {error, b.Constant(Tensor::From<float>({}, {kLearningRate / kPoints}))});
  b.Assign(p.weights, b.Op("Sub", {p.weights, b.Op("Gemm", {x, scaled}, {{"transA", 1}})}));
  b.Assign(p.bias, b.Op("Sub", {p.bias, b.Op("ReduceSum", {scaled})}));
  return b.Build();
}

absl::StatusOr<GraphDef> PredictGraph() {
  GraphBuilder b("predict");
  const Parameters p(b);
  b.Output("y", b.Op("Gemm", {b.Input("x", DType::kFloat32, {-1, 2}), p.weights, p.bias}));
  return b.Build();
}

std::vector<Tensor> TrainingData() {
  std::minstd_rand random;
  std::uniform_real_distribution<float> coordinate(-1, 1);
  std::vector<float> x;
  std::vector<float> y;
  for (int64_t i = 0; i < kPoints; ++i) {
    x.insert(x.end(), {coordinate(random), coordinate(random)});
    y.push_back(Plane(x[2 * i], x[2 * i + 1]));
  }
  return {Tensor::From({kPoints, 2}, x), Tensor::From({kPoints, 1}, y)};
}

void Check(const absl::Status& status) {
  if (status.ok()) return;
  std::fprintf(stderr, "%s\n", status.ToString().c_str());
  std::exit(1);
}

template <typename T>
T Checked(const absl::StatusOr<T>& result) {
  Check(result.status());
  return *result;
}

}  // namespace

int main() {
  sluice::Engine engine;
  Check(engine.Initialize({{"ge.graphRunMode", "1"}}));
  sluice::Session session(engine);
  Check(session.AddGraph(kInitialize, Checked(InitializeGraph())));
  Check(session.AddGraph(kStep, Checked(StepGraph())));
  Check(session.AddGraph(kPredict, Checked(PredictGraph())));

  int step = 0;
  Check(session.RegisterCallBackFunc(
      "Summary", [&](sluice::GraphId /*id*/, const std::map<std::string, Tensor>& summaries) {
        if (step % 20 == 0)
          std::printf("step %2d: loss %.2e\n", step, summaries.at("loss").At<float>(0));
        return absl::OkStatus();
      }));

  const std::vector<Tensor> data = TrainingData();
  std::vector<Tensor> outputs;
  Check(session.RunGraph(kInitialize, {}, outputs));
  for (; step < kSteps; ++step) Check(session.RunGraph(kStep, data, outputs));

  for (const auto& [name, tensor] : Checked(session.GetVariables())) {
    std::printf("%s:", name.c_str());
    for (const float value : tensor.values<float>()) std::printf(" %.3f", value);
    std::printf("\n");
  }
  Check(session.RunGraph(kPredict, {Tensor::From<float>({1, 2}, {4, 1})}, outputs));
  const float predicted = outputs[0].At<float>(0);
  std::printf("at (4, 1): predicted %.3f, true %.3f\n", predicted, Plane(4, 1));
  return std::abs(predicted - Plane(4, 1)) < 1e-3 ? 0 : 1;
}
