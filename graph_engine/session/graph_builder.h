// Writing a graph in C++.
//
//   GraphBuilder b("step");
//   const auto x = b.Input("x", DType::kFloat32, {-1, 3});
//   const auto total = b.Variable("total", DType::kFloat32, {1, 3});
//   const auto axis = b.Constant(Tensor::From<int64_t>({1}, {0}));
//   b.Assign(total, b.Op("Add", {total, b.Op("ReduceSum", {x, axis})}));
//   b.Output("y", b.Op("Softmax", {x}, {{"axis", 1}}));
//   SLUICE_ASSIGN_OR_RETURN(const GraphDef graph, b.Build());
#ifndef SLUICE_GRAPH_ENGINE_SESSION_GRAPH_BUILDER_H_
#define SLUICE_GRAPH_ENGINE_SESSION_GRAPH_BUILDER_H_

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "graph_engine/session/graph_def.h"
#include "runtime/tensor/tensor.h"

namespace sluice {

// The builder remembers its first mistake, and Build returns it. Operators, types and shapes are
// checked when a session builds the graph. Names that the caller gives must not be empty or hold a
// "#". For one thread at a time.
class GraphBuilder {
 public:
  // A tensor of the graph. The default is an optional input that is left out.
  class Value {
   private:
    friend class GraphBuilder;

    std::string name_;
    uint64_t graph_ = 0;
  };

  // A builder is one that Subgraph made. It is read at once.
  using Attribute =
      std::variant<int64_t, float, std::string, std::vector<int64_t>, std::vector<float>,
                   std::vector<std::string>, Tensor, const GraphBuilder*>;
  using Attributes = std::map<std::string, Attribute>;

  // `name` stands for the graph in messages. Operators mean what they do in that operator set of
  // ONNX.
  explicit GraphBuilder(std::string name = "graph", int operator_set = 26);
  GraphBuilder(const GraphBuilder&) = delete;
  GraphBuilder& operator=(const GraphBuilder&) = delete;
  ~GraphBuilder();

  // Runs take inputs, and return outputs, in the order of these calls. A size of -1 is free.
  Value Input(std::string_view name, DType dtype, const Shape& shape);
  void Output(std::string_view name, const Value& value);

  // Copies `tensor`.
  Value Constant(const Tensor& tensor);

  // Any operator of ONNX, or "domain::Op" for one of another domain.
  Value Op(std::string_view op, const std::vector<Value>& inputs,
           const Attributes& attributes = {});
  // The same with `count` outputs.
  std::vector<Value> MultiOp(std::string_view op, size_t count, const std::vector<Value>& inputs,
                             const Attributes& attributes = {});

  // The session's variable of that name, as it is when a run begins. It holds numbers, and starts
  // as zeros when the session first builds a graph that names it.
  Value Variable(std::string_view name, DType dtype, const Shape& shape);
  // Replaces what Variable returned by `value`, of the same type and shape, when a run succeeds.
  void Assign(const Value& variable, const Value& value);

  // Hands `value` to the session's "Summary" callback after each run in training mode.
  void Summary(std::string_view name, const Value& value);

  // A builder for a branch of If, or the body of Loop or Scan. It may use the values of the graphs
  // around it, and has no variables or summaries of its own.
  GraphBuilder Subgraph();

  // The graph so far.
  absl::StatusOr<GraphDef> Build() const;

 private:
  struct State;

  explicit GraphBuilder(std::unique_ptr<State> state);
  Value MakeValue(std::string name) const;
  std::string NameOf(const Value& value, std::string_view user, bool optional = false);

  std::unique_ptr<State> state_;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_SESSION_GRAPH_BUILDER_H_
