#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <latch>
#include <limits>
#include <memory>
#include <thread>
#include <vector>

#include "runtime/base/file.h"
#include "runtime/testing/test.h"
#include "runtime/threads/cores.h"
#include "runtime/threads/float_mode.h"
#include "runtime/threads/thread_pool.h"

namespace sluice {
namespace {

using ::testing::Each;

TEST(ThreadPoolTest, RunsEveryTaskOnceOnExclusiveThreadIndices) {
  for (int threads : {1, 2, 3, 64}) {
    ThreadPool pool(threads);
    for (int count = 0; count < 200; ++count) {
      std::vector<int> runs(count);
      std::vector<std::atomic<int>> inside(threads);
      pool.ForEach(count, [&](int64_t index, int thread) {
        EXPECT_EQ(inside.at(thread)++, 0);
        ++runs[index];
        --inside[thread];
      });
      ASSERT_THAT(runs, Each(1));
    }
  }
}

TEST(ThreadPoolTest, AllThreadsWorkAtOnceAndFlushDenormals) {
  ThreadPool pool(4);
  const ScopedFloatMode mode;
  std::latch everyone(4);
  std::vector<float> halves(4, std::numeric_limits<float>::min());
  pool.ForEach(4, [&](int64_t index, int) {
    everyone.arrive_and_wait();
    halves[index] *= 0.5F;
  });
  EXPECT_THAT(halves, Each(0.0F));
}

TEST(ThreadPoolTest, OverlappingAndNestedLoopsFinish) {
  ThreadPool pool(3);
  std::atomic<int> total = 0;
  const auto work = [&] {
    for (int round = 0; round < 100; ++round) {
      pool.ForEach(5, [&](int64_t, int) { pool.ForEach(4, [&](int64_t, int) { ++total; }); });
    }
  };
  std::thread other(work);
  work();
  other.join();
  EXPECT_EQ(total, 2 * 100 * 5 * 4);
}

TEST(ThreadPoolTest, RangesDivideEvenlyOverAnyThreadCount) {
  for (int threads : {2, 64}) {
    ThreadPool pool(threads);
    const int64_t parts = pool.TaskCount(10'007 * 1000);
    EXPECT_EQ(parts % threads, 0);
    std::vector<int> runs(10'007);
    pool.ForRanges(10'007, 1000, [&](Range range, int) {
      EXPECT_NEAR(range.size(), 10'007.0 / parts, 1.0);
      for (int64_t i = range.begin; i < range.end; ++i) ++runs[i];
    });
    EXPECT_THAT(runs, Each(1));
    EXPECT_EQ(pool.TaskCount(100), 1);
  }
}

TEST(ThreadPoolTest, HasAllItsThreadsAfterAForkInTheMiddleOfALoop) {
  if (__has_feature(thread_sanitizer)) GTEST_SKIP() << "TSan lets a forked child start no thread";
  auto pool = std::make_unique<ThreadPool>(3);
  auto unused = std::make_unique<ThreadPool>(2);
  std::latch inside(4);
  std::latch forked(1);
  std::thread other([&] {
    pool->ForEach(3, [&](int64_t, int) {
      inside.count_down();
      forked.wait();
    });
  });
  inside.arrive_and_wait();
  const pid_t child = fork();
  if (child == 0) {
    alarm(30);
    std::latch everyone(3);
    pool->ForEach(3, [&](int64_t, int) { everyone.arrive_and_wait(); });
    pool.reset();
    unused.reset();
    _exit(0);
  }
  forked.count_down();
  other.join();
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

TEST(ThreadPoolTest, WorksWhenNoThreadCanBeStarted) {
  pthread_attr_t usual;
  pthread_attr_t impossible;
  ASSERT_EQ(pthread_getattr_default_np(&usual), 0);
  ASSERT_EQ(pthread_attr_init(&impossible), 0);
  ASSERT_EQ(pthread_attr_setstacksize(&impossible, size_t{1} << 60), 0);
  ASSERT_EQ(pthread_setattr_default_np(&impossible), 0);
  ThreadPool pool(4);
  std::vector<int> threads(100, -1);
  pool.ForEach(100, [&](int64_t index, int thread) { threads[index] = thread; });
  ASSERT_EQ(pthread_setattr_default_np(&usual), 0);
  EXPECT_THAT(threads, Each(0));
}

TEST(FloatModeTest, RestoresTheCallersMode) {
  volatile float smallest = std::numeric_limits<float>::min();
  volatile float half = 1;
  {
    const ScopedFloatMode mode;
    half = smallest * 0.5F;
  }
  EXPECT_EQ(half, 0.0F);
  EXPECT_GT(smallest * 0.5F, 0.0F);
}

std::optional<int> LimitWith(const std::vector<std::pair<std::string, std::string>>& files) {
  const std::filesystem::path root = TestDirectory();
  for (const auto& [path, text] : files) {
    std::filesystem::create_directories((root / path).parent_path());
    EXPECT_OK(WriteFileAtomically(root / path, text));
  }
  return CgroupCoreLimit(root);
}

TEST(CoresTest, TakesTheTightestQuotaOfTheGroupAndItsAncestors) {
  EXPECT_EQ(LimitWith({{"proc/self/cgroup", "0::/pod/box\n"},
                       {"sys/fs/cgroup/pod/cpu.max", "250000 100000\n"},
                       {"sys/fs/cgroup/pod/box/cpu.max", "800000 100000\n"}}),
            3);
  EXPECT_EQ(LimitWith({{"proc/self/cgroup", "5:memory:/box\n4:cpu,cpuacct:/box\n"},
                       {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000\n"},
                       {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n"}}),
            1);
  EXPECT_EQ(LimitWith({{"proc/self/cgroup", "0::/\n"}, {"sys/fs/cgroup/cpu.max", "max 100000\n"}}),
            std::nullopt);
}

}  // namespace
}  // namespace sluice
