// A clock, a model and an observer that tests control.
#ifndef SLUICE_RUNTIME_BATCHING_TESTING_H_
#define SLUICE_RUNTIME_BATCHING_TESTING_H_

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <thread>
#include <utility>
#include <vector>

#include "runtime/base/status.h"
#include "runtime/batching/clock.h"
#include "runtime/batching/predictor.h"

namespace sluice::batching {

// It moves only when told, and rings its alarms on the thread that tells it.
class FakeClock final : public Clock {
 public:
  Time Now() const override { return now_; }

  void Advance(Duration time) {
    const std::lock_guard one_at_a_time(advancing_);
    std::unique_lock lock(mutex_);
    now_ = Now() + time;
    RingDue(lock);
  }

  // Until an alarm is set for exactly this far ahead.
  void AwaitAlarm(Duration ahead) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return NextAlarm() == Now() + ahead; });
  }

 private:
  std::mutex advancing_;
  std::atomic<Time> now_ = Time() + std::chrono::hours(1);
};

// A list that threads add to, and that a test waits on.
template <typename T>
class Log {
 public:
  void Add(T item) {
    const std::lock_guard lock(mutex_);
    items_.push_back(std::move(item));
    added_.notify_all();
  }

  // All that it has, once that is at least `count`.
  std::vector<T> Await(size_t count = 0) {
    std::unique_lock lock(mutex_);
    added_.wait(lock, [&] { return items_.size() >= count; });
    return items_;
  }

 private:
  std::mutex mutex_;
  std::condition_variable added_;
  std::vector<T> items_;
};

inline Tensor Rows(const std::vector<float>& values) {
  return Tensor::From({std::ssize(values), 1}, values);
}

inline std::vector<float> Values(const Tensor& tensor) {
  return {tensor.values<float>().begin(), tensor.values<float>().end()};
}

// y = 2x on float32[rows,columns], and an error if an element is negative. With state, it takes a
// total as well, adds x to it, and returns that twice.
class FakeModel final : public Predictor {
 public:
  explicit FakeModel(bool has_state = false) {
    const auto port = [](const char* name) {
      return TensorSpec{name, DType::kFloat32, Shape{-1, -1}, 0};
    };
    spec = {{port("x")}, {port("y")}};
    if (has_state) spec = {{port("total"), port("x")}, {port("new_total"), port("y")}};
  }

  const Signature& signature() const override { return spec; }
  std::unique_ptr<Engine> NewEngine() const override {
    ++engines;
    return std::make_unique<FakeEngine>(*this);
  }

  Signature spec;
  // While set, a run that has begun does not end, unless it is stopped.
  std::atomic<bool> hold = false;
  std::function<void()> on_run;
  mutable Log<std::vector<float>> batches;  // The x of each, as it begins.
  mutable std::atomic<int> engines = 0;

 private:
  class FakeEngine final : public Engine {
   public:
    explicit FakeEngine(const FakeModel& model) : model_(model) {}

    absl::StatusOr<std::vector<Tensor>> Predict(std::span<const Tensor> inputs,
                                                const std::atomic<bool>& stop) override {
      std::vector<float> y = Values(inputs.back());
      model_.batches.Add(y);
      while (model_.hold && !stop) std::this_thread::yield();
      if (stop) return absl::CancelledError();
      if (model_.on_run) model_.on_run();
      if (std::ranges::any_of(y, [](float x) { return x < 0; })) return InvalidArgument("negative");
      for (size_t i = 0; i < y.size(); ++i) y[i] += inputs.front().data<float>()[i];
      return std::vector<Tensor>(inputs.size(), Tensor::From(inputs.back().shape(), y));
    }

   private:
    const FakeModel& model_;
  };
};

}  // namespace sluice::batching

#endif  // SLUICE_RUNTIME_BATCHING_TESTING_H_
