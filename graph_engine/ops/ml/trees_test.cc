// The expected numbers of the classifiers are ONNX Runtime's.
#include <string>

#include "absl/strings/str_replace.h"
#include "graph_engine/ops/ml/testing.h"

namespace sluice::ml {
namespace {

using testing::HasSubstr;

// Row 0 reaches leaf 1, and row 1 leaf 2.
constexpr std::string_view kRows = "float32[2,1] {0, 1}";
constexpr std::string_view kStump = R"(
    nodes_treeids=[0,0,0], nodes_nodeids=[0,1,2], nodes_featureids=[0,0,0],
    nodes_values=[0.5,0,0], nodes_modes=["BRANCH_LEQ","LEAF","LEAF"],
    nodes_truenodeids=[1,0,0], nodes_falsenodeids=[2,0,0], )";

std::string Classify(std::string_view attributes, std::string_view outputs = "label, y") {
  return Apply("TreeEnsembleClassifier", kRows,
               absl::StrCat(kStump, "class_treeids=[0,0], class_nodeids=[1,2], ", attributes),
               outputs);
}

std::string Regress(std::string_view more = "") {
  return Apply(
      "TreeEnsembleRegressor", kRows,
      absl::StrCat(kStump, "target_treeids=[0,0], target_nodeids=[1,2], target_ids=[1,0], ",
                   "target_weights=[-0.25,2], n_targets=2", more));
}

TEST(TreeEnsembleRegressorTest, AddsBaseValuesToTheLeavesReached) {
  EXPECT_EQ(Print(Regress()), "float32[2,2] {0, -0.25, 2, 0}");
  EXPECT_EQ(Print(Regress(R"(, aggregate_function="MAX", base_values=[1.0,2])")),
            "float32[2,2] {1, 1.75, 3, 2}");
  EXPECT_THAT(Regress(R"(, post_transform="SOFTMAX_ZERO")"), GivesAbout(Numbers{0, 1, 1, 0}));
}

TEST(TreeEnsembleRegressorTest, TakesIdsInAnyOrderAndDoubleThresholds) {
  const std::string_view trees = R"(
      nodes_treeids=[9,-4,9,9], nodes_nodeids=[70,3,1,2], nodes_featureids=[1,0,0,0],
      nodes_values_as_tensor=float64[4] {0.1,0,0,0}, nodes_truenodeids=[2,0,0,0],
      nodes_modes=["BRANCH_GT","LEAF","LEAF","LEAF"], nodes_falsenodeids=[1,0,0,0],
      target_treeids=[9,-4,9], target_nodeids=[2,3,1], target_ids=[0,0,0],
      target_weights=[1.0,10,2], n_targets=1, aggregate_function="AVERAGE")";
  EXPECT_EQ(
      Print(Apply("TreeEnsembleRegressor", "float64[2,2] {0, 0.1, 0, 0.100000000001}", trees)),
      "float32[2,1] {6, 5.5}");
  EXPECT_EQ(Print(Apply("TreeEnsembleRegressor", "int64[2] {0, 1}", trees)), "float32[1,1] {5.5}");
  EXPECT_EQ(Print(Apply("TreeEnsembleRegressor", "int64[0,2] {}", trees)), "float32[0,1] {}");
}

TEST(TreeEnsembleRegressorTest, RefusesBadTrees) {
  const std::string_view cases[][3] = {
      {"truenodeids=[1,", "truenodeids=[0,", "found a cycle through entry 0"},
      {"falsenodeids=[2,", "falsenodeids=[3,", "tree 0 has no node 3"},
      {"target_treeids=[0,", "target_treeids=[5,", "tree 5 has no node 1"},
      {"nodes_nodeids=[0,1,2]", "nodes_nodeids=[0,1,1]", "tree 0 has node 1 twice"},
      {"featureids=[0,", "featureids=[1,", "expected feature 1, which a tree tests, found float32"},
      {"featureids=[0,", "featureids=[-1,", "expected a feature, found -1"},
      {"target_ids=[1,", "target_ids=[2,", "target: expected a number in [0, 2), found 2"},
      {"values=[0.5,0,0]", "values=[0.5]", "nodes_values: expected a length of 3, found 1"},
      {"BRANCH_LEQ", "BRANCH_ODD", "found 'BRANCH_ODD'"},
      {"n_targets=2", "n_targets=0", "targets or classes, found 0"},
      {"n_targets=2", "n_targets=2, base_values=[1.0]", "base_values: expected a length of 2"},
      {"float32[2,1]", "float32[2,1,1]", "expected at most 2 dimensions"},
  };
  for (const auto& [good, bad, message] : cases) {
    EXPECT_THAT(Print(absl::StrReplaceAll(Regress(), {{good, bad}})), HasSubstr(message));
  }
}

TEST(TreeEnsembleClassifierTest, AClassWithNoScoreCannotWin) {
  const std::string attributes =
      R"(class_ids=[1,2], class_weights=[-0.5,-1], classlabels_strings=["a","b","c"])";
  EXPECT_EQ(Print(Classify(attributes, "y, scores")), R"(string[2] {"b", "c"})");
  EXPECT_EQ(Print(Classify(attributes + ", base_values=[0.0,0,2]", "y, scores")),
            R"(string[2] {"c", "c"})");
  EXPECT_EQ(Print(Classify(attributes)), "float32[2,3] {0, -0.5, 0, 0, 0, -1}");
}

TEST(TreeEnsembleClassifierTest, TwoClassesMayShareOneScore) {
  const std::pair<std::string_view, Numbers> cases[] = {
      {"class_ids=[0,0], class_weights=[0.2,0.7]", {0.8, 0.2, 0.3, 0.7}},
      {"class_ids=[0,0], class_weights=[-0.2,0.3]", {0.2, -0.2, -0.3, 0.3}},
      {"class_ids=[1,1], class_weights=[0.2,0.7]", {0, 0.2, 0, 0.7}},
      {"class_ids=[0,0], class_weights=[0.2,0.7], base_values=[0.01,0.04]", {0.21, 0, 0.71, 0}},
      {R"(class_ids=[0,0], class_weights=[0.2,0.7], post_transform="LOGISTIC")",
       {0.45, 0.55, 0.332, 0.668}},
      {R"(class_ids=[0,0], class_weights=[-0.2,0.3], base_values=[0.01], post_transform="LOGISTIC")",
       {0.547, 0.453, 0.423, 0.577}},
  };
  for (const auto& [weights, scores] : cases) {
    const std::string attributes = absl::StrCat(weights, ", classlabels_int64s=[5,7]");
    EXPECT_THAT(Classify(attributes), GivesAbout(scores));
    EXPECT_EQ(Print(Classify(attributes, "y, scores")), "int64[2] {5, 7}") << weights;
  }
}

TEST(TreeEnsembleTest, RefusesBadTrees) {
  const std::string body = Apply("TreeEnsemble", "float64[2,1] {3, 4}", R"(
      n_targets=1, tree_roots=[0], nodes_modes=uint8[1] {6}, nodes_splits=float64[1] {0},
      membership_values=float64[3] {5, 3, nan}, nodes_featureids=[0], nodes_truenodeids=[0],
      nodes_trueleafs=[1], nodes_falsenodeids=[1], nodes_falseleafs=[1], leaf_targetids=[0,0],
      leaf_weights=float64[2] {0.1, 0.7})");
  EXPECT_EQ(Print(body), "float64[2,1] {0.1, 0.7}");
  const std::string_view cases[][3] = {
      {"trueleafs=[1]", "trueleafs=[0]", "found a cycle"},
      {"falsenodeids=[1]", "falsenodeids=[2]", "a leaf: expected a number in [0, 2), found 2"},
      {"roots=[0]", "roots=[-1]", "a node: expected a number in [0, 1), found -1"},
      {"{6}", "{7}", "nodes_modes: expected a number in [0, 7), found 7"},
      {"[3] {5, 3, nan}", "[0] {}", "expected a set for node 0"},
      {"float64[1] {0}", R"(string[1] {"0"})", "nodes_splits: expected numbers, found string"},
      {"n_targets=1", "n_targets=1, post_transform=5", "post_transform: expected a number in"},
  };
  for (const auto& [good, bad, message] : cases) {
    EXPECT_THAT(Print(absl::StrReplaceAll(body, {{good, bad}})), HasSubstr(message));
  }
}

}  // namespace
}  // namespace sluice::ml
