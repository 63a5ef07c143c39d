#include "graph_engine/profile/profiler.h"

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "graph_engine/profile/attribution.h"
#include "graph_engine/session/graph_builder.h"
#include "graph_engine/session/session.h"
#include "graph_engine/testing/graphs.h"
#include "runtime/base/file.h"
#include "runtime/spans/span.h"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

using profiling::NamedTensor;
using profiling::Profile;
using profiling::StepProfile;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::Field;
using testing::FieldsAre;
using testing::HasSubstr;

absl::StatusOr<Measurement> Measure(std::string_view graph, const ModelOptions& options = {}) {
  Profiler profiler;
  SLUICE_ASSIGN_OR_RETURN(const Model model, TestModel(graph, options));
  ThreadPool pool(2);
  return profiler.Measure(model, pool, RandomInputs(model), {.runs = 5, .seconds = 1e9});
}

double SumOfRows(const Profile& profile) {
  double ns = 0;
  for (const StepProfile& step : profile.steps) ns += step.ns;
  for (const auto& overhead : profile.overheads) ns += overhead.ns;
  return ns;
}

std::string Loop(int trips) {
  return absl::StrCat("graph(x: float32[100]) { n = int64[] {", trips, R"(} go = bool[] {1}
    y = Loop(n, go, x) {body=graph(i: int64[], c: bool[], x: float32[...]) {
      a = Neg(x) b = Mul(a, x) d = Tanh(b) return c, d }}
    z = Abs(y) return z })");
}

TEST(ProfilerTest, ARowHasItsNodesItsWorkAndTheTimeOfItsSpans) {
  ASSERT_OK_AND_ASSIGN(const Measurement measured, Measure(R"(graph(x: float32[256,128]) {
    w = float32[128,64] {...} p = MatMul(x, w) y = Relu(p) return y })"));
  const Profile& profile = measured.profile;
  ASSERT_EQ(profile.steps.size(), 1);
  const StepProfile& step = profile.steps[0];
  EXPECT_THAT(step.origins, ElementsAre("p", "y"));
  EXPECT_THAT(step.outputs, ElementsAre("float32[256,64]"));
  EXPECT_EQ(step.operations, 2 * 256 * 128 * 64);
  EXPECT_EQ(step.weight_bytes, 4 * 128 * 64);
  EXPECT_EQ(step.bytes, 4 * (256 * 128 + 128 * 64 + 256 * 64));
  EXPECT_THAT(profile.loading, Contains(Field(&profiling::Stage::name, "use_linear")));

  std::vector<int64_t> spans;
  for (const profiling::Slice& slice : measured.trace.slices) {
    if (measured.trace.labels[slice.label].category == "step") spans.push_back(slice.duration_ns);
  }
  ASSERT_EQ(spans.size(), 5);
  EXPECT_GT(step.ns, 0.9 * std::ranges::min(spans));
  EXPECT_LT(step.ns, std::ranges::max(spans));
}

TEST(ProfilerTest, TheStepsOfALoopAreRowsAndAreNotCountedTwice) {
  ASSERT_OK_AND_ASSIGN(const Measurement measured, Measure(Loop(50)));
  std::vector<std::string> rows;
  rows.reserve(measured.profile.steps.size());
  for (const StepProfile& step : measured.profile.steps) {
    rows.push_back(absl::StrCat(step.name, " ", step.depth, " ", step.calls));
  }
  EXPECT_THAT(rows, testing::IsSupersetOf({"y 0 1", "a 1 50", "b 1 50", "d 1 50", "z 0 1"}));
  EXPECT_NEAR(SumOfRows(measured.profile) / measured.profile.latency_ns, 1, 1e-6);
}

TEST(ProfilerTest, AnyNumberOfRunsGivesALatency) {
  ASSERT_OK_AND_ASSIGN(const Model model, TestModel(Loop(1)));
  for (int runs = 1; runs <= 4; ++runs) {
    ASSERT_OK_AND_ASSIGN(const Measurement measured,
                         Profiler().Measure(model, ThreadPool::Serial(), RandomInputs(model),
                                            {.runs = runs, .seconds = 1e9}));
    EXPECT_EQ(measured.profile.runs, runs);
    EXPECT_GT(measured.profile.latency_ns, 0);
  }
}

TEST(ProfilerTest, ARunOfMoreSpansThanAreKeptStillAddsUp) {
  ASSERT_OK_AND_ASSIGN(const Measurement measured, Measure(Loop(70'000)));
  EXPECT_LE(measured.trace.slices.size(), 200'000);
  EXPECT_FALSE(measured.typical_run.slices.empty());
  EXPECT_NEAR(SumOfRows(measured.profile) / measured.profile.latency_ns, 1, 1e-6);
}

TEST(ProfilerTest, PeakMemoryListsTheTensorsAliveThen) {
  constexpr std::string_view kGraph = R"(graph(x: float32[100]) {
    a = Neg(x) b = Abs(a) c = Concat(b, b, b) {axis=0} d = ReduceMax(c) y = Add(d, b) return y })";
  ASSERT_OK_AND_ASSIGN(const Measurement measured, Measure(kGraph));
  const auto memory = measured.profile.memory.value_or(profiling::PeakMemory());
  EXPECT_EQ(memory.step, "d");
  EXPECT_THAT(memory.tensors, testing::IsSupersetOf({FieldsAre("c", "float32[300]", 1200),
                                                     FieldsAre("b", "float32[100]", 400)}));
  EXPECT_THAT(memory.tensors, testing::Not(Contains(Field(&NamedTensor::name, "a"))));
  int64_t sum = 0;
  for (const NamedTensor& tensor : memory.tensors) sum += tensor.bytes;
  EXPECT_EQ(sum, memory.bytes);

  ASSERT_OK_AND_ASSIGN(const Measurement kept, Measure(kGraph, {.reuse_memory = false}));
  EXPECT_THAT(kept.profile.memory.value_or(memory).tensors,
              Contains(Field(&NamedTensor::name, "a")));
}

TEST(AttributionTest, EachRowKeepsItsOwnTimeWithoutTheClocks) {
  Profile profile = {.latency_ns = 2000,
                     .steps = {{.ns = 1500}, {.depth = 1, .calls = 10, .ns = 1000}, {.ns = 300}}};
  SeparateTimes(10, profile);
  EXPECT_THAT(profile.steps, ElementsAre(Field(&StepProfile::ns, 390), Field(&StepProfile::ns, 900),
                                         Field(&StepProfile::ns, 290)));
  EXPECT_THAT(profile.overheads,
              ElementsAre(FieldsAre("between steps", 160), FieldsAre("recording", 260)));
}

TEST(AttributionTest, WorkersCountForTheInnermostStepAndWaitingDoesNot) {
  const profiling::Trace trace = {.labels = {{"step"}, {"threads"}}};
  const profiling::Slice slices[] = {
      {0, 1, 0, 300, 0}, {0, 1, 100, 100, 1}, {1, 2, 110, 85}, {1, 1, 185, 10}};
  Profile profile = {.threads = 2, .steps = {{}, {.depth = 1}}};
  CountBusyThreads(trace, slices, profile);
  EXPECT_EQ(profile.steps[0].busy_threads, 1);
  EXPECT_EQ(profile.steps[1].busy_threads, 1.75);
}

TEST(ProfilingModeTest, ASessionsGraphsGoToOneTraceThatOutlivesThem) {
  const std::string path = TestDirectory() + "/trace.json";
  Engine engine;
  ASSERT_OK(engine.Initialize(
      {{"ge.exec.profilingMode", "1"},
       {"ge.exec.profilingOptions", R"({"task_trace": "on", "output": ")" + path + "\"}"}}));
  Session session(engine);
  for (const char* op : {"Tanh", "Sigmoid"}) {
    GraphBuilder b("g");
    b.Output("y", b.Op(op, {b.Input("x", DType::kFloat32, {1})}));
    ASSERT_OK_AND_ASSIGN(const GraphDef graph, b.Build());
    ASSERT_OK(session.AddGraph(1, graph));
    std::vector<Tensor> outputs;
    ASSERT_OK(session.RunGraph(1, {Tensor::From<float>({1}, {1})}, outputs));
    EXPECT_TRUE(IsRecording());
    ASSERT_OK(session.RemoveGraph(1));
  }
  EXPECT_FALSE(IsRecording());
  EXPECT_THAT(ReadFile(path).value_or(""),
              AllOf(HasSubstr(R"("detail":"Tanh")"), HasSubstr(R"("detail":"Sigmoid")"),
                    HasSubstr(R"("cat":"pass")"), testing::EndsWith("\n]\n")));
}

}  // namespace
}  // namespace sluice
