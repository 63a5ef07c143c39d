// Graphs in the text form, with random weights and inputs. A mistake in the text ends the test.
#ifndef SLUICE_GRAPH_ENGINE_TESTING_GRAPHS_H_
#define SLUICE_GRAPH_ENGINE_TESTING_GRAPHS_H_

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "graph_engine/ir/graph.h"
#include "graph_engine/model.h"
#include "graph_engine/runner.h"
#include "runtime/tensor/tensor.h"

namespace sluice {

// Constants written "{...}" are float32 in [-1, 1), and the same on every call.
Graph TestGraph(std::string_view text);

// The model is called "test".
absl::StatusOr<Model> TestModel(std::string_view text, const ModelOptions& options = {});

// Floats are in [-1, 1), and other types 0 or 1. Each free dimension is `free_size`.
std::vector<Tensor> RandomInputs(const Model& model, int64_t free_size = 3);

// Copies of the results of one run by a new Runner.
absl::StatusOr<std::vector<Tensor>> RunOnce(const Model& model, std::span<const Tensor> inputs,
                                            int threads = 1);

// The L2 norm of the difference over that of `expected`. Infinite if the types or shapes differ.
double RelativeError(const Tensor& actual, const Tensor& expected);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_TESTING_GRAPHS_H_
