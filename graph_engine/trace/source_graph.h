// A model as its user wrote it, before any pass, for tools that speak in its names.
#ifndef SLUICE_GRAPH_ENGINE_TRACE_SOURCE_GRAPH_H_
#define SLUICE_GRAPH_ENGINE_TRACE_SOURCE_GRAPH_H_

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "graph_engine/ir/graph.h"
#include "graph_engine/model_options.h"
#include "graph_engine/plan/plan.h"

namespace sluice {

// The copy shares the constants' data.
Graph CopyGraph(const Graph& graph);

// Immutable. It holds the weights as the file has them.
class SourceGraph {
 public:
  // Some nodes, as a graph of their own whose inputs have fixed shapes.
  struct Piece {
    Graph graph;
    std::vector<Tensor> inputs;
    std::vector<const Node*> nodes;  // In the source, in order.
  };

  // `imported` is as the importer gives it.
  static absl::StatusOr<std::shared_ptr<const SourceGraph>> Make(Graph imported,
                                                                 const ModelOptions& options);
  static absl::StatusOr<std::shared_ptr<const SourceGraph>> Open(const std::string& path,
                                                                 const ModelOptions& options);

  // It has the inputs and outputs that the options ask for, and types.
  const Graph& graph() const { return graph_; }
  const ModelOptions& options() const { return options_; }
  size_t PlaceOf(const Node& node) const { return places_.at(&node); }

  // The tensors at which the steps of a plan of this model end, in order. To ask for them as
  // outputs changes no fusion.
  std::vector<const Value*> EndsOfSteps(const Plan& plan) const;

  // The whole model, with these outputs, or else its own.
  absl::StatusOr<Plan> Compile(std::span<const Value* const> outputs = {}) const;

  // What it takes to compute `wanted` from the tensors that `given` has, for which it does not
  // return null. It must have the model's inputs.
  Piece Cut(const Value& wanted, absl::FunctionRef<const Tensor*(const Value&)> given) const;
  // Under the model's options, or with no pass.
  absl::StatusOr<Tensor> Run(Piece piece, bool optimise, ThreadPool& pool) const;

 private:
  SourceGraph() = default;

  Graph imported_;
  Graph graph_;
  ModelOptions options_;
  absl::flat_hash_map<const Node*, size_t> places_;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_TRACE_SOURCE_GRAPH_H_
