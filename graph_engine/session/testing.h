// What the tests of sessions share.
#ifndef SLUICE_GRAPH_ENGINE_SESSION_TESTING_H_
#define SLUICE_GRAPH_ENGINE_SESSION_TESTING_H_

#include <string_view>
#include <vector>

#include "graph_engine/session/graph_builder.h"
#include "graph_engine/session/session.h"
#include "runtime/testing/test.h"

namespace sluice {

using ::testing::ElementsAre;

inline constexpr DType kFloat = DType::kFloat32;

inline Tensor Floats(const std::vector<float>& values) {
  return Tensor::From({std::ssize(values)}, values);
}

inline std::vector<float> Values(const Tensor& tensor) {
  std::vector<float> values(tensor.size());
  for (int64_t i = 0; i < tensor.size(); ++i) values[i] = tensor.At<float>(i);
  return values;
}

// y = op(x), for a list of any length.
inline GraphDef Unary(std::string_view op) {
  GraphBuilder b;
  b.Output("y", b.Op(op, {b.Input("x", kFloat, {-1})}));
  return b.Build().value();
}

// Adds its input to the variable "total", of one element, and returns the earlier value.
inline GraphDef Accumulator() {
  GraphBuilder b;
  const auto total = b.Variable("total", kFloat, {1});
  const auto next = b.Op("Add", {total, b.Input("x", kFloat, {-1})});
  b.Assign(total, next);
  b.Output("total", total);
  b.Summary("next", next);
  return b.Build().value();
}

inline absl::StatusOr<std::vector<Tensor>> Outputs(Session& session, GraphId id,
                                                   absl::Span<const Tensor> inputs = {}) {
  std::vector<Tensor> outputs;
  SLUICE_RETURN_IF_ERROR(session.RunGraph(id, inputs, outputs));
  return outputs;
}

// The first output. A run that fails fails the test.
inline std::vector<float> Result(Session& session, GraphId id,
                                 absl::Span<const Tensor> inputs = {}) {
  const absl::StatusOr<std::vector<Tensor>> outputs = Outputs(session, id, inputs);
  EXPECT_OK(outputs);
  return outputs.ok() ? Values(outputs->at(0)) : std::vector<float>();
}

inline std::vector<float> VariableValues(const Session& session, const std::string& name) {
  return Values(session.GetVariables({name}).value().at(0).tensor);
}

class SessionTest : public ::testing::Test {
 protected:
  static Engine& Initialized(Engine& engine) {
    EXPECT_OK(engine.Initialize({{"sluice.threads", "2"}}));
    return engine;
  }

  Engine engine;
  Session session{Initialized(engine)};
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_SESSION_TESTING_H_
