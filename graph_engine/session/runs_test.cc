// Runs that overlap, queue and call back.
#include <functional>
#include <future>
#include <latch>
#include <thread>

#include "graph_engine/ops/registry.h"
#include "graph_engine/session/testing.h"

namespace sluice {
namespace {

// Lets a test act in the middle of a run.
std::function<void()> during_run;

class Pause : public Operator {
 public:
  explicit Pause(AttributeReader& /*attributes*/) {}
  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    out[0].dims = in[0].dims;
    return absl::OkStatus();
  }
  absl::Status Run(const RunContext& c) const override {
    during_run();
    std::ranges::copy(c.in[0].values<float>(), c.out[0].data<float>());
    return absl::OkStatus();
  }
};

const Registration kPause = Register<Pause>("test::Pause", "float32 -> float32");

std::promise<void> Hold(Stream& stream) {
  std::promise<void> release;
  stream.Enqueue([released = release.get_future()] {
    released.wait();
    return absl::OkStatus();
  });
  return release;
}

TEST_F(SessionTest, ResultsBelongToTheCaller) {
  ASSERT_OK(session.AddGraph(1, Unary("Neg")));
  std::vector<Tensor> kept;
  std::vector<Tensor> outputs = {Floats({1}), Floats({2})};
  for (float x : {1, 2, 3, 4, 5}) {
    ASSERT_OK(session.RunGraph(1, {Floats({x})}, outputs));
    ASSERT_EQ(outputs.size(), 1);
    kept.push_back(outputs[0]);
  }
  for (int run = 0; run < 3; ++run) ASSERT_OK(session.RunGraph(1, outputs, outputs));
  EXPECT_THAT(session.RunGraph(1, {}, outputs), IsError("expected 1 inputs, found 0"));
  ASSERT_OK(session.RemoveGraph(1));
  EXPECT_THAT(Values(outputs.at(0)), ElementsAre(5));
  for (int i = 0; i < 5; ++i) EXPECT_THAT(Values(kept[i]), ElementsAre(-1 - i));
}

TEST_F(SessionTest, NoResultSharesMemoryWithAnotherOrWithAConstant) {
  GraphBuilder b;
  const auto x = b.Input("x", kFloat, {-1});
  const auto y = b.Op("Neg", {x});
  b.Output("a", y);
  b.Output("b", y);
  b.Output("c", b.Constant(Floats({7})));
  b.Output("d", x);
  b.Output("e", b.Op("NonZero", {x}));
  ASSERT_OK(session.AddGraph(1, b.Build().value()));
  const Tensor input = Floats({0, 2});
  for (int run = 0; run < 2; ++run) {
    ASSERT_OK_AND_ASSIGN(const auto outputs, Outputs(session, 1, {input}));
    const std::vector<std::vector<float>> expected = {{0, -2}, {0, -2}, {7}, {0, 2}, {1}};
    for (size_t i = 0; i < expected.size(); ++i) {
      EXPECT_EQ(Values(outputs[i]), expected[i]);
      std::fill_n(outputs[i].bytes(), outputs[i].byte_size(), std::byte{1});
    }
  }
}

TEST_F(SessionTest, RunsOverlapWithinAGraphAndAcrossSessions) {
  Session other(engine);
  ASSERT_OK(session.AddGraph(1, Unary("test::Pause")));
  ASSERT_OK(other.AddGraph(1, Unary("test::Pause")));
  std::latch all_inside(3);
  during_run = [&] { all_inside.arrive_and_wait(); };
  const std::jthread a([&] { EXPECT_THAT(Result(session, 1, {Floats({1})}), ElementsAre(1)); });
  const std::jthread b([&] { EXPECT_THAT(Result(session, 1, {Floats({2})}), ElementsAre(2)); });
  EXPECT_THAT(Result(other, 1, {Floats({3})}), ElementsAre(3));
}

TEST_F(SessionTest, ARunningGraphIsRemovedAtOnceAndItsRunFinishes) {
  ASSERT_OK(session.AddGraph(1, Unary("test::Pause")));
  std::latch inside(1);
  std::latch removed(1);
  during_run = [&] {
    inside.count_down();
    removed.wait();
  };
  const std::jthread run([&] { EXPECT_THAT(Result(session, 1, {Floats({5})}), ElementsAre(5)); });
  inside.wait();
  EXPECT_OK(session.RemoveGraph(1));
  EXPECT_OK(session.AddGraph(1, Unary("Neg")));
  EXPECT_THAT(Result(session, 1, {Floats({5})}), ElementsAre(-5));
  EXPECT_OK(engine.Finalize());
  removed.count_down();
}

TEST_F(SessionTest, AFailedAsyncRunDoesNotStopTheQueue) {
  ASSERT_OK(session.AddGraph(1, Unary("Neg")));
  ASSERT_OK(session.AddGraph(2, GraphDef()));
  std::vector<std::string> log;
  const auto done = [&](const absl::Status& status, const std::vector<Tensor>& outputs) {
    EXPECT_EQ(outputs.size(), status.ok());
    log.push_back(status.ok() ? absl::StrCat(outputs[0].At<float>(0))
                              : std::string(status.message()));
  };
  for (GraphId id : {1, 9, 2, 1}) ASSERT_OK(session.RunGraphAsync(id, {Floats({3})}, done));
  ASSERT_OK(session.RunGraphAsync(1, {}, done));
  ASSERT_OK(session.RunGraphAsync(1, {Floats({4})}, done));
  ASSERT_OK(session.RemoveGraph(1));
  ASSERT_OK(engine.Finalize());
  EXPECT_THAT(
      log, ElementsAre("-3", "graph 9: the session has no such graph", "graph 2: it has no nodes",
                       "-3", "graph 1: graph: expected 1 inputs, found 0", "-4"));
}

TEST_F(SessionTest, AnAsyncCallbackMayMakeAnyCall) {
  ASSERT_OK(session.AddGraph(1, Accumulator()));
  const auto finished = std::make_shared<std::latch>(1);
  const auto last = [this, finished](const absl::Status& status,
                                     const std::vector<Tensor>& outputs) {
    EXPECT_OK(status);
    EXPECT_THAT(Values(outputs.at(0)), ElementsAre(3));
    EXPECT_OK(engine.Finalize());
    finished->count_down();
  };
  ASSERT_OK(session.RunGraphAsync(1, {Floats({1})}, [this, last](const auto&, const auto&) {
    EXPECT_THAT(Result(session, 1, {Floats({2})}), ElementsAre(1));
    EXPECT_OK(session.RunGraphAsync(1, {Floats({4})}, last));
    EXPECT_OK(session.RemoveGraph(1));
  }));
  finished->wait();
  EXPECT_THAT(session.status(), IsError("finalised"));
}

TEST_F(SessionTest, ACallbackMayDestroyItsSession) {
  auto doomed = std::make_unique<Session>(engine);
  ASSERT_OK(doomed->AddGraph(1, Unary("Neg")));
  const auto queued = std::make_shared<std::latch>(1);
  const auto result = std::make_shared<std::promise<absl::Status>>();
  std::future<absl::Status> status = result->get_future();
  ASSERT_OK(doomed->RunGraphAsync(1, {Floats({1})}, [&doomed, queued](const auto&, const auto&) {
    queued->wait();
    doomed.reset();
  }));
  EXPECT_OK(doomed->RunGraphAsync(
      1, {Floats({1})}, [result](const absl::Status& s, const auto&) { result->set_value(s); }));
  queued->count_down();
  EXPECT_OK(status.get());
  EXPECT_EQ(doomed, nullptr);
}

TEST_F(SessionTest, StreamsOrderRunsAndEventsLinkThem) {
  ASSERT_OK(session.AddGraph(1, Unary("Neg")));
  ASSERT_OK(session.AddGraph(2, Accumulator()));
  const auto a = CpuDevice().CreateStream();
  const auto b = CpuDevice().CreateStream();
  const Tensor x = Floats({0});
  const Tensor y = Floats({0});
  const Tensor z = Floats({9});
  std::promise<void> release = Hold(*a);
  a->Copy(Floats({5}), x);
  EXPECT_OK(session.RunGraphWithStreamAsync(1, a.get(), {x}, {y}));
  b->Wait(a->Record());
  for (int run = 0; run < 2; ++run)
    EXPECT_OK(session.RunGraphWithStreamAsync(2, b.get(), {y}, {z}));
  EXPECT_FALSE(session.IsGraphNeedRebuild(2));
  EXPECT_FALSE(b->Record()->IsDone());
  EXPECT_OK(session.RemoveGraph(1));
  release.set_value();
  ASSERT_OK(b->Synchronize());
  EXPECT_THAT(Values(z), ElementsAre(-5));
  EXPECT_THAT(VariableValues(session, "total"), ElementsAre(-10));
}

TEST_F(SessionTest, AStreamRunFailsAtOnceIfItCanAndOtherwiseOnTheStream) {
  ASSERT_OK(session.AddGraph(1, Accumulator()));
  const auto stream = CpuDevice().CreateStream();
  const Tensor x = Floats({1});
  const auto run = [&](absl::Span<const Tensor> in, absl::Span<const Tensor> out) {
    return session.RunGraphWithStreamAsync(1, stream.get(), in, out);
  };
  EXPECT_THAT(session.RunGraphWithStreamAsync(1, nullptr, {x}, {x}), IsError("expected a stream"));
  EXPECT_THAT(run({}, {x}), IsError("expected 1 inputs, found 0"));
  EXPECT_THAT(run({x}, {}), IsError("expected 1 outputs to fill, found 0"));
  EXPECT_THAT(run({x}, {Tensor()}), IsError("output 'total' has no memory"));
  EXPECT_OK(stream->Synchronize());
  EXPECT_OK(run({x}, {Floats({0, 0})}));
  EXPECT_THAT(stream->Synchronize(), IsError("expected float32[1], found float32[2]"));
  EXPECT_THAT(VariableValues(session, "total"), ElementsAre(0));
}

TEST_F(SessionTest, RunsRaceWithAddingRemovingAndFinalizing) {
  std::vector<std::jthread> threads;
  std::latch started(4);
  for (GraphId id : {1, 1, 2, 2}) {
    threads.emplace_back([&, id] {
      const GraphDef graph = Unary("Neg");
      for (int round = 0; round < 10 || session.status().ok(); ++round) {
        if (round == 9) started.count_down();
        session.AddGraph(id, graph).IgnoreError();
        session.RunGraphAsync(id, {Floats({1})}, nullptr).IgnoreError();
        const auto outputs = Outputs(session, id, {Floats({2})});
        if (outputs.ok()) {
          EXPECT_THAT(Values(outputs->at(0)), ElementsAre(-2));
        } else {
          EXPECT_THAT(outputs, testing::AnyOf(IsError("no such graph"), IsError("finalised")));
        }
        session.RemoveGraph(id).IgnoreError();
      }
    });
  }
  started.wait();
  EXPECT_OK(engine.Finalize());
}

}  // namespace
}  // namespace sluice
