#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <latch>
#include <map>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "runtime/spans/buffers.h"
#include "runtime/spans/recording.h"
#include "runtime/spans/span.h"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

using testing::ElementsAre;

// For reading once its Recording has ended.
struct Events : SpanSink {
  void Take(int64_t thread, std::string_view name, std::span<const SpanEvent> events) override {
    thread_names[thread] = name;
    all.insert(all.end(), events.begin(), events.end());
  }
  void EndRound(int64_t count) override { dropped = count; }

  std::vector<std::string_view> Names() {
    std::ranges::stable_sort(all, {}, &SpanEvent::begin_ns);
    std::vector<std::string_view> names;
    names.reserve(all.size());
    for (const SpanEvent& event : all) names.push_back(event.label->name);
    return names;
  }

  std::vector<SpanEvent> all;
  std::map<int64_t, std::string> thread_names;
  int64_t dropped = 0;
};

TEST(SpansTest, SpansNestAndCarryTheirValues) {
  Events events;
  {
    const Recording recording(events);
    SLUICE_SPAN("test", "outer");
    SLUICE_SPAN("test", "inner", 7);
    SLUICE_COUNTER("test", "depth", -2);
  }
  ASSERT_THAT(events.Names(), ElementsAre("outer", "inner", "depth"));
  const auto& all = events.all;
  EXPECT_EQ(all[0].value, kNoSpanValue);
  EXPECT_EQ(all[1].value, 7);
  EXPECT_LE(all[1].end_ns(), all[0].end_ns());
  EXPECT_FALSE(all[1].is_counter());
  EXPECT_TRUE(all[2].is_counter());
  EXPECT_EQ(all[2].value, -2);
}

TEST(SpansTest, DurationsAreThoseOfTheSystemsClock) {
  using Clock = std::chrono::steady_clock;
  Events events;
  Clock::duration around;
  {
    const Recording recording(events);
    const Clock::time_point before = Clock::now();
    {
      SLUICE_SPAN("test", "spin");
      for (const auto end = Clock::now() + std::chrono::milliseconds(5); Clock::now() < end;) {
      }
    }
    around = Clock::now() - before;
  }
  ASSERT_EQ(events.all.size(), 1);
  EXPECT_GT(events.all[0].duration_ns, 0.99 * 5e6);
  EXPECT_LT(events.all[0].duration_ns, 1.01 * std::chrono::nanoseconds(around).count());
}

TEST(SpansTest, ARecordingGetsOnlyWhatBeginsWhileItRuns) {
  static constexpr SpanLabel kStraddling = {"test", "straddling"};
  Events first;
  Events second;
  SLUICE_COUNTER("test", "before", (ADD_FAILURE(), 0));
  {
    std::optional<Recording> one(first);
    one->SetPaused(true);
    SLUICE_COUNTER("test", "paused", 0);
    one->SetPaused(false);
    std::optional<Span> span(kStraddling);
    const Recording two(second);
    span.reset();
    SLUICE_COUNTER("test", "both", 0);
    one.reset();
    SLUICE_COUNTER("test", "last", 0);
  }
  EXPECT_FALSE(IsRecording());
  EXPECT_THAT(first.Names(), ElementsAre("straddling", "both"));
  EXPECT_THAT(second.Names(), ElementsAre("both", "last"));
}

TEST(SpansTest, ThreadsThatComeAndGoLoseNothingAndGiveTheirBuffersBack) {
  constexpr int kWaves = 1100;  // In all, more threads than there are chunks.
  constexpr int kThreads = 4;
  Events events;
  int64_t expected = 0;
  {
    Recording recording(events);
    for (int wave = 0; wave < kWaves; ++wave) {
      std::vector<std::jthread> threads;
      for (int i = 0; i < kThreads; ++i) {
        const int count = wave % 100 == 0 ? 1000 : 1;
        threads.emplace_back([first = expected, count] {
          pthread_setname_np(pthread_self(), "helper");
          for (int n = 0; n < count; ++n) {
            SLUICE_SPAN("test", "work", first + n);
          }
        });
        expected += count;
      }
      recording.Flush();
    }
  }
  EXPECT_EQ(events.dropped, 0);
  ASSERT_EQ(events.all.size(), expected);
  std::ranges::sort(events.all, {}, &SpanEvent::value);
  for (int64_t i = 0; i < expected; ++i) ASSERT_EQ(events.all[i].value, i);
  EXPECT_THAT(events.thread_names, testing::Each(testing::Pair(testing::_, "helper")));
}

TEST(SpansTest, AStalledSinkStopsNobodyAndEveryDropIsCounted) {
  struct Stalled : SpanSink {
    void Take(int64_t, std::string_view, std::span<const SpanEvent> events) override {
      resume.wait();
      taken += std::ssize(events);
    }
    void EndRound(int64_t count) override { dropped = count; }
    std::latch resume{1};
    int64_t taken = 0;
    int64_t dropped = 0;
  } sink;
  constexpr int64_t kSpans = 1'200'000;
  {
    Recording recording(sink);
    for (int64_t i = 0; i < kSpans; ++i) SLUICE_COUNTER("test", "flood", i);
    sink.resume.count_down();
    recording.Flush();
    SLUICE_COUNTER("test", "after", 0);
  }
  EXPECT_GT(sink.taken, 1'000'000);
  EXPECT_GT(sink.dropped, 0);
  EXPECT_EQ(sink.taken + sink.dropped, kSpans + 1);
}

TEST(SpansTest, OnlyABurstWakesTheBackgroundThread) {
  Events events;
  const Recording recording(events);
  const uint32_t before = spans_internal::Rings();
  for (int i = 0; i < 1000; ++i) SLUICE_COUNTER("test", "few", i);
  EXPECT_EQ(spans_internal::Rings(), before);
  for (int i = 0; i < 1'000'000 && spans_internal::Rings() == before; ++i)
    SLUICE_COUNTER("test", "burst", i);
  EXPECT_NE(spans_internal::Rings(), before);
}

TEST(SpansTest, AnInternedLabelOutlivesItsText) {
  const SpanLabel& label =
      InternLabel({std::string("step"), std::string(100, 'n'), std::string("Conv")});
  EXPECT_EQ(label.name, std::string(100, 'n'));
  EXPECT_EQ(&label, &InternLabel(label));
  EXPECT_NE(&label, &InternLabel({"step", label.name, "Relu"}));
}

TEST(SpansTest, AForkedChildRecordsNothingOfItsParents) {
  Events events;
  std::optional<Recording> recording(events);
  SLUICE_COUNTER("test", "parent", 0);
  const pid_t child = fork();
  if (child == 0) {
    const bool was_recording = IsRecording();
    const size_t seen = events.all.size();
    recording.reset();
    bool fine = !was_recording && events.all.size() == seen;
#if !__has_feature(thread_sanitizer)  // It allows no new thread after a fork.
    Events own;
    recording.emplace(own);
    SLUICE_COUNTER("test", "child", 0);
    recording.reset();
    fine &= own.Names() == std::vector<std::string_view>{"child"} &&
            own.thread_names.contains(getpid());
#endif
    _exit(fine ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  recording.reset();
  EXPECT_THAT(events.Names(), ElementsAre("parent"));
}

}  // namespace
}  // namespace sluice
