#include <condition_variable>
#include <cstdint>
#include <cstring>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

#include "absl/base/no_destructor.h"
#include "runtime/base/status.h"
#include "runtime/device/device.h"

namespace sluice {
namespace {

// What a stream shares with its thread and its events. Tasks are numbered from 1.
struct Queue {
  std::mutex mutex;
  std::condition_variable task_added;
  std::condition_variable task_ended;
  std::deque<Stream::Task> waiting;
  int64_t added = 0;
  int64_t ended = 0;
  int64_t succeeded = 0;
  absl::Status error;  // Of the task after those that succeeded.
  bool closed = false;
};

thread_local const Queue* served_queue = nullptr;

void Serve(const std::shared_ptr<Queue>& queue) {
  served_queue = queue.get();
  std::unique_lock lock(queue->mutex);
  while (true) {
    queue->task_added.wait(lock, [&] { return !queue->waiting.empty() || queue->closed; });
    if (queue->waiting.empty()) return;
    Stream::Task task = std::move(queue->waiting.front());
    queue->waiting.pop_front();
    absl::Status status = queue->error;
    lock.unlock();
    if (status.ok()) status = task ? std::move(task)() : InvalidArgument("a task is empty");
    task = nullptr;  // What it holds may use the stream as it is destroyed.
    lock.lock();
    ++queue->ended;
    queue->succeeded += status.ok();
    queue->error = std::move(status);
    queue->task_ended.notify_all();
  }
}

class CpuEvent final : public Event {
 public:
  CpuEvent(std::shared_ptr<Queue> queue, int64_t tasks) : queue_(std::move(queue)), tasks_(tasks) {}

  bool IsDone() const override {
    const std::lock_guard lock(queue_->mutex);
    return queue_->ended >= tasks_;
  }

  absl::Status Synchronize() const override {
    std::unique_lock lock(queue_->mutex);
    if (served_queue == queue_.get() && queue_->ended < tasks_) {
      return absl::FailedPreconditionError("a task cannot wait for the rest of its own stream");
    }
    queue_->task_ended.wait(lock, [&] { return queue_->ended >= tasks_; });
    return queue_->succeeded >= tasks_ ? absl::OkStatus() : queue_->error;
  }

 private:
  const std::shared_ptr<Queue> queue_;
  const int64_t tasks_;
};

absl::Status CopyNow(const Tensor& from, const Tensor& to) {
  if (!SameType(from, to) || IsIndirect(from.dtype())) {
    return InvalidArgument("expected to copy between tensors of numbers of one type, found ",
                           from.TypeString(), " and ", to.TypeString());
  }
  if (from.size() == 0) return absl::OkStatus();
  if (!from.has_data() || !to.has_data()) return InvalidArgument("a tensor to copy has no data");
  std::memmove(to.bytes(), from.bytes(), from.byte_size());
  return absl::OkStatus();
}

class CpuStream final : public Stream {
 public:
  ~CpuStream() override {
    {
      const std::lock_guard lock(queue_->mutex);
      queue_->closed = true;
    }
    queue_->task_added.notify_one();
    if (served_queue == queue_.get()) thread_.detach();
    if (thread_.joinable()) thread_.join();
  }

  Device& device() const override { return CpuDevice(); }

  void Enqueue(Task task) override {
    const std::lock_guard lock(queue_->mutex);
    if (queue_->added++ == 0) thread_ = std::thread(Serve, queue_);
    queue_->waiting.push_back(std::move(task));
    queue_->task_added.notify_one();
  }

  void Copy(Tensor from, Tensor to) override {
    Enqueue([from = std::move(from), to = std::move(to)] { return CopyNow(from, to); });
  }

  std::shared_ptr<const Event> Record() override {
    const std::lock_guard lock(queue_->mutex);
    return std::make_shared<CpuEvent>(queue_, queue_->added);
  }

  void Wait(std::shared_ptr<const Event> event) override {
    Enqueue([event = std::move(event)] {
      return event ? event->Synchronize() : InvalidArgument("expected an event, found null");
    });
  }

 private:
  const std::shared_ptr<Queue> queue_ = std::make_shared<Queue>();
  std::thread thread_;
};

class Cpu final : public Device {
 public:
  std::string_view name() const override { return "cpu"; }

  absl::StatusOr<Tensor> Allocate(DType dtype, Shape shape) override {
    return Tensor::Allocate(dtype, std::move(shape));
  }

  std::unique_ptr<Stream> CreateStream() override { return std::make_unique<CpuStream>(); }
};

}  // namespace

Device& CpuDevice() {
  static absl::NoDestructor<Cpu> cpu;
  return *cpu;
}

}  // namespace sluice
