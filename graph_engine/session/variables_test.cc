// Variables, and the callbacks of training mode.
#include <thread>

#include "graph_engine/session/testing.h"

namespace sluice {
namespace {

using Reports = std::map<std::string, Tensor>;

// Holds variables and nothing else.
GraphDef Declare(const std::map<std::string, Shape>& variables) {
  GraphBuilder b;
  for (const auto& [name, shape] : variables) b.Variable(name, kFloat, shape);
  return b.Build().value();
}

std::vector<std::string> Names(const std::vector<NamedTensor>& variables) {
  std::vector<std::string> names;
  names.reserve(variables.size());
  for (const NamedTensor& variable : variables) names.push_back(variable.name);
  return names;
}

TEST_F(SessionTest, AVariableBeginsWithABuildAndEndsWithItsSession) {
  ASSERT_OK(session.AddGraph(1, Accumulator()));
  EXPECT_THAT(session.GetVariables(), IsError("no variables"));
  EXPECT_THAT(session.BuildGraph(1), IsError("expected 1 inputs, found 0"));
  EXPECT_THAT(session.GetVariables(), IsError("no variables"));
  ASSERT_OK(session.BuildGraph(1, {Floats({0})}));
  EXPECT_THAT(Result(session, 1, {Floats({2})}), ElementsAre(0));
  ASSERT_OK(session.RemoveGraph(1));
  ASSERT_OK(session.AddGraph(2, Accumulator()));
  EXPECT_THAT(Result(session, 2, {Floats({3})}), ElementsAre(2));
  EXPECT_THAT(VariableValues(session, "total"), ElementsAre(5));

  Session other(engine);
  ASSERT_OK(other.AddGraph(2, Accumulator()));
  EXPECT_THAT(Result(other, 2, {Floats({3})}), ElementsAre(0));
}

TEST_F(SessionTest, GetVariablesGivesCopiesInTheOrderAsked) {
  ASSERT_OK(session.AddGraph(1, Declare({{"b", {2}}, {"c", {}}, {"a", {0}}})));
  ASSERT_OK(session.BuildGraph(1));
  EXPECT_THAT(Names(session.GetVariables().value()), ElementsAre("a", "b", "c"));
  ASSERT_OK_AND_ASSIGN(const auto variables, session.GetVariables({"c", "b"}));
  EXPECT_THAT(Names(variables), ElementsAre("c", "b"));
  variables[1].tensor.data<float>()[0] = 1;
  EXPECT_THAT(VariableValues(session, "b"), ElementsAre(0, 0));
  EXPECT_THAT(session.GetVariables({"a", "d"}), IsError("no variable 'd'"));
}

TEST_F(SessionTest, GraphsMustAgreeOnAVariablesType) {
  ASSERT_OK(session.AddGraph(1, Declare({{"w", {2}}})));
  ASSERT_OK(session.AddGraph(2, Declare({{"v", {1}}, {"w", {3}}})));
  ASSERT_OK(session.BuildGraph(1));
  EXPECT_THAT(session.BuildGraph(2), IsError("variable 'w': expected float32[2]"));
  EXPECT_THAT(Names(session.GetVariables().value()), ElementsAre("w"));
}

TEST_F(SessionTest, AnAssignmentThatCannotFitFailsTheBuild) {
  GraphBuilder b;
  b.Assign(b.Variable("w", kFloat, {2}), b.Constant(Floats({1, 2, 3})));
  ASSERT_OK(session.AddGraph(1, b.Build().value()));
  EXPECT_THAT(session.BuildGraph(1), IsError("'w': expected float32[2], found float32[3]"));
}

TEST_F(SessionTest, AFailedRunAssignsNothing) {
  GraphBuilder b;
  const auto x = b.Input("x", kFloat, {-1});
  b.Assign(b.Variable("sum", kFloat, {1}), b.Op("ReduceSum", {x}));
  b.Assign(b.Variable("copy", kFloat, {2}), x);
  b.Output("y", b.Op("Gather", {x, b.Input("index", DType::kInt64, {})}));
  ASSERT_OK(session.AddGraph(1, b.Build().value()));
  const auto index = [](int64_t i) { return Tensor::From<int64_t>({}, {i}); };
  const Tensor input = Floats({1, 2});
  ASSERT_OK(Outputs(session, 1, {input, index(0)}));
  input.data<float>()[0] = 8;
  EXPECT_THAT(Outputs(session, 1, {input, index(5)}), IsError("Gather"));
  EXPECT_THAT(Outputs(session, 1, {Floats({4, 5, 6}), index(0)}),
              IsError("variable 'copy': expected float32[2], found float32[3]"));
  EXPECT_THAT(Outputs(session, 1, {input}), IsError("expected 2 inputs, found 1"));
  EXPECT_THAT(VariableValues(session, "sum"), ElementsAre(3));
  EXPECT_THAT(VariableValues(session, "copy"), ElementsAre(1, 2));
}

TEST_F(SessionTest, ConcurrentRunsLoseNoUpdateAndSeeNoHalfOfOne) {
  const Shape shape = {256};
  GraphBuilder step;
  const auto up = step.Variable("up", kFloat, shape);
  const auto down = step.Variable("down", kFloat, shape);
  const auto one = step.Constant(Floats({1}));
  step.Assign(up, step.Op("Add", {up, one}));
  step.Assign(down, step.Op("Sub", {down, one}));
  GraphBuilder read;
  read.Output("sum", read.Op("Add", {read.Variable("down", kFloat, shape),
                                     read.Variable("up", kFloat, shape)}));
  ASSERT_OK(session.AddGraphWithCopy(0, step.Build().value()));
  ASSERT_OK(session.AddGraphWithCopy(1, step.Build().value()));
  ASSERT_OK(session.AddGraph(2, read.Build().value()));
  std::vector<std::jthread> threads;
  for (GraphId id : {0, 0, 1, 1}) {
    threads.emplace_back([&, id] {
      for (int run = 0; run < 200; ++run) {
        ASSERT_OK(Outputs(session, id));
        ASSERT_EQ(Result(session, 2), std::vector<float>(256, 0));
        ASSERT_OK_AND_ASSIGN(const auto both, session.GetVariables());
        ASSERT_EQ(both[0].tensor.At<float>(0), -both[1].tensor.At<float>(255));
      }
    });
  }
  threads.clear();
  EXPECT_EQ(VariableValues(session, "up"), std::vector<float>(256, 800));
}

TEST_F(SessionTest, VariablesHaveACap) {
  Session capped(engine, {{"ge.variableMemoryMaxSize", "4*10"}});
  ASSERT_OK(capped.AddGraph(1, Declare({{"a", {6}}})));
  ASSERT_OK(capped.AddGraph(2, Declare({{"a", {6}}, {"b", {2}}, {"c", {3}}})));
  ASSERT_OK(capped.AddGraph(3, Declare({{"a", {6}}, {"d", {4}}})));
  EXPECT_OK(capped.BuildGraph(1));
  EXPECT_THAT(capped.BuildGraph(2), IsError("to 44 bytes, and ge.variableMemoryMaxSize is 40"));
  EXPECT_OK(capped.BuildGraph(3));
  EXPECT_THAT(capped.AddGraph(4, GraphDef(), {{"ge.variableMemoryMaxSize", "80"}}),
              IsError("it belongs to the engine or the session"));
}

TEST_F(SessionTest, HiddenOutputsAreNeitherConvertedNorDeselected) {
  ASSERT_OK(session.AddGraph(1, Accumulator(),
                             {{"ge.outputDatatype", "UINT8"}, {"ge.outputNodeName", "x"}}));
  ASSERT_OK_AND_ASSIGN(const auto outputs, Outputs(session, 1, {Floats({2.5})}));
  ASSERT_EQ(outputs.size(), 1);
  EXPECT_TRUE(Identical(outputs[0], Tensor::From<uint8_t>({1}, {2})));
  EXPECT_THAT(VariableValues(session, "total"), ElementsAre(2.5));
}

TEST_F(SessionTest, SummariesFireAfterEachKindOfRunInTrainingMode) {
  std::vector<float> seen;
  ASSERT_OK(session.RegisterCallBackFunc("Summary", [](GraphId, const Reports&) {
    ADD_FAILURE() << "it was replaced";
    return absl::OkStatus();
  }));
  ASSERT_OK(session.RegisterCallBackFunc("Summary", [&](GraphId id, const Reports& tensors) {
    EXPECT_EQ(id, 2);
    EXPECT_EQ(tensors.size(), 1);
    seen.push_back(tensors.at("next").At<float>(0));
    return Internal("this is only logged");
  }));
  ASSERT_OK(session.AddGraph(1, Accumulator()));
  ASSERT_OK(session.AddGraph(2, Accumulator(), {{"ge.graphRunMode", "1"}}));
  const Tensor one = Floats({1});
  for (GraphId id : {1, 2}) EXPECT_EQ(Outputs(session, id, {one}).value().size(), 1);
  const auto stream = CpuDevice().CreateStream();
  ASSERT_OK(session.RunGraphWithStreamAsync(2, stream.get(), {one}, {Floats({0})}));
  ASSERT_OK(stream->Synchronize());
  ASSERT_OK(session.RunGraphAsync(2, {one}, nullptr));
  ASSERT_OK(engine.Finalize());
  EXPECT_THAT(seen, ElementsAre(2, 3, 4));
}

TEST_F(SessionTest, SaveFiresForAGraphOfVariablesAndConversions) {
  Session training(engine, {{"ge.graphRunMode", "1"}});
  std::map<GraphId, float> saved;
  ASSERT_OK(training.RegisterCallBackFunc("Save", [&](GraphId id, const Reports& tensors) {
    saved[id] = tensors.at("total").At<float>(0);
    return absl::OkStatus();
  }));
  const auto apply = [](std::string_view op) {
    GraphBuilder b;
    b.Output("y", b.Op(op, {b.Variable("total", kFloat, {1})}));
    return b.Build().value();
  };
  ASSERT_OK(training.AddGraph(1, Accumulator()));
  ASSERT_OK(training.AddGraph(2, Declare({{"total", {1}}})));
  ASSERT_OK(training.AddGraph(3, apply("Transpose")));
  ASSERT_OK(training.AddGraph(4, apply("Neg")));
  ASSERT_OK(training.AddGraph(5, Declare({{"total", {1}}}), {{"ge.graphRunMode", "0"}}));
  ASSERT_OK(Outputs(training, 1, {Floats({6})}));
  for (GraphId id : {2, 5}) EXPECT_THAT(Outputs(training, id).value(), ElementsAre());
  EXPECT_THAT(Result(training, 3), ElementsAre(6));
  EXPECT_THAT(Result(training, 4), ElementsAre(-6));
  EXPECT_EQ(saved, (std::map<GraphId, float>{{2, 6}, {3, 6}}));
}

TEST_F(SessionTest, ASummaryCallbackMayMakeAnyCall) {
  ASSERT_OK(session.AddGraph(1, Accumulator(), {{"ge.graphRunMode", "1"}}));
  ASSERT_OK(session.RegisterCallBackFunc("Summary", [&](GraphId id, const Reports&) {
    EXPECT_OK(session.RegisterCallBackFunc("Summary", nullptr));
    EXPECT_THAT(Result(session, id, {Floats({2})}), ElementsAre(1));
    EXPECT_THAT(VariableValues(session, "total"), ElementsAre(3));
    EXPECT_OK(session.RemoveGraph(id));
    return engine.Finalize();
  }));
  EXPECT_THAT(Result(session, 1, {Floats({1})}), ElementsAre(0));
  EXPECT_THAT(session.status(), IsError("finalised"));
}

}  // namespace
}  // namespace sluice
