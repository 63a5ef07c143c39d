// How passes edit a graph. A rule looks at one node and at those that feed it, and may emit new
// nodes and return a value to stand for the node's result:
//
//   Value* DropDoubleNegation(Rewriter& rewriter, const Node& node) {
//     const Node* inner = node.op == "Neg" ? Producer(node.input(0), "Neg") : nullptr;
//     return inner ? inner->input(0) : nullptr;
//   }
//
// The rewriter then removes what has become unused, and passes its origins to the new nodes.
#ifndef SLUICE_GRAPH_ENGINE_PASSES_REWRITER_H_
#define SLUICE_GRAPH_ENGINE_PASSES_REWRITER_H_

#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "graph_engine/ir/graph.h"

namespace sluice {

// Whether it takes float32 first and gives one float32, as all do that a fused operator stands for.
bool IsOnFloat32(const Node& node);

class Rewriter {
 public:
  // Returns null to leave the node alone, in which case it must have emitted nothing.
  using Rule = absl::FunctionRef<Value*(Rewriter&, const Node&)>;

  // Offers each node to `rule`, in order, and returns whether any was replaced.
  static absl::StatusOr<bool> Apply(Graph& graph, Rule rule);
  // The same for the nodes that are IsOnFloat32.
  static absl::StatusOr<bool> ApplyToFloat32(Graph& graph, Rule rule);

  // Adds a node with one output, whose type is inferred at once. It is named after the current
  // node, or after `chief` if that does the main part of its work.
  Value* Emit(std::string op, std::vector<Value*> inputs, Attributes attributes = {},
              const Node* chief = nullptr);
  // A Transpose that only converts a layout.
  Value* EmitGlue(Value* input, Shape perm);
  Value* Constant(const Tensor& tensor);
  Value* Integers(const Shape& numbers) {
    return Constant(Tensor::From({std::ssize(numbers)}, numbers));
  }

  // For a node with several outputs: replaces one after the first.
  void ReplaceOutput(size_t index, Value* value);

  // Infers the current node again, to use what earlier rewrites have brought to light.
  void Reinfer();

  void Fail(const absl::Status& status) { status_.Update(status); }

 private:
  Rewriter(Graph& graph, Node& node) : graph_(graph), node_(node) {}

  void Finish(Value* replacement);

  Graph& graph_;
  Node& node_;
  std::vector<Node*> emitted_;
  std::vector<Value*> new_values_;
  absl::Status status_;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_PASSES_REWRITER_H_
