#include <future>
#include <stdexcept>

#include "runtime/batching/infer_server.h"
#include "runtime/batching/testing.h"
#include "runtime/testing/test.h"

namespace sluice::batching {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using Floats = std::vector<float>;

struct Answer {
  absl::Status status;
  Package package;
  std::any user_data;

  Floats values() const {
    Floats all;
    for (const Sample& sample : package.samples) all.push_back(Values(sample.tensors.at(0))[0]);
    return all;
  }
};

struct Recorder : Observer {
  void Response(absl::Status status, Package package, std::any user_data) override {
    if (on_response) on_response(package);
    answers.Add({status, std::move(package), std::move(user_data)});
  }

  std::function<void(const Package&)> on_response;
  Log<Answer> answers;
};

Package Of(const Floats& values, std::string tag = "") {
  Package package = {.tag = std::move(tag)};
  for (const float x : values) package.samples.push_back({.tensors = {Rows({x})}});
  return package;
}

class SessionTest : public testing::Test {
 protected:
  std::unique_ptr<Session> Async(SessionDesc desc = {}) {
    desc.model = model_;
    return server_.CreateSession(std::move(desc), observer_).value();
  }
  std::unique_ptr<Session> Sync(SessionDesc desc = {}) {
    desc.model = model_;
    return server_.CreateSyncSession(std::move(desc)).value();
  }

  FakeClock clock_;
  InferServer server_{{.threads = 3, .clock = &clock_}};
  std::shared_ptr<FakeModel> model_ = std::make_shared<FakeModel>();
  std::shared_ptr<Recorder> observer_ = std::make_shared<Recorder>();
  Log<Answer>& answers_ = observer_->answers;
};

// The next four are CNIS's scenarios.
TEST_F(SessionTest, SessionInit) {
  InferServer server({.threads = 0, .clock = &clock_});
  ASSERT_OK_AND_ASSIGN(auto session, server.CreateSession({"init", model_}, observer_));
  EXPECT_EQ(session->name(), "init");
  EXPECT_NE(session->executor(), nullptr);
  EXPECT_FALSE(session->is_synchronous());
  EXPECT_EQ(session->observer(), observer_.get());
  EXPECT_EQ(server.executors(), 1);
  session.reset();
  EXPECT_EQ(server.executors(), 0);
}

TEST_F(SessionTest, SessionSend) {
  const auto session = Async({.batch_timeout = 10ms});
  ASSERT_OK(session->Request(Of({3}, "camera"), 42));
  clock_.AwaitAlarm(10ms);
  clock_.Advance(10ms);
  const Answer answer = answers_.Await(1)[0];
  EXPECT_OK(answer.status);
  EXPECT_THAT(answer.values(), ElementsAre(6));
  EXPECT_EQ(answer.package.tag, "camera");
  EXPECT_EQ(answer.package.timing.queue, 10ms);
  EXPECT_EQ(std::any_cast<int>(answer.user_data), 42);
  EXPECT_OK(session->WaitTaskDone("camera"));
}

// A session looks for finished requests after each event, so more events must answer none again.
TEST_F(SessionTest, SessionCheckAndResponse) {
  auto session = Async();
  ASSERT_OK(session->Request(Of({1}, "a")));
  EXPECT_THAT(answers_.Await(1)[0].values(), ElementsAre(2));
  EXPECT_OK(session->WaitTaskDone("a"));
  session->DiscardTask("a");
  ASSERT_OK(session->Request(Of({}, "empty")));
  session.reset();
  ASSERT_EQ(answers_.Await().size(), 2);
  EXPECT_EQ(answers_.Await()[1].package.tag, "empty");
}

TEST_F(SessionTest, SessionDiscardTask) {
  auto session = Async();
  model_->hold = true;
  ASSERT_OK(session->Request(Of(Floats(20, 1), "first")));
  ASSERT_OK(session->Request(Of(Floats(20, 2), "second")));
  model_->batches.Await(1);
  session->DiscardTask("first");
  ASSERT_OK(session->Request(Of({3}, "first")));
  model_->hold = false;
  session.reset();
  const std::vector<Answer> answers = answers_.Await();
  ASSERT_EQ(answers.size(), 2);
  EXPECT_OK(answers[0].status);
  EXPECT_EQ(answers[0].values(), Floats(20, 4));
  EXPECT_THAT(answers[1].values(), ElementsAre(6));
  // Of the first request only the batch that had begun reached the model.
  EXPECT_EQ(model_->batches.Await()[1][0], 2);
}

TEST_F(SessionTest, ResponsesKeepTheOrderOfSubmission) {
  Log<float> finished;
  const auto session = Async({.max_batch_size = 1, .postprocess = [&](Sample& sample, auto&) {
                                const float y = Values(sample.tensors[0])[0];
                                if (y == 0) finished.Await(3);
                                finished.Add(y);
                                return absl::OkStatus();
                              }});
  for (const float x : {0, 1, 2, 3}) ASSERT_OK(session->Request(Of({x}, absl::StrCat(x))));
  const std::vector<Answer> answers = answers_.Await(4);
  for (int i = 0; i < 4; ++i) EXPECT_THAT(answers[i].values(), ElementsAre(2 * i));
  EXPECT_EQ(finished.Await().back(), 0);
}

TEST_F(SessionTest, SessionsShareAnExecutorButKeepTheirOwnSettings) {
  const SessionDesc waiting = {.max_batch_size = 2, .batch_timeout = kForever};
  SessionDesc adding = waiting;
  adding.priority = 9;
  adding.preprocess = [](Sample& sample, auto&) {
    sample.tensors = {Rows({std::any_cast<float>(sample.value) + 100})};
    return absl::OkStatus();
  };
  const auto a = Async(waiting), b = Sync(adding), other = Sync({.max_batch_size = 3});
  EXPECT_EQ(a->executor(), b->executor());
  EXPECT_NE(a->executor(), other->executor());
  ASSERT_OK(a->Request(Of({1})));
  ASSERT_OK_AND_ASSIGN(const Package response, b->RequestSync({{{.value = 5.0F}}}));
  EXPECT_THAT(Values(response.samples[0].tensors[0]), ElementsAre(210));
  EXPECT_THAT(model_->batches.Await(), ElementsAre(Floats{105, 1}));
}

TEST_F(SessionTest, ThePoolFollowsTheEngines) {
  InferServer server;
  auto session = server.CreateSyncSession({.model = model_}).value();
  EXPECT_GE(server.threads(), 3);
  EXPECT_OK(session->RequestSync(Of({1})));
  session.reset();
  EXPECT_EQ(server.threads(), 0);
}

TEST_F(SessionTest, StaticBatchesNeverMixRequests) {
  auto session = Async({.strategy = Strategy::kStatic, .max_batch_size = 2, .batch_timeout = 1h});
  model_->hold = true;
  ASSERT_OK(session->Request(Of({1, 2, 3})));
  ASSERT_OK(session->Request(Of({4})));
  model_->hold = false;
  answers_.Await(2);
  EXPECT_THAT(model_->batches.Await(), ElementsAre(Floats{1, 2}, Floats{3}, Floats{4}));
}

TEST_F(SessionTest, RowsAreNotMergedWithoutProofOrAssertion) {
  model_->spec.obstacle_to_merging = "it mixes rows";
  EXPECT_OK(Sync()->RequestSync(Of({1, 2})));
  EXPECT_OK(Sync({.max_batch_size = 2})->RequestSync(Of({3, 4})));
  EXPECT_THAT(model_->batches.Await(), ElementsAre(Floats{1}, Floats{2}, Floats{3, 4}));
}

TEST_F(SessionTest, EachTagIsASequence) {
  model_ = std::make_shared<FakeModel>(/*has_state=*/true);
  const auto session =
      Async({.strategy = Strategy::kSequence, .states = {{"total", "new_total", Rows({100})}}});
  Package last = Of({3}, "a");
  last.ends_sequence = true;
  for (const Package& package : {Of({1, 2}, "a"), Of({10}, "b"), last, Of({1}, "a")}) {
    ASSERT_OK(session->Request(package));
  }
  const std::vector<Answer> answers = answers_.Await(4);
  EXPECT_THAT(answers[0].values(), ElementsAre(101, 103));
  EXPECT_EQ(answers[0].package.samples[0].tensors.size(), 1);
  EXPECT_THAT(answers[1].values(), ElementsAre(110));
  EXPECT_THAT(answers[2].values(), ElementsAre(106));
  EXPECT_THAT(answers[3].values(), ElementsAre(101));
}

TEST_F(SessionTest, AFailureInAnyStageFailsOnlyItsRequest) {
  const auto fail_on = [](float bad) {
    return [bad](Sample& sample, auto&) {
      if (Values(sample.tensors[0])[0] == bad) throw std::runtime_error("oops");
      return absl::OkStatus();
    };
  };
  const auto session = Async({.preprocess = fail_on(7), .postprocess = fail_on(6)});
  for (const Floats& x : {Floats{1, 7}, {-1, -2}, {3}, {4}}) ASSERT_OK(session->Request(Of(x)));
  const std::vector<Answer> answers = answers_.Await(4);
  EXPECT_THAT(answers[0].status, IsError("sample 1: preprocess: it threw: oops"));
  EXPECT_THAT(answers[1].status, IsError("sample 0: negative"));
  EXPECT_THAT(answers[2].status, IsError("postprocess"));
  EXPECT_THAT(answers[3].values(), ElementsAre(8));
}

TEST_F(SessionTest, ConvertsLayoutsAndTypes) {
  model_->spec.inputs[0].shape = Shape{-1, 3, 1, 2};
  const auto session = Sync({.host_input_order = ChannelOrder::kLast,
                             .host_output_order = ChannelOrder::kLast,
                             .host_output_type = DType::kFloat64});
  const Tensor pixels = Tensor::From<uint8_t>({1, 1, 2, 3}, {1, 2, 3, 4, 5, 6});
  ASSERT_OK_AND_ASSIGN(const Package response, session->RequestSync({{{.tensors = {pixels}}}}));
  EXPECT_THAT(model_->batches.Await()[0], ElementsAre(1, 4, 2, 5, 3, 6));
  EXPECT_TRUE(Identical(response.samples[0].tensors[0],
                        Tensor::From<double>({1, 1, 2, 3}, {2, 4, 6, 8, 10, 12})));
}

TEST_F(SessionTest, BackPressureBlocksAndTimesOutWithoutAResponse) {
  auto session = Async({.max_batch_size = 1});
  model_->hold = true;
  ASSERT_OK(session->Request(Of(Floats(11, 1))));
  ASSERT_OK(session->Request(Of(Floats(5, 1)), {}, 0ms));
  auto blocked = std::async([&] { return session->Request(Of({1}), {}, 5ms); });
  clock_.AwaitAlarm(5ms);
  clock_.Advance(5ms);
  EXPECT_TRUE(absl::IsDeadlineExceeded(blocked.get()));
  auto patient = std::async([&] { return session->Request(Of({1})); });
  model_->hold = false;
  EXPECT_OK(patient.get());
  session.reset();
  EXPECT_EQ(answers_.Await().size(), 3);
}

TEST_F(SessionTest, ASynchronousTimeoutDiscardsTheRequest) {
  auto session = Sync();
  model_->hold = true;
  auto result = std::async([&] { return session->RequestSync(Of({1}), 5ms); });
  model_->batches.Await(1);
  clock_.AwaitAlarm(5ms);
  clock_.Advance(5ms);
  EXPECT_TRUE(absl::IsDeadlineExceeded(result.get().status()));
  session.reset();  // The model is still held, so this returns only if the run stopped.
}

TEST_F(SessionTest, WaitingReleasesAPartialBatchAndIsRefusedToTheObserver) {
  const auto session = Async({.batch_timeout = kForever});
  absl::Status inner;
  observer_->on_response = [&](const Package& package) {
    inner = session->WaitTaskDone(package.tag);
  };
  ASSERT_OK(session->Request(Of({1}, "a")));
  EXPECT_OK(session->WaitTaskDone("a"));
  EXPECT_EQ(answers_.Await().size(), 1);
  EXPECT_THAT(inner, IsError("an observer cannot wait"));
}

TEST_F(SessionTest, RefusesMisuse) {
  EXPECT_THAT(server_.CreateSyncSession({}), IsError("model"));
  EXPECT_THAT(server_.CreateSyncSession({.model = model_, .engines = 0}), IsError("engines"));
  EXPECT_THAT(server_.CreateSyncSession(
                  {.model = model_, .strategy = Strategy::kSequence, .states = {{"h", "y"}}}),
              IsError("no input 'h'"));
  EXPECT_THAT(Sync()->Request(Of({1})), IsError("call RequestSync"));
  EXPECT_THAT(Async()->RequestSync(Of({1})), IsError("call Request"));
  EXPECT_THAT(Sync()->RequestSync({}), IsError("no samples"));
  EXPECT_THAT(Sync()->RequestSync({{Sample()}}), IsError("expected 1 inputs, found 0"));
}

TEST_F(SessionTest, MeasuresLatencyAndThroughput) {
  const auto session = Sync();
  int runs = 0;
  model_->on_run = [&] { clock_.Advance(1ms * ++runs); };
  for (int i = 0; i < 100; ++i) ASSERT_OK(session->RequestSync(Of({1, 1}, i < 10 ? "early" : "")));
  const Latency latency = session->GetLatency().request;
  EXPECT_EQ(latency.count(), 100);
  EXPECT_EQ(latency.min(), 1ms);
  EXPECT_EQ(latency.total(), 5050ms);
  EXPECT_EQ(latency.Percentile(100), 100ms);
  for (const int percent : {1, 50, 99}) {
    EXPECT_GE(latency.Percentile(percent), 1ms * percent);
    EXPECT_LE(latency.Percentile(percent), 1016us * percent);
  }
  EXPECT_EQ(session->GetLatency().predict.count(), 200);
  clock_.Advance(1900ms);
  const Throughput all = session->GetThroughput();
  EXPECT_DOUBLE_EQ(all.samples_per_second, 200 / 5.05);
  EXPECT_DOUBLE_EQ(all.recent_requests_per_second, 0.5);
  EXPECT_DOUBLE_EQ(all.recent_samples_per_second, 1);
  EXPECT_DOUBLE_EQ(session->GetThroughput("early").requests_per_second, 10 / 0.055);
}

}  // namespace

}  // namespace sluice::batching
