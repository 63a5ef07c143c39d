// A child can use an operator that another thread was running at the fork.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <latch>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "graph_engine/ops/ml/lazy.h"
#include "graph_engine/testing/graphs.h"
#include "graph_engine/testing/operators.h"
#include "runtime/testing/test.h"

namespace sluice {
namespace {

template <typename Check>
bool HoldsInAChild(const Check& check) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);  // It ends a child that hangs.
    _exit(check() ? 0 : 1);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

TEST(ForkTest, WaitsForAMatch) {
  // The pattern has so many states that RE2 is always adding one, under its lock.
  std::string text(5000, 'a');
  for (std::minstd_rand random(text.size()); char& letter : text) letter += random() / 8 % 2;
  const std::vector inputs = {Tensor::FromStrings({1}, {text}).value()};
  for (
      const char* body :
      {R"(y = RegexFullMatch(x) {pattern="[ab]*a[ab]{14}"})",
       R"(y = "com.microsoft::Tokenizer"(x) {tokenexp="[ab]*a[ab]{14}", mark=0, mincharnum=1, pad_value=""})"}) {
    const Model model = TestModel(GraphText("x: string[1]", body)).value();
    const auto run = [&] { return RunOnce(model, inputs).ok(); };
    std::atomic<bool> has_run = false;
    const std::jthread other([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) {
        EXPECT_TRUE(run());
        has_run = true;
        has_run.notify_one();
      }
    });
    has_run.wait(false);
    for (int i = 0; i < 3; ++i) ASSERT_TRUE(HoldsInAChild(run)) << body;
  }
}

TEST(ForkTest, WaitsForATable) {
  const ml::Lazy<std::vector<int>> outer;
  const ml::Lazy<int> inner;
  std::atomic<bool> has_begun = false;
  const auto make = [&] {
    has_begun = true;
    has_begun.notify_one();
    std::vector<int> table(1 << 24);
    table.back() = inner.Get([] { return 7; });
    return table;
  };
  // To TSan in the child, a thread that ended before the fork and was not joined is a leak.
  std::latch forked(1);
  const std::jthread other([&] {
    outer.Get(make);
    forked.wait();
  });
  has_begun.wait(false);
  EXPECT_TRUE(HoldsInAChild([&] { return outer.Get(make).back() == 7; }));
  forked.count_down();
}

}  // namespace
}  // namespace sluice
