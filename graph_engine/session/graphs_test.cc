// Where graphs come from, and what options do to them.
#include <filesystem>

#include "graph_engine/model.h"
#include "graph_engine/session/testing.h"
#include "graph_engine/testing/onnx_file.h"
#include "runtime/base/file.h"

namespace sluice {
namespace {

Tensor Ones(int64_t count) { return Floats(std::vector<float>(count, 1)); }

// Applies Sin `length` times.
GraphBuilder::Value Chain(GraphBuilder& b, GraphBuilder::Value x, int length) {
  for (int i = 0; i < length; ++i) x = b.Op("Sin", {x});
  return x;
}

TEST_F(SessionTest, AGraphComesFromAnOnnxFileOrItsBytes) {
  const std::string path = WriteOnnxGraph(
      "g (float[n] x) => (float[n] y) { inner = Neg(x) [double] y = Add(inner, inner) }");
  ASSERT_OK_AND_ASSIGN(const GraphDef file, GraphDef::FromFile(path));
  ASSERT_OK(session.AddGraphWithCopy(1, file));
  ASSERT_OK(session.AddGraph(2, GraphDef::FromBytes(ReadFile(path).value())));
  ASSERT_OK(session.AddGraph(
      3, file, {{"ge.outputNodeName", "inner;double:0"}, {"ge.outputDatatype", "y:FP16"}}));
  ASSERT_OK(session.AddGraph(4, GraphDef::FromBytes("no model", "junk")));
  for (GraphId id : {1, 2}) EXPECT_THAT(Result(session, id, {Floats({1})}), ElementsAre(-2));
  ASSERT_OK_AND_ASSIGN(const auto outputs, Outputs(session, 3, {Floats({1})}));
  EXPECT_TRUE(Identical(outputs.at(0), Floats({-1})));
  EXPECT_EQ(outputs.at(1).dtype(), DType::kFloat16);
  EXPECT_THAT(Values(outputs.at(1)), ElementsAre(-2));
  EXPECT_THAT(session.BuildGraph(4), IsError("graph 4: junk: expected an ONNX model"));
  EXPECT_THAT(GraphDef::FromFile(path + "x"), IsError("model.onnxx"));
}

TEST_F(SessionTest, ADescriptionFollowsTheOptionsAndHidesVariables) {
  const auto is_port = [](const char* name, DType dtype, const std::optional<Shape>& shape) {
    return ElementsAre(::testing::FieldsAre(name, dtype, shape));
  };
  ASSERT_OK(session.AddGraph(1, Accumulator(), {{"ge.graphRunMode", "1"}}));
  ASSERT_OK_AND_ASSIGN(const GraphDesc hidden, session.DescribeGraph(1));
  EXPECT_THAT(hidden.inputs, is_port("x", kFloat, Shape{-1}));
  EXPECT_THAT(hidden.outputs, is_port("total", kFloat, Shape{1}));
  EXPECT_FALSE(session.IsGraphNeedRebuild(1));

  ASSERT_OK(
      session.AddGraph(2, Unary("Neg"), {{"ge.inputShape", "x:3"}, {"ge.outputDatatype", "FP16"}}));
  ASSERT_OK_AND_ASSIGN(const GraphDesc fixed, session.DescribeGraph(2));
  EXPECT_THAT(fixed.outputs, is_port("y", DType::kFloat16, Shape{3}));

  GraphBuilder b;
  b.Output("y", b.Op("Reshape", {b.Constant(Ones(4)), b.Input("to", DType::kInt64, {-1})}));
  ASSERT_OK(session.AddGraph(3, b.Build().value()));
  ASSERT_OK_AND_ASSIGN(const GraphDesc unranked, session.DescribeGraph(3));
  EXPECT_THAT(unranked.outputs, is_port("y", kFloat, std::nullopt));
  EXPECT_THAT(session.DescribeGraph(4), IsError("graph 4: the session has no such graph"));
}

TEST_F(SessionTest, ACompiledFileKeepsItsOptions) {
  const std::string path = WriteOnnxGraph("g (float[n] x) => (float[n] y) { y = Neg(x) }");
  const std::string compiled = TestDirectory() + "/model.sluice";
  ModelOptions options;
  ASSERT_OK(options.Set("input_shape_range", "x:[1~2]"));
  ASSERT_OK(Model::CompileToFile(path, compiled, options));
  ASSERT_OK(session.AddGraph(1, GraphDef::FromFile(compiled).value()));
  EXPECT_THAT(Result(session, 1, {Floats({1, 2})}), ElementsAre(-1, -2));
  EXPECT_THAT(Outputs(session, 1, {Ones(3)}), IsError("in the range [1~2], found [3]"));
}

TEST_F(SessionTest, ACachedGraphKeepsItsVariables) {
  const std::string cache = TestDirectory();
  for (const char* training : {"0", "1", "1", "0"}) {
    Session cached(engine, {{"ge.graph_compiler_cache_dir", cache}, {"ge.graphRunMode", training}});
    ASSERT_OK(cached.AddGraph(1, Accumulator()));
    for (float total : {0, 2}) EXPECT_THAT(Result(cached, 1, {Floats({2})}), ElementsAre(total));
  }
}

TEST_F(SessionTest, AnEditedGraphUnderAnOldCacheKeyIsCompiledAnew) {
  const std::string cache = TestDirectory();
  for (const auto& [op, expected] : {std::pair("Neg", -4), {"Sqrt", 2}, {"Neg", -4}}) {
    Session cached(engine, {{"ge.graph_compiler_cache_dir", cache}});
    ASSERT_OK(cached.AddGraph(1, Unary(op), {{"ge.graph_key", "same"}}));
    EXPECT_THAT(Result(cached, 1, {Floats({4})}), ElementsAre(expected));
  }
  EXPECT_FALSE(std::filesystem::is_empty(cache));
}

TEST_F(SessionTest, TheBuilderWritesAttributesOptionalInputsAndSeveralOutputs) {
  GraphBuilder b;
  const auto x = b.Input("x", kFloat, {2, -1});
  const auto columns = b.Op("Transpose", {x}, {{"perm", std::vector<int64_t>{1, 0}}});
  const auto halves = b.MultiOp("Split", 2, {columns}, {{"axis", 1}, {"num_outputs", 2}});
  b.Output("a", b.Op("LeakyRelu", {halves[0]}, {{"alpha", 0.5F}}));
  b.Output("b", b.Op("Clip", {halves[1], {}, b.Constant(Tensor::From<float>({}, {3}))}));
  b.Output("c", b.Op("ConstantOfShape", {b.Op("Shape", {halves[0]})}, {{"value", Floats({7})}}));
  b.Output("d", b.Op("Constant", {}, {{"value_floats", std::vector<float>{8, 9}}}));
  ASSERT_OK(session.AddGraph(1, b.Build().value()));
  ASSERT_OK_AND_ASSIGN(const auto y, Outputs(session, 1, {Floats({-2, 1, 2, 4}).Reshaped({2, 2})}));
  EXPECT_THAT(Values(y.at(0)), ElementsAre(-1, 1));
  EXPECT_THAT(Values(y.at(1)), ElementsAre(2, 3));
  EXPECT_THAT(Values(y.at(2)), ElementsAre(7, 7));
  EXPECT_THAT(Values(y.at(3)), ElementsAre(8, 9));
}

TEST_F(SessionTest, ConstantsOfEveryWidthSurviveTheBuilder) {
  int8_t small[] = {-2, 1, 0, -1, 1};
  const std::vector<Tensor> tensors = {
      Tensor(DType::kInt4, {5}, small), Tensor(DType::kInt2, {5}, small), Floats({}),
      Tensor::From<bool>({}, {true}), Tensor::FromStrings({2}, {"a", ""}).value()};
  GraphBuilder b;
  for (size_t i = 0; i < tensors.size(); ++i) b.Output(absl::StrCat(i), b.Constant(tensors[i]));
  ASSERT_OK(session.AddGraph(1, b.Build().value()));
  ASSERT_OK_AND_ASSIGN(const auto outputs, Outputs(session, 1));
  EXPECT_TRUE(std::ranges::equal(outputs, tensors, Identical));
}

TEST_F(SessionTest, ASubgraphUsesTheValuesAroundIt) {
  GraphBuilder b;
  const auto x = b.Input("x", kFloat, {1});
  const auto total = b.Variable("total", kFloat, {1});
  GraphBuilder yes = b.Subgraph();
  yes.Output("x", yes.Op("Add", {total, x}));
  GraphBuilder no = b.Subgraph();
  no.Output("x", total);
  const auto positive = b.Op("Greater", {x, b.Constant(Floats({0}))});
  b.Assign(total, b.Op("If", {positive}, {{"then_branch", &yes}, {"else_branch", &no}}));
  ASSERT_OK(session.AddGraph(1, b.Build().value()));
  for (float value : {1, -5, 2}) ASSERT_OK(Outputs(session, 1, {Floats({value})}));
  EXPECT_THAT(VariableValues(session, "total"), ElementsAre(3));
}

TEST_F(SessionTest, ALoopsBodyHasInputsOfItsOwn) {
  GraphBuilder b;
  const auto x = b.Input("x", kFloat, {1});
  GraphBuilder body = b.Subgraph();
  body.Input("round", DType::kInt64, {});
  body.Output("go_on", body.Input("going", DType::kBool, {}));
  const auto power = body.Op("Mul", {body.Input("x", kFloat, {1}), x});
  body.Output("next", power);
  body.Output("each", power);
  const auto rounds = b.Constant(Tensor::From<int64_t>({}, {3}));
  b.Output("powers", b.MultiOp("Loop", 2, {rounds, {}, x}, {{"body", &body}})[1]);
  ASSERT_OK(session.AddGraph(1, b.Build().value()));
  EXPECT_THAT(Result(session, 1, {Floats({2})}), ElementsAre(4, 8, 16));
}

TEST_F(SessionTest, TheBuilderReachesOtherDomainsAndOperatorSets) {
  GraphBuilder b("old", /*operator_set=*/11);
  const auto row =
      b.Op("Unsqueeze", {b.Input("x", kFloat, {2})}, {{"axes", std::vector<int64_t>{0}}});
  b.Output("y", b.Op("ai.onnx.ml::Normalizer", {row}, {{"norm", "MAX"}}));
  ASSERT_OK(session.AddGraph(1, b.Build().value()));
  EXPECT_THAT(Result(session, 1, {Floats({1, 4})}), ElementsAre(0.25, 1));
  ASSERT_OK(session.AddGraph(2, Unary("Unheard")));
  EXPECT_THAT(session.BuildGraph(2, {Ones(1)}), IsError("not supported: Unheard"));
}

TEST(GraphBuilderTest, BuildReturnsTheFirstMistake) {
  using Mistake = void (*)(GraphBuilder&, const GraphBuilder::Value&);
  const std::pair<Mistake, std::string_view> kCases[] = {
      {[](auto& b, auto& x) { b.Output("x", x); }, "g: output 'x': the name is taken"},
      {[](auto& b, auto& x) { b.Output("a#1", x); }, "expected a name, with no '#'"},
      {[](auto& b, auto&) { b.Output("y", {}); }, "expected a value, found none"},
      {[](auto& b, auto&) { b.Input("y", kFloat, {-2}); }, "expected sizes or -1"},
      {[](auto& b, auto&) { b.Variable("w", kFloat, {-1}); }, "negative dimension"},
      {[](auto& b, auto&) { b.Variable("w", DType::kString, {1}); }, "expected numbers"},
      {[](auto& b, auto&) { b.Subgraph().Variable("w", kFloat, {1}); }, "the outermost graph"},
      {[](auto& b, auto&) { b.Constant(Tensor()); }, "the tensor has no data"},
      {[](auto& b, auto& x) { b.Assign(x, x); }, "expected a variable of this graph, found 'x'"},
      {[](auto& b, auto& x) { b.MultiOp("Split", 0, {x}); }, "outputs, found 0"},
      {[](auto& b, auto& x) { b.Op("Neg", {x}); }, "expected an output, an assignment or"},
      {[](auto& b, auto& x) { b.Op("If", {x}, {{"then_branch", &b}}); }, "this one's Subgraph"},
      {[](auto& b, auto&) { b.Output("y", GraphBuilder().Input("x", kFloat, {})); },
       "'x' belongs to another graph"},
      {[](auto& b, auto& x) {
         const auto w = b.Variable("w", kFloat, {1});
         b.Assign(w, x);
         b.Assign(w, x);
       },
       "variable 'w' is assigned twice"},
  };
  for (const auto& [mistake, message] : kCases) {
    GraphBuilder b("g");
    mistake(b, b.Input("x", kFloat, {1}));
    EXPECT_THAT(b.Build(), IsError(message));
  }
}

TEST_F(SessionTest, AGraphsOptionsOverrideItsSessionsAndThoseItsEngines) {
  Engine own;
  ASSERT_OK(own.Initialize({{"ge.inputShape", "x:1"}}));
  Session plain(own);
  Session wide(own, {{"input_shape", "x:2"}});
  ASSERT_OK(plain.AddGraph(1, Unary("Neg")));
  ASSERT_OK(wide.AddGraph(1, Unary("Neg")));
  ASSERT_OK(wide.AddGraph(2, Unary("Neg"), {{"ge.inputShape", "x:3"}}));
  ASSERT_OK(wide.AddGraph(3, Unary("Neg"), {{"ge.inputShape", ""}}));
  EXPECT_THAT(Outputs(plain, 1, {Ones(9)}), IsError("expected float32[1], found"));
  EXPECT_THAT(Outputs(wide, 1, {Ones(9)}), IsError("expected float32[2], found"));
  EXPECT_THAT(Outputs(wide, 2, {Ones(9)}), IsError("expected float32[3], found"));
  EXPECT_OK(Outputs(wide, 3, {Ones(9)}));
  EXPECT_THAT(wide.AddGraph(4, GraphDef(), {{"ge.inputShape", "x:1"}, {"input_shape", "x:2"}}),
              IsError("are one option"));
  EXPECT_THAT(wide.AddGraph(4, GraphDef(), {{"sluice.threads", "3"}}), IsError("sluice.threads"));
}

TEST_F(SessionTest, MemoryIsReusedUnlessThatIsDisabledAndStaysUnderItsCap) {
  GraphBuilder b;
  b.Output("y", Chain(b, b.Input("x", kFloat, {-1}), 4));
  const GraphDef graph = b.Build().value();
  Session capped(engine, {{"ge.graphMemoryMaxSize", "2*4096"}});
  ASSERT_OK(capped.AddGraphWithCopy(1, graph));
  ASSERT_OK(capped.AddGraphWithCopy(2, graph, {{"ge.exec.disableReuseMemory", "1"}}));
  EXPECT_THAT(capped.BuildGraph(1, {Ones(1025)}), IsError("ge.graphMemoryMaxSize is 8192"));
  for (int64_t size : {1000, 1024}) EXPECT_OK(Outputs(capped, 1, {Ones(size)}));
  EXPECT_THAT(Outputs(capped, 1, {Ones(2048)}), IsError("needs at least 16384 bytes"));
  EXPECT_THAT(Outputs(capped, 2, {Ones(1024)}), IsError("needs at least 16384 bytes"));
  EXPECT_EQ(Result(capped, 2, {Ones(512)}), Result(capped, 1, {Ones(512)}));
}

TEST_F(SessionTest, TheCapCountsDataDependentSizesAndSubgraphsButNotEarlierRuns) {
  GraphBuilder b;
  const auto x = b.Input("x", kFloat, {-1});
  const auto expanded = b.Op("Expand", {b.Constant(Ones(1)), b.Input("size", DType::kInt64, {1})});
  GraphBuilder branch = b.Subgraph();
  branch.Output("y", branch.Op("ReduceSum", {Chain(branch, x, 1)}));
  b.Output("a", b.Op("ReduceSum", {expanded}));
  b.Output("b", b.Op("If", {b.Input("if", DType::kBool, {})},
                     {{"then_branch", &branch}, {"else_branch", &branch}}));
  ASSERT_OK(session.AddGraph(1, b.Build().value(), {{"ge.graphMemoryMaxSize", "6000"}}));
  const auto run = [&](int64_t in_subgraph, int64_t from_data) {
    return Outputs(session, 1,
                   {Ones(in_subgraph), Tensor::From<int64_t>({1}, {from_data}),
                    Tensor::From<bool>({}, {true})});
  };
  EXPECT_THAT(run(2000, 1), IsError("ge.graphMemoryMaxSize is 6000"));
  EXPECT_THAT(run(1, 2000), IsError("ge.graphMemoryMaxSize is 6000"));
  EXPECT_THAT(run(1000, 1000), IsError("ge.graphMemoryMaxSize is 6000"));
  for (int round = 0; round < 2; ++round) {
    EXPECT_OK(run(1000, 1));
    ASSERT_OK_AND_ASSIGN(const auto outputs, run(1, 1000));
    EXPECT_THAT(Values(outputs[0]), ElementsAre(1000));
  }
}

}  // namespace
}  // namespace sluice
