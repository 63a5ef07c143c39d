// The scenarios of GraphEngine's own test of its interface, under their names there, and its rules
// for ids and lifetimes.
#include <optional>

#include "graph_engine/session/testing.h"

namespace sluice {
namespace {

void ExpectEveryCallToFail(Session& session, std::string_view why) {
  const std::vector<Tensor> no_tensors;
  std::vector<Tensor> outputs;
  const Options options = {{"ge.outputNodeName", "y"}};
  for (const absl::Status& status : {
           session.status(),
           session.AddGraph(1, GraphDef()),
           session.AddGraph(1, GraphDef(), options),
           session.AddGraphWithCopy(1, GraphDef()),
           session.AddGraphWithCopy(1, GraphDef(), options),
           session.BuildGraph(1),
           session.BuildGraph(1, no_tensors),
           session.GetVariables().status(),
           session.GetVariables({"w"}).status(),
           session.RegisterCallBackFunc("", nullptr),
           session.RunGraph(1, {}, outputs),
           session.RunGraphAsync(1, {}, nullptr),
           session.RunGraphWithStreamAsync(1, nullptr, {}, {}),
           session.RemoveGraph(1),
       }) {
    EXPECT_THAT(status, IsError(why));
  }
}

TEST(ScenarioTest, RunGraphWithStream) {
  Engine engine;
  Session early(engine);
  EXPECT_THAT(early.RunGraphWithStreamAsync(10, nullptr, {}, {}), IsError("not initialised"));
  ASSERT_OK(engine.Initialize());
  // The engine is up now, but has no such session.
  EXPECT_THAT(early.RunGraphWithStreamAsync(10, nullptr, {}, {}), IsError("not initialised"));
  EXPECT_THAT(Session(engine).RunGraphWithStreamAsync(10, nullptr, {}, {}),
              IsError("graph 10: the session has no such graph"));
}

TEST(ScenarioTest, BuildGraphSuccess) {
  Engine engine;
  EXPECT_THAT(Session(engine).BuildGraph(1), IsError("not initialised"));
}

TEST(ScenarioTest, GeInitializeModifyMixlist) {
  Engine engine;
  EXPECT_THAT(engine.Initialize({{"ge.exec.modify_mixlist", "missing.json"}}),
              IsError("needs ge.exec.precision_mode to be allow_mix_precision"));
  EXPECT_THAT(Session(engine).status(), IsError("not initialised"));
  EXPECT_OK(engine.Initialize({{"ge.exec.modify_mixlist", "missing.json"},
                               {"ge.exec.precision_mode", "allow_mix_precision"}}));
  EXPECT_THAT(Session(engine, {{"ge.exec.precision_mode", "force_fp32"}}).status(),
              IsError("ge.exec.modify_mixlist needs"));
}

TEST(ScenarioTest, GeNotInitialized) {
  Engine engine;
  EXPECT_OK(engine.Finalize());
  Session session(engine);
  ExpectEveryCallToFail(session, "not initialised");
  EXPECT_FALSE(session.IsGraphNeedRebuild(1));
  EXPECT_OK(engine.Finalize());
}

TEST(ScenarioTest, GeSessionAscendString) {
  Engine engine;
  ASSERT_OK(engine.Initialize());
  Session session(engine);
  EXPECT_OK(session.status());
  EXPECT_OK(session.AddGraph(1, GraphDef()));
  EXPECT_TRUE(session.IsGraphNeedRebuild(1));
  EXPECT_OK(session.RemoveGraph(1));
  EXPECT_OK(engine.Finalize());
}

TEST(ScenarioTest, GeSessionTest) {
  Engine engine;
  ASSERT_OK(engine.Initialize());
  Session session(engine);
  const GraphDef graph;
  const Options options = {{"ge.outputNodeName", "Placeholder:0;Placeholder_1:1"}};
  std::vector<Tensor> tensors;
  EXPECT_OK(session.AddGraph(1, graph));
  EXPECT_OK(session.AddGraph(1, graph, options));
  EXPECT_THAT(session.AddGraphWithCopy(1, graph), IsError("the id is in use"));
  EXPECT_THAT(session.AddGraphWithCopy(1, graph, options), IsError("the id is in use"));
  EXPECT_THAT(session.AddGraphWithCopy(2, graph), IsError("has given this graph another id"));
  EXPECT_THAT(session.BuildGraph(1, std::vector<TensorDesc>()), IsError("it has no nodes"));
  EXPECT_THAT(session.BuildGraph(1, tensors), IsError("it has no nodes"));
  EXPECT_THAT(session.RunGraph(1, {}, tensors), IsError("it has no nodes"));
  EXPECT_THAT(session.RunGraphWithStreamAsync(1, nullptr, {}, {}), IsError("it has no nodes"));
  EXPECT_OK(session.RunGraphAsync(1, {}, nullptr));
  EXPECT_THAT(session.GetVariables(), IsError("the session has no variables"));
  EXPECT_THAT(session.GetVariables(std::vector<std::string>()), IsError("has no variables"));
  EXPECT_OK(session.RegisterCallBackFunc("", nullptr));
  EXPECT_OK(session.RegisterCallBackFunc("", Session::Callback()));
  EXPECT_TRUE(session.IsGraphNeedRebuild(1));
  EXPECT_OK(session.RemoveGraph(1));
  EXPECT_THAT(session.RemoveGraph(1), IsError("no such graph"));
  EXPECT_OK(engine.Finalize());
}

TEST(EngineTest, OptionsEndWithFinalize) {
  Engine engine;
  const auto output_type = [&] {
    Session session(engine);
    EXPECT_OK(session.AddGraph(1, Unary("Neg")));
    return Outputs(session, 1, {Floats({1})}).value()[0].dtype();
  };
  ASSERT_OK(engine.Initialize({{"ge.outputDatatype", "UINT8"}}));
  EXPECT_EQ(output_type(), DType::kUint8);
  ASSERT_OK(engine.Finalize());
  ASSERT_OK(engine.Initialize({{"ge.outputDatatype", "FP16"}}));
  EXPECT_EQ(output_type(), DType::kFloat16);
  ASSERT_OK(engine.Finalize());
  ASSERT_OK(engine.Initialize());
  EXPECT_EQ(output_type(), kFloat);
}

TEST(EngineTest, InitializingAgainChangesNothingAndOneFinalizeUndoesAll) {
  Engine engine;
  ASSERT_OK(engine.Initialize({{"ge.graphRunMode", "1"}}));
  EXPECT_OK(engine.Initialize());
  EXPECT_OK(engine.Initialize({{"ge.graphRunMode", "1"}}));
  EXPECT_THAT(engine.Initialize({{"ge.graphRunMode", "0"}}),
              IsError("ge.graphRunMode cannot change from '1' to '0'"));
  ASSERT_OK(engine.Finalize());
  EXPECT_THAT(Session(engine).status(), IsError("not initialised"));
}

TEST(EngineTest, ASessionThatOutlivesItsEngineFailsCleanly) {
  std::optional<Engine> engine(std::in_place);
  ASSERT_OK(engine->Initialize());
  Session session(*engine);
  ASSERT_OK(session.AddGraph(1, Unary("Neg")));
  ASSERT_OK_AND_ASSIGN(const auto outputs, Outputs(session, 1, {Floats({1, 2})}));
  ASSERT_OK(engine->Finalize());
  ASSERT_OK(engine->Initialize());
  ExpectEveryCallToFail(session, "engine has been finalised");
  engine.reset();
  ExpectEveryCallToFail(session, "engine has been finalised");
  EXPECT_FALSE(session.IsGraphNeedRebuild(1));
  EXPECT_THAT(Values(outputs[0]), ElementsAre(-1, -2));
}

TEST_F(SessionTest, ASessionThatFailedIsNoOtherSession) {
  ASSERT_OK(session.AddGraph(1, Unary("Neg")));
  {
    Session failed(engine, {{"ge.exec.disableReuseMemory", "2"}});
    ExpectEveryCallToFail(failed, "ge.exec.disableReuseMemory: expected 0 or 1, found '2'");
    EXPECT_TRUE(failed.IsGraphNeedRebuild(1));
  }
  EXPECT_THAT(Result(session, 1, {Floats({1})}), ElementsAre(-1));
}

TEST_F(SessionTest, ADifferentGraphUnderAUsedIdIsAnError) {
  ASSERT_OK(session.AddGraph(1, Unary("Neg")));
  EXPECT_OK(session.AddGraph(1, Unary("Neg")));
  EXPECT_THAT(session.AddGraph(1, Unary("Abs")), IsError("in use by a different graph"));
  EXPECT_THAT(Result(session, 1, {Floats({1})}), ElementsAre(-1));
  ASSERT_OK(session.RemoveGraph(1));
  ASSERT_OK(session.AddGraph(1, Unary("Abs")));
  EXPECT_THAT(Result(session, 1, {Floats({1})}), ElementsAre(1));
}

TEST_F(SessionTest, AddingAgainHonoursItsOptionsOrRefusesThem) {
  const GraphDef graph = Unary("Abs");
  ASSERT_OK(session.AddGraph(1, graph));
  ASSERT_OK(session.AddGraph(1, graph, {{"ge.outputDatatype", "UINT8"}}));
  EXPECT_EQ(Outputs(session, 1, {Floats({1})}).value()[0].dtype(), DType::kUint8);
  EXPECT_OK(session.AddGraph(1, graph, {{"ge.outputDatatype", "UINT8"}}));
  EXPECT_THAT(session.AddGraph(1, graph, {{"ge.outputDatatype", "FP16"}}),
              IsError("ge.outputDatatype cannot change"));
}

TEST_F(SessionTest, AGraphHasOneIdAtATimeButAnyNumberOfCopies) {
  const GraphDef graph = Unary("Neg");
  ASSERT_OK(session.AddGraphWithCopy(1, graph));
  ASSERT_OK(session.AddGraphWithCopy(2, graph));
  {
    Session other(engine);
    EXPECT_THAT(other.AddGraph(1, graph, {{"nothing", "1"}}), IsError("found 'nothing'"));
    ASSERT_OK(other.AddGraph(1, graph));
    EXPECT_THAT(session.AddGraph(3, graph), IsError("another id"));
  }
  ASSERT_OK(session.AddGraph(3, graph));
  ASSERT_OK(session.RemoveGraph(3));
  ASSERT_OK(session.AddGraph(4, graph));
  for (GraphId id : {1, 2, 4}) EXPECT_THAT(Result(session, id, {Floats({1})}), ElementsAre(-1));
}

TEST_F(SessionTest, BuildGraphChecksItsInputsAndMayBeTriedAgain) {
  EXPECT_TRUE(session.IsGraphNeedRebuild(1));
  EXPECT_THAT(session.BuildGraph(1), IsError("no such graph"));
  ASSERT_OK(session.AddGraph(1, Unary("Neg")));
  EXPECT_THAT(session.BuildGraph(1), IsError("graph 1: expected 1 inputs, found 0"));
  EXPECT_THAT(session.BuildGraph(1, {TensorDesc{DType::kInt8, {2}}}), IsError("found int8[2]"));
  EXPECT_THAT(session.BuildGraph(1, {TensorDesc{kFloat, {-1}}}), IsError("negative dimension"));
  EXPECT_TRUE(session.IsGraphNeedRebuild(1));
  EXPECT_OK(session.BuildGraph(1, {Floats({1, 2})}));
  EXPECT_OK(session.BuildGraph(1));
  EXPECT_THAT(Result(session, 1, {Floats({1, 2, 3})}), ElementsAre(-1, -2, -3));
  EXPECT_FALSE(session.IsGraphNeedRebuild(1));
}

}  // namespace
}  // namespace sluice
