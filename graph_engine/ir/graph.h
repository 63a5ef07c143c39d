// A model as a list of nodes in running order, in which each value is assigned once. Operators have
// the meaning of ONNX's newest operator set. Those that passes make are named "sluice.*".
#ifndef SLUICE_GRAPH_ENGINE_IR_GRAPH_H_
#define SLUICE_GRAPH_ENGINE_IR_GRAPH_H_

#include <deque>
#include <list>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/status.h"
#include "graph_engine/ir/attributes.h"
#include "graph_engine/ir/tensor_type.h"

namespace sluice {

struct Node;

// "node 'conv1' (Conv)", as errors begin.
std::string DescribeNode(std::string_view name, std::string_view op);

// An input of the graph, a constant, or an output of a node.
class Value {
 public:
  const std::string& name() const { return name_; }
  Node* producer() const { return producer_; }
  // As an input of a node or an output of the graph.
  size_t use_count() const { return uses_.size(); }

  bool is_constant() const { return type.value.has_data(); }
  const Tensor& constant() const { return type.value; }

  TensorType type;

 private:
  friend class Graph;

  std::string name_;
  Node* producer_ = nullptr;
  absl::flat_hash_set<Value**> uses_;
};

struct Node {
  std::string name;  // The chief of its origins.
  std::string op;
  std::vector<Value*> inputs;  // Null where left out. Only the Graph changes these.
  Attributes attributes;
  // The nodes of the user's model whose work this one does.
  std::set<std::string> origins;
  // It only converts a layout for its origins, whose work other nodes do.
  bool is_glue = false;
  std::vector<Value*> outputs;
  // It is in a subgraph and has failed inference, so passes leave it for its run to report.
  bool is_invalid = false;

  // Null if left out.
  Value* input(size_t index) const { return index < inputs.size() ? inputs[index] : nullptr; }
  Value* output() const { return outputs[0]; }

  template <typename T>
  T attribute(std::string_view name, const T& fallback) const {
    const T* found = FindAttribute<T>(attributes, name);
    return found ? *found : fallback;
  }

  // In the order of their attributes' names. Each takes the node's last inputs as its own.
  std::vector<Graph*> subgraphs() const;

  std::string Describe() const { return DescribeNode(name, op); }
};

class Graph {
 public:
  struct Output {
    std::string name;  // Stays the same when a pass replaces the value.
    Value* value;
  };

  Graph() = default;
  Graph(Graph&&) noexcept = default;
  Graph& operator=(Graph&&) noexcept = default;

  const std::vector<Value*>& inputs() const { return inputs_; }
  const std::deque<Output>& outputs() const { return outputs_; }
  std::list<Node>& nodes() { return nodes_; }
  const std::list<Node>& nodes() const { return nodes_; }

  // Null if there is no such value.
  Value* Find(std::string_view name) const;

  // A name that is empty or taken gets a suffix.
  Value* AddInput(std::string_view name, TensorType type);
  Value* AddConstant(std::string_view name, const Tensor& tensor);
  // Gives `node` its outputs, and puts it before `position` or else last.
  Node& AddNode(Node node, const std::vector<std::string>& output_names,
                const Node* position = nullptr);

  void AddOutput(std::string name, Value* value);
  void ClearOutputs();

  void ReplaceUses(Value* old_value, Value* new_value);
  void SwapNames(Value* a, Value* b);

  // If nothing uses `node`, removes it, and then likewise the nodes and constants that only it
  // used. Returns the origins of all that went, but for glue.
  std::set<std::string> RemoveIfUnused(Node& node);

  // A symbol that equals no other.
  Dim NewSymbol();

  // Checks that every value is defined before its uses, and knows of them all.
  absl::Status Verify() const;

  ModelMetadata metadata;
  // A subgraph may never run, so sizes that make no sense in it are left for its run to report.
  bool is_subgraph = false;

 private:
  Value* NewValue(std::string_view name);

  std::deque<Value> values_;
  std::list<Node> nodes_;
  std::vector<Value*> inputs_;
  std::deque<Output> outputs_;
  absl::flat_hash_map<std::string, Value*> values_by_name_;
  absl::flat_hash_map<const Node*, std::list<Node>::iterator> positions_;
  int64_t next_suffix_ = 0;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_IR_GRAPH_H_
