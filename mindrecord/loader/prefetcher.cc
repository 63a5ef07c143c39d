#include "mindrecord/loader/prefetcher.h"

#include <pthread.h>
#include <unistd.h>

#include <condition_variable>
#include <mutex>
#include <optional>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

namespace sluice::mindrecord {

class Prefetcher::Team {
 public:
  explicit Team(const Prefetcher& owner)
      : read_(owner.read_),
        end_(owner.end_),
        slots_(owner.window_),
        begun_(owner.next_),
        taken_(owner.next_) {
    try {
      while (std::ssize(threads_) < owner.threads_) threads_.emplace_back(&Team::Work, this);
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): Take needs no thread.
    }
  }

  ~Team() {
    {
      const std::scoped_lock lock(mutex_);
      stopping_ = true;
    }
    has_room_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  bool inherited() const { return process_ != getpid(); }

  absl::Status Take(Chunk& chunk) {
    std::unique_lock lock(mutex_);
    Slot& slot = slots_[taken_ % slots_.size()];
    while (!slot.result) {
      // Reading beats waiting, and the order does not depend on who reads.
      if (CanBegin()) {
        ReadOne(lock);
      } else {
        has_result_.wait(lock);
      }
    }
    std::swap(chunk, slot.chunk);
    absl::Status result = *std::exchange(slot.result, std::nullopt);
    ++taken_;
    lock.unlock();
    has_room_.notify_one();
    return result;
  }

 private:
  struct Slot {
    Chunk chunk;
    std::optional<absl::Status> result;
  };

  bool CanBegin() const { return begun_ < end_ && begun_ - taken_ < std::ssize(slots_); }

  void ReadOne(std::unique_lock<std::mutex>& lock) {
    const int64_t index = begun_++;
    Slot& slot = slots_[index % slots_.size()];
    lock.unlock();
    absl::Status result = read_(index, slot.chunk);
    lock.lock();
    slot.result = std::move(result);
    if (index == taken_) has_result_.notify_one();
  }

  void Work() {
    pthread_setname_np(pthread_self(), "sluice-loader");
    std::unique_lock lock(mutex_);
    while (true) {
      has_room_.wait(lock, [&] { return stopping_ || CanBegin(); });
      if (stopping_) return;
      ReadOne(lock);
    }
  }

  const Read& read_;
  const int64_t end_;
  const pid_t process_ = getpid();
  std::vector<std::thread> threads_;

  std::mutex mutex_;  // Guards all below, but for a chunk while it is being read.
  std::condition_variable has_room_;
  std::condition_variable has_result_;
  std::vector<Slot> slots_;
  int64_t begun_;
  int64_t taken_;
  bool stopping_ = false;
};

Prefetcher::Prefetcher(int64_t first, int64_t end, int64_t window, int64_t threads, Read read)
    : next_(first), end_(end), window_(window), threads_(threads), read_(std::move(read)) {}

Prefetcher::~Prefetcher() { DropIfInherited(); }

absl::Status Prefetcher::Take(Chunk& chunk) {
  DropIfInherited();
  if (team_ == nullptr) team_ = std::make_unique<Team>(*this);
  ++next_;
  return team_->Take(chunk);
}

// Its threads are not in this process, and may have stopped anywhere, so it cannot be destroyed.
void Prefetcher::DropIfInherited() {
  if (team_ != nullptr && team_->inherited()) std::ignore = team_.release();
}

}  // namespace sluice::mindrecord
