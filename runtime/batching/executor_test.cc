#include "runtime/batching/executor.h"

#include <future>
#include <optional>

#include "runtime/batching/rows.h"
#include "runtime/batching/sequencer.h"
#include "runtime/batching/testing.h"
#include "runtime/testing/random.h"
#include "runtime/testing/test.h"

namespace sluice::batching {
namespace {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using Floats = std::vector<float>;

TEST(PriorityPoolTest, RunsTheGreatestPriorityFirstAndEqualsInOrder) {
  std::vector<int> order;
  std::atomic<int> started = 0;
  {
    PriorityPool pool(0, [&] { ++started; });
    for (const int id : {10, 30, 11, 20, 31}) pool.Push(id / 10, [&, id] { order.push_back(id); });
    pool.Resize(1);
  }
  EXPECT_THAT(order, ElementsAre(30, 31, 20, 10, 11));
  EXPECT_EQ(started, 1);
}

TEST(PriorityPoolTest, LosesNoTaskWhileItGrowsAndShrinks) {
  std::atomic<int> done = 0;
  {
    PriorityPool pool(2);
    for (int i = 0; i < 200; ++i) {
      pool.Push(i, [&] { pool.Push(0, [&] { ++done; }); });
      pool.Resize(i % 4);
    }
    pool.Resize(0);
  }
  EXPECT_EQ(done, 200);
}

TEST(ClockTest, TheRealOneRings) {
  std::promise<Time> rang;
  Clock::Alarm alarm(Clock::Real(), [&] { rang.set_value(Clock::Real().Now()); });
  const Time time = Clock::Real().Now() + 2ms;
  alarm.Set(time + 1h);
  alarm.Set(time);
  EXPECT_GE(rang.get_future().get(), time);
}

TEST(RowsTest, JoinsAndPartsAlongAnInnerAxis) {
  const Tensor a = Tensor::From<float>({2, 1, 2}, {1, 2, 3, 4});
  const Tensor b = Tensor::From<float>({2, 2, 2}, {5, 6, 7, 8, 9, 10, 11, 12});
  ASSERT_OK_AND_ASSIGN(const Tensor whole, Concatenate(std::vector{&a, &b}, 1));
  EXPECT_THAT(Values(whole), ElementsAre(1, 2, 5, 6, 7, 8, 3, 4, 9, 10, 11, 12));
  ASSERT_OK_AND_ASSIGN(const auto parts, SplitRows(whole, 1, std::vector<int64_t>{1, 2}));
  EXPECT_TRUE(Identical(parts[0], a) && Identical(parts[1], b));
  EXPECT_THAT(SplitRows(whole, 1, std::vector<int64_t>{1, 1}), IsError("expected 2 rows"));
}

TEST(RowsTest, AnInputWithoutABatchAxisMustBeTheSame) {
  const TensorSpec specs[] = {{"x", DType::kFloat32, {}, 0}, {"rate", DType::kInt64}};
  const auto key = [&](const Floats& x, int64_t rate) {
    return KindOfRows(specs, std::vector{Rows(x), Tensor::From<int64_t>({}, {rate})}).key;
  };
  EXPECT_EQ(key({1}, 8000), key({2, 3}, 8000));
  EXPECT_NE(key({1}, 8000), key({1}, 16000));
}

class ExecutorTest : public testing::Test {
 protected:
  void Start(ExecutorOptions options) {
    executor_.emplace(model_, model_->signature(), std::move(options), pool_, clock_);
  }

  Job With(Job job, std::future<Outcome>& future) {
    std::promise<Outcome> promise;
    future = promise.get_future();
    job.done = [promise = std::move(promise)](Outcome outcome) mutable {
      promise.set_value(std::move(outcome));
    };
    return job;
  }

  std::future<Outcome> Send(const Floats& x, Job job = {}) {
    if (job.inputs.empty()) job.inputs = {Rows(x)};
    std::future<Outcome> future;
    executor_->Submit(With(std::move(job), future));
    return future;
  }

  // Keeps one engine busy until model_->hold is cleared.
  void Occupy(Job job = {}) {
    const size_t before = model_->batches.Await().size();
    model_->hold = true;
    Send({0}, std::move(job));
    model_->batches.Await(before + 1);
  }

  void LearnThatARowTakes(Duration time) {
    model_->on_run = [this, time] { clock_.Advance(time); };
    Send({0}).wait();
    model_->on_run = nullptr;
  }

  static bool IsReady(const std::future<Outcome>& future) {
    return future.wait_for(0s) == std::future_status::ready;
  }

  FakeClock clock_;
  PriorityPool pool_{2};
  std::shared_ptr<FakeModel> model_ = std::make_shared<FakeModel>();
  std::optional<Executor> executor_;
};

TEST_F(ExecutorTest, AnIdleEngineDoesNotWait) {
  Start({.max_batch_size = 8});
  EXPECT_THAT(Values(Send({1, 2}).get().outputs[0]), ElementsAre(2, 4));
}

TEST_F(ExecutorTest, MergesWhatWaitedUpToTheLimitAndOnlyEqualShapes) {
  Start({.max_batch_size = 4});
  Occupy();
  Send({1});
  Send({}, {.inputs = {Tensor::From<float>({1, 2}, {7, 7})}});
  auto pair = Send({2, 3});
  Send({4});
  Send({5});
  Send({1, 1, 1, 1, 1});
  model_->hold = false;
  EXPECT_THAT(Values(pair.get().outputs[0]), ElementsAre(4, 6));
  EXPECT_THAT(model_->batches.Await(5), ElementsAre(Floats{0}, Floats{1, 2, 3, 4}, Floats{7, 7},
                                                    Floats{5}, Floats{1, 1, 1, 1, 1}));
}

TEST_F(ExecutorTest, WaitsForABatchExactlyAsLongAsAsked) {
  Start({.max_batch_size = 3, .batch_timeout = 10ms});
  auto first = Send({1});
  clock_.Advance(10ms - 1ns);
  Send({2});
  EXPECT_EQ(executor_->queue_size(), 2);
  clock_.Advance(1ns);
  EXPECT_EQ(first.get().queued, 10ms);
  Send({3, 4});
  Send({5}).wait();
  EXPECT_THAT(model_->batches.Await(), ElementsAre(Floats{1, 2}, Floats{3, 4, 5}));
}

TEST_F(ExecutorTest, AGreaterPriorityOvertakes) {
  Start({});
  Occupy();
  Send({1});
  Send({2}, {.priority = 5});
  Send({3}, {.priority = 1});
  model_->hold = false;
  EXPECT_THAT(model_->batches.Await(4), ElementsAre(Floats{0}, Floats{2}, Floats{3}, Floats{1}));
}

TEST_F(ExecutorTest, OneBadJobFailsAlone) {
  Start({.max_batch_size = 8});
  Occupy();
  std::vector<std::future<Outcome>> futures;
  for (const float x : {1, 2, -1, 4, 5}) futures.push_back(Send({x}));
  model_->hold = false;
  EXPECT_THAT(futures[2].get().status, IsError("negative"));
  for (const int i : {0, 1, 3, 4}) {
    EXPECT_THAT(Values(futures[i].get().outputs.at(0)), ElementsAre(2 * (i + 1)));
  }
  EXPECT_THAT(Send({}, {.inputs = {Tensor::From<int64_t>({1}, {1})}}).get().status,
              IsError("input 'x': expected float32[-1,-1], found int64[1]"));
}

TEST_F(ExecutorTest, EnginesAreMadeOnlyWhenNeededAndRunAtOnce) {
  Start({.engines = 2});
  Send({1}).wait();
  Send({1}).wait();
  EXPECT_EQ(model_->engines, 1);
  Occupy();
  Occupy();
  EXPECT_EQ(model_->engines, 2);
  model_->hold = false;
}

TEST_F(ExecutorTest, ADeadlineThatCannotBeMetIsRefusedAtOnce) {
  Start({});
  LearnThatARowTakes(10ms);
  Occupy();
  Send({1});
  auto late = Send({2}, {.finish_by = clock_.Now() + 30ms - 1ns});
  ASSERT_TRUE(IsReady(late));
  EXPECT_THAT(late.get().status, IsError("would wait 20ms and run for 10ms"));
  auto urgent = Send({3}, {.priority = 1, .finish_by = clock_.Now() + 20ms});
  model_->hold = false;
  EXPECT_OK(urgent.get().status);
}

TEST_F(ExecutorTest, AnEstimateThatRefusesEverythingExpires) {
  Start({});
  LearnThatARowTakes(1s);
  EXPECT_FALSE(Send({1}, {.finish_by = clock_.Now() + 5ms}).get().status.ok());
  clock_.Advance(31s);
  EXPECT_OK(Send({1}, {.finish_by = clock_.Now() + 5ms}).get().status);
}

TEST_F(ExecutorTest, ABatchDoesNotGrowPastAMembersDeadline) {
  Start({.max_batch_size = 8});
  LearnThatARowTakes(10ms);
  Occupy();
  Send({1}, {.finish_by = clock_.Now() + 25ms});
  for (const float x : {2, 3}) Send({x});
  model_->hold = false;
  EXPECT_EQ(model_->batches.Await(4)[2], (Floats{1, 2}));
}

TEST_F(ExecutorTest, AJobExpiresInTheQueueWhileTheEngineIsBusy) {
  Start({});
  Occupy();
  auto future = Send({1}, {.start_by = clock_.Now() + 5ms});
  clock_.Advance(5ms);
  EXPECT_FALSE(IsReady(future));
  clock_.Advance(1ns);
  ASSERT_TRUE(IsReady(future));
  EXPECT_TRUE(absl::IsDeadlineExceeded(future.get().status));
  model_->hold = false;
}

TEST_F(ExecutorTest, EachLimitOfTheQueueRefusesAtOnce) {
  for (const ExecutorOptions& options :
       {ExecutorOptions{.max_queue_size = 2}, {.max_queue_bytes = 8}, {.max_wait = 25ms}}) {
    Start(options);
    LearnThatARowTakes(10ms);
    Occupy();
    Send({1});
    auto last = Send({2});
    EXPECT_TRUE(absl::IsUnavailable(Send({3}).get().status));
    model_->hold = false;
    EXPECT_OK(last.get().status);
  }
}

TEST_F(ExecutorTest, CancellingLeavesTheQueueAndStopsARun) {
  Start({});
  std::stop_source running, waiting;
  Occupy({.cancel = running.get_token()});
  auto queued = Send({1}, {.cancel = waiting.get_token()});
  waiting.request_stop();
  ASSERT_TRUE(IsReady(queued));
  EXPECT_TRUE(absl::IsCancelled(queued.get().status));
  EXPECT_TRUE(absl::IsCancelled(Send({2}, {.cancel = waiting.get_token()}).get().status));
  running.request_stop();
  executor_.reset();  // The model is still held, so this returns only if the run stopped.
  EXPECT_THAT(model_->batches.Await(), ElementsAre(Floats{0}));
}

TEST_F(ExecutorTest, CancellingOneJobSparesItsBatch) {
  Start({.max_batch_size = 2, .batch_timeout = kForever});
  model_->hold = true;
  std::stop_source source;
  auto cancelled = Send({1}, {.cancel = source.get_token()});
  auto kept = Send({2});
  model_->batches.Await(1);
  source.request_stop();
  model_->hold = false;
  EXPECT_TRUE(absl::IsCancelled(cancelled.get().status));
  EXPECT_THAT(Values(kept.get().outputs.at(0)), ElementsAre(4));
}

TEST_F(ExecutorTest, EveryJobIsAnsweredOnceUnderRandomUse) {
  Start({.engines = 2, .max_batch_size = 5, .batch_timeout = 1ms, .max_queue_size = 50});
  std::vector<std::atomic<int>> answers(3000);
  const auto use = [&](int thread) {
    Random random(thread);
    std::stop_source source;
    for (size_t i = thread; i < answers.size(); i += 3) {
      const float x = random.Integer(-1, 20);
      executor_->Submit({.inputs = {Rows({x})},
                         .priority = random.Integer(0, 2),
                         .finish_by = i % 7 == 0 ? clock_.Now() + 1ms : kNever,
                         .cancel = source.get_token(),
                         .done = [&, i, x](const Outcome& outcome) {
                           const bool right =
                               !outcome.status.ok() || Values(outcome.outputs[0]) == Floats{2 * x};
                           answers[i] += right ? 1 : 100;
                         }});
      if (random.Integer(0, 9) == 0) std::exchange(source, {}).request_stop();
      if (random.Integer(0, 9) == 0) clock_.Advance(300us);
    }
  };
  {
    const std::jthread a(use, 0), b(use, 1), c(use, 2);
  }
  executor_.reset();
  EXPECT_EQ(std::count(answers.begin(), answers.end(), 1), std::ssize(answers));
}

class SequencerTest : public ExecutorTest {
 protected:
  SequencerTest() {
    model_ = std::make_shared<FakeModel>(/*has_state=*/true);
    Start({.max_batch_size = 4});
    sequencer_.emplace(std::vector{*Carry::Find(model_->spec, "total", "new_total")},
                       Sequencer::Limits{.max_idle = 1s, .max_sequences = 3}, clock_);
  }

  std::future<Outcome> Step(SequenceStep step, float x) {
    std::future<Outcome> future;
    sequencer_->Add(std::move(step), With({.inputs = {Tensor(), Rows({x})}}, future),
                    [this](Job job) { executor_->Submit(std::move(job)); });
    return future;
  }

  static float Total(std::future<Outcome> future) { return Values(future.get().outputs.at(1))[0]; }

  std::optional<Sequencer> sequencer_;
};

TEST_F(SequencerTest, SequencesShareBatchesAndKeepTheirOwnState) {
  model_->hold = true;
  Step({"first", true, true}, 0);
  model_->batches.Await(1);
  Step({"a", true}, 1);
  auto a = Step({"a"}, 2);
  Step({"b", true}, 10);
  auto b = Step({"b"}, 20);
  model_->hold = false;
  EXPECT_EQ(Total(std::move(a)), 3);
  EXPECT_EQ(Total(std::move(b)), 30);
  EXPECT_EQ(model_->batches.Await()[1], (Floats{1, 10}));
}

TEST_F(SequencerTest, AFailedStepLeavesTheStateAndAStartResetsIt) {
  Step({"a", true}, 1);
  EXPECT_THAT(Step({"a"}, -1).get().status, IsError("negative"));
  EXPECT_EQ(Total(Step({"a"}, 2)), 3);
  EXPECT_EQ(Total(Step({"a", true}, 5)), 5);
}

TEST_F(SequencerTest, RefusesSequencesThatEndedIdledOrFindNoRoom) {
  EXPECT_THAT(Step({"a"}, 1).get().status, IsError("sequence a has not started"));
  Step({"a", true, true}, 1);
  EXPECT_THAT(Step({"a"}, 1).get().status, IsError("has ended"));
  for (const char* id : {"a", "b", "c"}) Step({id, true}, 1).wait();
  EXPECT_THAT(Step({"d", true}, 1).get().status, IsError("no room"));
  sequencer_->AwaitIdle();
  clock_.Advance(1s);
  EXPECT_EQ(Total(Step({"a"}, 1)), 2);
  clock_.Advance(1ns);
  EXPECT_THAT(Step({"b"}, 1).get().status, IsError("idle for too long"));
  EXPECT_OK(Step({"d", true}, 1).get().status);
}

}  // namespace

}  // namespace sluice::batching
