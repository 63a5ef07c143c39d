#include "graph_engine/onnx/import.h"

#include <filesystem>
#include <string>

#include "graph_engine/testing/graphs.h"
#include "graph_engine/testing/onnx_file.h"
#include "runtime/base/file.h"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

using testing::ElementsAre;

onnx::ModelProto Parse(std::string_view graph, int operator_set = 17) {
  return ParseOnnxModel(absl::StrCat("<ir_version: 8, opset_import: [\"\": ", operator_set,
                                     ", \"local\": 1]>", graph));
}

constexpr std::string_view kScale =
    "g (float[2] x) => (float[2] y) <float[2] w = {2, 3}> { y = Mul(x, w) }";

class ImportTest : public testing::Test {
 protected:
  absl::StatusOr<Model> Load(const onnx::ModelProto& model) const {
    SLUICE_RETURN_IF_ERROR(WriteFileAtomically(path, model.SerializeAsString()));
    return Model::Load(path);
  }

  absl::StatusOr<std::vector<float>> Run(const onnx::ModelProto& proto,
                                         const Tensor& x = Tensor::From<float>({2},
                                                                               {1, 10})) const {
    SLUICE_ASSIGN_OR_RETURN(const Model model, Load(proto));
    SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> results, RunOnce(model, {&x, 1}));
    return std::vector(results[0].values<float>().begin(), results[0].values<float>().end());
  }

  static onnx::ModelProto WithExternalWeights(const std::string& location, int offset) {
    onnx::ModelProto model = Parse(kScale);
    onnx::TensorProto& w = *model.mutable_graph()->mutable_initializer(0);
    w.clear_float_data();
    w.set_data_location(onnx::TensorProto::EXTERNAL);
    for (const auto& [key, value] :
         {std::pair{"location", location}, std::pair{"offset", absl::StrCat(offset)}}) {
      onnx::StringStringEntryProto& entry = *w.add_external_data();
      entry.set_key(key);
      entry.set_value(value);
    }
    return model;
  }

  const std::string folder = TestDirectory();
  const std::string path = folder + "/model.onnx";
};

TEST_F(ImportTest, ExternalWeightsAreReadFromTheirOffset) {
  const float weights[] = {9, 4, 5};
  std::filesystem::create_directory(folder + "/sub");
  ASSERT_OK(
      WriteFileAtomically(folder + "/sub/w.bin", {reinterpret_cast<const char*>(weights), 12}));
  EXPECT_THAT(Run(WithExternalWeights("sub/w.bin", 4)).value(), ElementsAre(4, 50));
  EXPECT_THAT(Run(WithExternalWeights("sub/w.bin", 8)),
              IsError("w.bin: offset 8: expected 8 bytes, found 4"));
  EXPECT_THAT(Run(WithExternalWeights("gone.bin", 0)),
              IsError("tensor 'w' of node 'Mul_0' (Mul): " + folder + "/gone.bin"));
}

TEST_F(ImportTest, ExternalWeightsMustLieInTheModelsFolder) {
  for (const std::string& location :
       {std::string("../w.bin"), std::string("a/../../w.bin"), path}) {
    EXPECT_THAT(Run(WithExternalWeights(location, 0)), IsError("inside the model's folder"));
  }
}

TEST_F(ImportTest, ALinkMayLeadOnlyBesideTheModel) {
  const std::string blobs = TestDirectory();
  const float weights[] = {4, 5};
  ASSERT_OK(WriteFileAtomically(blobs + "/1", {reinterpret_cast<const char*>(weights), 8}));
  std::filesystem::create_symlink(blobs + "/1", folder + "/w.bin");
  EXPECT_THAT(Run(WithExternalWeights("w.bin", 0)), IsError("a link that leads out of it"));
  std::filesystem::rename(path, blobs + "/2");
  std::filesystem::create_symlink(blobs + "/2", path);
  EXPECT_OK(Model::Load(path));
  EXPECT_THAT(ImportOnnxBytes(ReadFile(path).value()), IsError("loaded from a file"));
}

TEST_F(ImportTest, EveryTruncationIsRefused) {
  const std::string bytes =
      ParseOnnxModel(absl::StrCat("<ir_version: 8, opset_import: [\"\": 17]>", kScale))
          .SerializeAsString();
  for (size_t size = 0; size < bytes.size(); ++size) {
    ASSERT_OK(WriteFileAtomically(path, bytes.substr(0, size)));
    EXPECT_THAT(ImportOnnx(path), IsError(path + ": expected an ONNX model")) << size;
  }
}

TEST_F(ImportTest, WeightsOfTheWrongSizeAreNamed) {
  onnx::ModelProto model = Parse(kScale);
  model.mutable_graph()->mutable_initializer(0)->add_float_data(1);
  EXPECT_THAT(Load(model), IsError("(Mul): expected 2 numbers for float32[2], found 3"));
}

TEST_F(ImportTest, NodesMayBeOutOfOrder) {
  EXPECT_THAT(
      Run(Parse("g (float[2] x) => (float[2] y) { y = Add(a, x)\n a = Mul(x, x) }")).value(),
      ElementsAre(2, 110));
}

TEST_F(ImportTest, CyclesAndBadNamesAreErrors) {
  const auto load = [&](std::string_view body) {
    return Load(Parse(absl::StrCat("g (float[2] x) => (float[2] y) {", body, "}")));
  };
  EXPECT_THAT(load("y = Neg(a)\n a = Neg(y)"), IsError("(Neg) waits on a cycle"));
  EXPECT_THAT(load("y = Neg(z)"), IsError("node 'Neg_0' (Neg): nothing defines 'z'"));
  EXPECT_THAT(load("y = Neg(x)\n y = Abs(x)"), IsError("'y' is defined twice"));
}

TEST_F(ImportTest, LocalFunctionsAreExpanded) {
  EXPECT_THAT(Run(Parse(R"(g (float[2] x) => (float[2] y) { y = local.Square(x) }
    <domain: "local", opset_import: ["": 17]> Square (a) => (b) { b = Mul(a, a) })"))
                  .value(),
              ElementsAre(1, 100));
}

TEST_F(ImportTest, AFunctionHasItsOwnAttributesDefaultsAndOperatorSet) {
  EXPECT_THAT(Run(Parse(R"(g (float[2] x) => (float[2] y) {
      a = local.Cap<most = 4.0>(x)
      b = local.Cap(x)
      y = local.Plus(a, b) }
    <domain: "local", opset_import: ["": 9]> Cap <most: float = 7.0> (a) => (b) {
      b = Clip<max: float = @most>(a) }
    <domain: "local", opset_import: ["": 17]> Plus (a, b, unused) => (c) {
      s = Add(a, b)
      c = Clip(s, unused) })"))
                  .value(),
              ElementsAre(2, 11));
}

// Each function calls the next `calls` times.
std::string Chain(int length, int calls) {
  std::string text = "g (float[2] x) => (float[2] y) { y = local.F0(x) }";
  for (int i = 0; i < length; ++i) {
    absl::StrAppend(&text, R"(<domain: "local", opset_import: ["": 17]> F)", i, " (v0) => (v",
                    calls, ") {");
    const std::string callee = i + 1 < length ? absl::StrCat("local.F", i + 1) : "Neg";
    for (int k = 0; k < calls; ++k)
      absl::StrAppend(&text, " v", k + 1, " = ", callee, "(v", k, ")");
    text += "}";
  }
  return text;
}

TEST_F(ImportTest, FunctionsPastTheLimitsAreRefusedBeforeTheyAreExpanded) {
  EXPECT_THAT(Run(Parse(Chain(30, 1))).value(), ElementsAre(-1, -10));
  EXPECT_THAT(Load(Parse(Chain(31, 1))), IsError("more than 30 deep"));
  EXPECT_THAT(Load(Parse(Chain(20, 10))), IsError("expand to more than 1048576 nodes"));
  EXPECT_THAT(Load(Parse(R"(g (float[2] x) => (float[2] y) { y = local.F(x) }
    <domain: "local", opset_import: ["": 17]> F (a) => (b) { b = local.F(a) })")),
              IsError("function 'F' is recursive"));
}

TEST_F(ImportTest, TheNodesOfAStandardFunctionCarryItsName) {
  onnx::ModelProto model =
      Parse("g (float[2] x) => (float[2] y) { y = MeanVarianceNormalization<axes = [0]>(x) }");
  model.mutable_graph()->mutable_node(0)->set_name("mine");
  EXPECT_THAT(Run(model).value(), testing::Pointwise(testing::FloatNear(1e-6), {-1, 1}));
  ASSERT_OK_AND_ASSIGN(const Graph graph, ImportOnnx(path));
  EXPECT_EQ(graph.Find("y"), graph.outputs()[0].value);
  for (const Node& node : graph.nodes()) EXPECT_THAT(node.origins, ElementsAre("mine"));
}

TEST_F(ImportTest, SparseWeightsBecomeDense) {
  onnx::ModelProto model = Parse(R"(g (float[2] x) => (float[2] y)
    <float[1] w = {3}, int64[1] at = {1}> { y = Mul(x, w) })");
  onnx::SparseTensorProto& sparse = *model.mutable_graph()->add_sparse_initializer();
  *sparse.mutable_values() = model.graph().initializer(0);
  *sparse.mutable_indices() = model.graph().initializer(1);
  sparse.add_dims(2);
  model.mutable_graph()->clear_initializer();
  EXPECT_THAT(Run(model).value(), ElementsAre(0, 30));
  sparse.mutable_indices()->set_int64_data(0, 2);
  EXPECT_THAT(Load(model), IsError("(Mul): expected a sparse index below 2, found 2"));
}

TEST_F(ImportTest, AModelCannotNameTheOperatorsThatPassesMake) {
  onnx::ModelProto model = Parse(kScale);
  model.mutable_graph()->mutable_node(0)->set_op_type("sluice.Linear");
  EXPECT_THAT(Load(model), IsError("not supported: ai.onnx::sluice.Linear"));
}

TEST_F(ImportTest, ABranchSeesTheValuesAroundIt) {
  const onnx::ModelProto model = Parse(R"(g (float[2] x) => (float[2] y) <float[2] w = {2, 3}> {
    sum = ReduceSum<keepdims = 0>(x)
    any = Cast<to = 9>(sum)
    y = If<then_branch = a () => (float[2] t) { t = Mul(x, w) },
           else_branch = b () => (float[2] e) { e = Add(sum, w) }>(any)
  })");
  EXPECT_THAT(Run(model).value(), ElementsAre(2, 30));
  EXPECT_THAT(Run(model, Tensor::From<float>({2}, {1, -1})).value(), ElementsAre(2, 3));
}

TEST_F(ImportTest, OnlyPyTorchSaysWhichLengthResizeAligns) {
  onnx::ModelProto model = Parse(R"(g (float[3] x) => (float[2] y) <float[1] s = {0.8}> {
    y = Resize<mode = "linear", coordinate_transformation_mode = "align_corners">(x, , s) })");
  const Tensor x = Tensor::From<float>({3}, {0, 3, 6});
  EXPECT_THAT(Run(model, x), IsError("give sizes in place of scales"));
  model.set_producer_name("pytorch");
  EXPECT_THAT(Run(model, x).value(), ElementsAre(0, 6));
}

TEST_F(ImportTest, OldResizesAndGroupsKeepTheirMeaning) {
  const std::string_view resize =
      "g (float[3,2] x) => (float[2,3] y) <float[2] s = {0.7, 1.5}> { y = Resize(x, s) }";
  EXPECT_THAT(Run(Parse(resize, 10), Tensor::From<float>({3, 2}, {0, 1, 2, 3, 4, 5})).value(),
              ElementsAre(0, 0, 1, 4, 4, 5));
  const std::string_view groups = R"(g (float[1,2] x) => (float[1,2] y) <float[1] s = {3}> {
    y = GroupNormalization<num_groups = 1, epsilon = 0.0>(x, s, s) })";
  EXPECT_THAT(Run(Parse(groups, 18), Tensor::From<float>({1, 2}, {1, 5})).value(),
              ElementsAre(0, 6));
}

TEST_F(ImportTest, OldOperatorSetsKeepTheirMeaning) {
  EXPECT_THAT(Run(Parse("g (float[2] x) => (float[2] y) { y = Clip<max = 6.0>(x) }", 9)).value(),
              ElementsAre(1, 6));
  const std::string_view softmax = "g (float[1,2,2] x) => (float[1,2,2] y) { y = Softmax(x) }";
  const Tensor zeros = Tensor::From<float>({1, 2, 2}, {0, 0, 0, 0});
  EXPECT_THAT(Run(Parse(softmax, 12), zeros).value(), testing::Each(0.25));
  EXPECT_THAT(Run(Parse(softmax, 13), zeros).value(), testing::Each(0.5));
}

TEST_F(ImportTest, AttentionRepeatsOrPadsAShortMaskAsItsOperatorSetSays) {
  const auto attend = [&](std::string_view type, int operator_set) {
    return Run(Parse(absl::StrCat(R"(g (float[2] x) => (float[1,1,2,1] y)
      <int64[4] shape = {1, 1, 2, 1}, bool[2,1] mask = {1, 1}> {
      r = Reshape(x, shape)
      v = Cast<to = )",
                                  type, R"(>(r)
      z = Sub(v, v)
      a = Attention(z, z, v, mask)
      y = CastLike(a, x) })"),
                     operator_set))
        .value();
  };
  EXPECT_THAT(attend("1", 23), ElementsAre(5.5, 5.5));
  EXPECT_THAT(attend("1", 24), ElementsAre(1, 1));
  EXPECT_THAT(attend("11", 24), ElementsAre(1, 1));
}

TEST_F(ImportTest, UnsupportedTypesAndDomainsAreListedTogether) {
  EXPECT_THAT(Load(Parse(R"(g (complex64[2] x, float[2] v) => (complex64[2] y, float[2] z) {
                y = Identity(x)
                z = local.Relu(v) })")),
              IsError("not supported: Input (complex numbers are not supported): node 'x'; "
                      "local::Relu: node 'Relu_1'"));
}

}  // namespace
}  // namespace sluice
