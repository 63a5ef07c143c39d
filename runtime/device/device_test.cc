#include "runtime/device/device.h"

#include <future>
#include <numeric>
#include <vector>

#include "runtime/testing/test.h"

namespace sluice {
namespace {

using testing::ElementsAre;

Stream::Task Append(std::vector<int>& log, int value) {
  return [&log, value] {
    log.push_back(value);
    return absl::OkStatus();
  };
}

// Holds `stream` until the promise is kept.
std::promise<void> Hold(Stream& stream) {
  std::promise<void> release;
  stream.Enqueue([released = release.get_future()] {
    released.wait();
    return absl::OkStatus();
  });
  return release;
}

TEST(StreamTest, WorkRunsInOrderAndEndsBeforeTheStreamDoes) {
  std::vector<int> log;
  std::vector<int> expected(500);
  std::iota(expected.begin(), expected.end(), 0);
  std::unique_ptr<Stream> stream = CpuDevice().CreateStream();
  EXPECT_OK(stream->Synchronize());
  for (int value : expected) stream->Enqueue(Append(log, value));
  const std::shared_ptr<const Event> end = stream->Record();
  stream.reset();
  EXPECT_EQ(log, expected);
  EXPECT_TRUE(end->IsDone());
}

TEST(StreamTest, StreamsAreApartUntilAnEventLinksThem) {
  std::vector<int> log;
  const auto a = CpuDevice().CreateStream();
  const auto b = CpuDevice().CreateStream();
  std::promise<void> release = Hold(*a);
  a->Enqueue(Append(log, 2));
  b->Enqueue(Append(log, 1));
  EXPECT_OK(b->Synchronize());
  b->Wait(a->Record());
  b->Enqueue(Append(log, 3));
  const std::shared_ptr<const Event> end = b->Record();
  EXPECT_FALSE(end->IsDone());
  release.set_value();
  EXPECT_OK(end->Synchronize());
  EXPECT_THAT(log, ElementsAre(1, 2, 3));
}

TEST(StreamTest, AnErrorStaysSetAndReachesWhatWaits) {
  std::vector<int> log;
  const auto a = CpuDevice().CreateStream();
  const auto b = CpuDevice().CreateStream();
  a->Enqueue(Append(log, 1));
  const std::shared_ptr<const Event> before = a->Record();
  a->Enqueue([] { return Internal("broken"); });
  a->Enqueue(Append(log, 2));
  b->Wait(a->Record());
  b->Enqueue(Append(log, 3));
  EXPECT_THAT(b->Synchronize(), IsError("broken"));
  EXPECT_THAT(a->Synchronize(), IsError("broken"));
  EXPECT_OK(before->Synchronize());
  EXPECT_THAT(log, ElementsAre(1));
}

TEST(StreamTest, ACopyTakesItsTurn) {
  const auto stream = CpuDevice().CreateStream();
  const Tensor from = Tensor::From<float>({2}, {0, 0});
  ASSERT_OK_AND_ASSIGN(const Tensor to, stream->device().Allocate(DType::kFloat32, {2}));
  std::promise<void> release = Hold(*stream);
  stream->Copy(from, to);
  from.data<float>()[1] = 7;
  release.set_value();
  ASSERT_OK(stream->Synchronize());
  EXPECT_THAT(to.values<float>(), ElementsAre(0, 7));
  stream->Copy(Tensor::From<float>({1}, {0}), to);
  EXPECT_THAT(stream->Synchronize(), IsError("found float32[1] and float32[2]"));
}

TEST(StreamTest, MissingWorkIsAnError) {
  const auto a = CpuDevice().CreateStream();
  const auto b = CpuDevice().CreateStream();
  a->Enqueue(nullptr);
  b->Wait(nullptr);
  EXPECT_THAT(a->Synchronize(), IsError("a task is empty"));
  EXPECT_THAT(b->Synchronize(), IsError("expected an event"));
}

TEST(StreamTest, ATaskCannotWaitForItself) {
  const auto stream = CpuDevice().CreateStream();
  stream->Enqueue([&] { return stream->Synchronize(); });
  EXPECT_THAT(stream->Synchronize(), IsError("cannot wait for the rest of its own stream"));
}

TEST(StreamTest, ATaskMayDestroyItsStream) {
  std::vector<int> log;
  std::unique_ptr<Stream> stream = CpuDevice().CreateStream();
  std::promise<void> release = Hold(*stream);
  stream->Enqueue([&] {
    stream.reset();
    return absl::OkStatus();
  });
  stream->Enqueue(Append(log, 1));
  const std::shared_ptr<const Event> end = stream->Record();
  release.set_value();
  EXPECT_OK(end->Synchronize());
  EXPECT_THAT(log, ElementsAre(1));
}

}  // namespace
}  // namespace sluice
