// Work that is done side by side, and handed over in order.
#ifndef SLUICE_GRAPH_ENGINE_SCORING_IN_ORDER_H_
#define SLUICE_GRAPH_ENGINE_SCORING_IN_ORDER_H_

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "runtime/threads/thread_pool.h"

namespace sluice {

// Lets the other lanes carry on while one has an item a few times slower than most.
inline constexpr int64_t kPendingItemsPerLane = 4;

// Calls `produce` for each index in [0, count) on `lanes` threads, the caller's among them, and
// `consume` on each result in the order of the indices, one call at a time. Calls of `produce` that
// overlap have different `lane`s. At most kPendingItemsPerLane * lanes items are begun and not yet
// consumed. The first error of `consume` ends the work.
template <typename Item>
absl::Status ProduceInOrder(int64_t count, int lanes,
                            absl::FunctionRef<Item(int64_t index, int lane)> produce,
                            absl::FunctionRef<absl::Status(Item&)> consume) {
  const int64_t window = kPendingItemsPerLane * lanes;
  std::mutex mutex;  // Guards all below.
  std::condition_variable has_room;
  std::vector<std::optional<Item>> finished(window);
  int64_t begun = 0;
  int64_t consumed = 0;
  absl::Status status;

  ThreadPool(lanes).ForEach(lanes, [&](int64_t lane, int /*thread*/) {
    std::unique_lock lock(mutex);
    while (true) {
      has_room.wait(lock, [&] { return !status.ok() || begun - consumed < window; });
      if (!status.ok() || begun == count) return;
      const int64_t index = begun++;
      lock.unlock();
      Item item = produce(index, static_cast<int>(lane));
      lock.lock();
      finished[index % window] = std::move(item);
      // The next item leaves its place before the lock is released, so no other lane gets in here.
      while (status.ok() && finished[consumed % window]) {
        Item next = *std::exchange(finished[consumed % window], std::nullopt);
        lock.unlock();
        absl::Status result = consume(next);
        lock.lock();
        status = std::move(result);
        ++consumed;
        has_room.notify_all();
      }
    }
  });
  return status;
}

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_SCORING_IN_ORDER_H_
