// The two ways in which ONNX writes trees. A constructor only takes the lists and checks their
// lengths; Read does the rest.
#ifndef SLUICE_GRAPH_ENGINE_OPS_ML_TREE_ATTRIBUTES_H_
#define SLUICE_GRAPH_ENGINE_OPS_ML_TREE_ATTRIBUTES_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "graph_engine/ops/attribute_reader.h"
#include "graph_engine/ops/ml/forest.h"
#include "runtime/tensor/tensor.h"

namespace sluice::ml {

// The attribute NAME, or NAME_as_tensor, which can hold doubles.
Tensor ReadReals(AttributeReader& attributes, std::string_view name);

// Of TreeEnsembleClassifier and TreeEnsembleRegressor: a node is named by a tree id and a node id,
// and each tree's root is listed first.
struct TreesById {
  // `leaf` starts the names of the weights' lists: "class" or "target".
  TreesById(AttributeReader& attributes, std::string_view leaf);
  absl::StatusOr<Trees> Read() const;

  Tensor trees, ids, modes, features, thresholds, if_true, if_false, nan_is_true;  // By node.
  Tensor leaf_trees, leaf_ids, targets, weights;                                   // By weight.
};

// Of TreeEnsemble: branches and leaves are in lists of their own, and are named by their places.
struct TreesByPlace {
  explicit TreesByPlace(AttributeReader& attributes);
  absl::StatusOr<Trees> Read() const;

  Tensor modes, features, thresholds, nan_is_true;        // By branch.
  Tensor if_true, true_is_leaf, if_false, false_is_leaf;  // Likewise.
  Tensor targets, weights;                                // By leaf.
  Tensor roots, members;
};

}  // namespace sluice::ml

#endif  // SLUICE_GRAPH_ENGINE_OPS_ML_TREE_ATTRIBUTES_H_
