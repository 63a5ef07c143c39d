#include "graph_engine/timeline/timeline.h"

#include <functional>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "graph_engine/testing/graphs.h"
#include "graph_engine/testing/networks.h"
#include "profiling/external/runs.h"
#include "profiling/external/socket_connection.h"
#include "profiling/external/testing.h"
#include "runtime/base/file.h"
#include "runtime/testing/test.h"

namespace sluice::timeline {
namespace {

using namespace std::chrono_literals;
using external::TimelineModel;
using testing::ElementsAre;
using testing::Pair;

constexpr std::string_view kLoop = R"(graph(n: int64[], x: float32[1]) {
  go = bool[] {1}
  y = Loop(n, go, x) {body=graph(i: int64[], c: bool[], v: float32[1]) { z = Sin(v) return c, z }}
  w = Cos(y)
  return w })";

class TimelineTest : public testing::Test {
 protected:
  // Unloads the model, and reads the capture.
  TimelineModel Record(std::string_view text, const std::function<void(const Model&)>& use) {
    use(*TestModel(text, {.external_profiling_capture = path}));
    capture = external::CaptureOf(*ReadFile(path));
    TimelineModel model = capture.Model();
    EXPECT_EQ(model.unresolved, 0);
    return model;
  }

  std::map<std::string, double> CallsOfLoop(int64_t iterations) {
    const TimelineModel timeline = Record(kLoop, [&](const Model& model) {
      EXPECT_OK(RunOnce(
          model, {{Tensor::From<int64_t>({}, {iterations}), Tensor::From<float>({1}, {1})}}));
    });
    const profiling::Profile profile = capture.Profiles(timeline).at(0);
    std::map<std::string, double> calls;
    for (const profiling::StepProfile& step : profile.steps) {
      if (step.op != "Identity") calls[std::string(step.depth, ' ') + step.op] = step.calls;
    }
    return calls;
  }

  const std::string path = TestDirectory() + "/capture";
  external::Capture capture;
};

TEST_F(TimelineTest, ShowsTheStepsInTheUsersNamesAndEachRunOnItsThread) {
  const TimelineModel timeline = Record(
      R"(graph(x: float32[n,2]) {
        w = float32[2,2] {...}
        product = MatMul(x, w)
        relu = Relu(product)
        "<é>" = Concat(relu, x) {axis=1}
        return "<é>" })",
      [](const Model& model) {
        const std::jthread other([&] { EXPECT_OK(RunOnce(model, RandomInputs(model))); });
        EXPECT_OK(RunOnce(model, RandomInputs(model)));
      });
  std::vector<std::string> connections;
  for (const auto& [head, attribute, tail] : timeline.retentions) {
    if (attribute != "connection") continue;
    connections.push_back(absl::StrCat(timeline.entities[head].Label("name"), " ",
                                       timeline.entities[tail].Label("name")));
  }
  EXPECT_THAT(connections, ElementsAre("x product", "product <é>", "x <é>", "<é> <é>"));

  const std::vector<external::NetworkRuns> networks = FindRuns(timeline);
  ASSERT_EQ(networks.size(), 1);
  EXPECT_EQ(networks[0].network->Label("name"), "test");
  EXPECT_TRUE(networks[0].network->duration());
  const std::vector<external::Run>& runs = networks[0].runs;
  ASSERT_EQ(runs.size(), 2);
  EXPECT_NE(runs[0].inference->start->thread, runs[1].inference->start->thread);
  for (const auto& [inference, layers] : runs) {
    ASSERT_EQ(layers.size(), 2);
    EXPECT_EQ(layers[0].layer->Label("operator"), "Linear");
    EXPECT_THAT(layers[0].layer->origins, ElementsAre("product", "relu"));
    EXPECT_LE(inference->start->timestamp, layers[0].execution->start->timestamp);
    EXPECT_LE(layers[0].execution->end->timestamp, layers[1].execution->start->timestamp);
    EXPECT_LE(layers[1].execution->end->timestamp, inference->end->timestamp);
  }
}

TEST_F(TimelineTest, TheStepsOfASubgraphLieWithinItsOwner) {
  EXPECT_THAT(CallsOfLoop(3), ElementsAre(Pair(" Sin", 3), Pair("Cos", 1), Pair("Loop", 1)));
}

TEST_F(TimelineTest, ALongLoopLosesOnlyItsLaterIterations) {
  EXPECT_THAT(CallsOfLoop(70000),
              ElementsAre(Pair(" Sin", testing::Le(1 << 16)), Pair("Cos", 1), Pair("Loop", 1)));
}

TEST_F(TimelineTest, AFailedRunEndsWithTheStepThatFailed) {
  const TimelineModel timeline = Record(
      "graph(x: float32[2], i: int64[1]) { y = Gather(x, i) z = Sin(y) return z }",
      [](const Model& model) {
        EXPECT_FALSE(
            RunOnce(model, {{RandomInputs(model)[0], Tensor::From<int64_t>({1}, {9})}}).ok());
      });
  const std::vector<external::LayerRun> layers = FindRuns(timeline).at(0).runs.at(0).layers;
  ASSERT_EQ(layers.size(), 1);
  EXPECT_EQ(layers[0].layer->Label("name"), "y");
}

TEST_F(TimelineTest, APeerThatNeverReadsChangesNoResult) {
  const std::string name = external::NewSocketName();
  ASSERT_OK_AND_ASSIGN(external::Listener listener, external::Listener::Bind(name));
  ASSERT_OK_AND_ASSIGN(const Model watched,
                       TestModel(kTransformerLayer, {.external_profiling_socket = name}));
  ASSERT_OK_AND_ASSIGN(const auto peer, listener.Accept(60s));
  ASSERT_OK(peer->WritePacket(Frame(external::Header::kAck) +
                              Frame(external::Header::kActivateTimeline)));
  const std::vector<Tensor> inputs = RandomInputs(watched, 1);
  ASSERT_OK_AND_ASSIGN(const auto expected, RunOnce(*TestModel(kTransformerLayer), inputs));
  ThreadPool pool(1);
  Runner runner(watched, pool);
  for (int i = 0; i < 1000; ++i) {
    if (i == 900) peer->Close();
    ASSERT_OK_AND_ASSIGN(const std::span<const Tensor> results, runner.Run(inputs));
    ASSERT_TRUE(Identical(results[0], expected[0]));
  }
}

TEST_F(TimelineTest, OptionsSwitchItOnAndAreChecked) {
  const auto load = [](const std::map<std::string, std::string>& settings) {
    ModelOptions options;
    for (const auto& [key, value] : settings) {
      EXPECT_OK(options.Set("sluice.external_profiling" + key, value));
    }
    return TestModel(kLoop, options);
  };
  EXPECT_FALSE(load({})->network());
  EXPECT_FALSE(load({{"", "0"}, {"_socket", external::NewSocketName()}})->network());
  EXPECT_TRUE(load({{"", "1"}, {"_socket", external::NewSocketName()}})->network());
  EXPECT_TRUE(load({{"", "0"}, {"_capture", path}})->network());
  EXPECT_THAT(load({{"_socket", std::string(200, 'n')}}),
              IsError("sluice.external_profiling_socket: expected a name of 1 to 107 bytes"));
  EXPECT_THAT(load({{"_capture", path + "/below"}}), IsError("/below: cannot write"));
}

}  // namespace
}  // namespace sluice::timeline
