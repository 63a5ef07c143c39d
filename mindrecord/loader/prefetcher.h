// Threads that read numbered chunks ahead of the one who takes them in order.
#ifndef SLUICE_MINDRECORD_LOADER_PREFETCHER_H_
#define SLUICE_MINDRECORD_LOADER_PREFETCHER_H_

#include <cstdint>
#include <functional>
#include <memory>

#include "absl/status/status.h"
#include "mindrecord/loader/chunk.h"

namespace sluice::mindrecord {

// One thread uses it at a time. In the child of a fork it starts over with new threads.
class Prefetcher {
 public:
  // Is called on many threads at once. The chunk holds what an earlier call left there.
  using Read = std::function<absl::Status(int64_t index, Chunk& chunk)>;

  // For chunks `first` to `end` - 1, of which at most `window` are begun and not yet taken.
  Prefetcher(int64_t first, int64_t end, int64_t window, int64_t threads, Read read);
  // Waits for the reads that have begun.
  ~Prefetcher();

  // Exchanges `chunk` for the next, and gives the result of its Read.
  absl::Status Take(Chunk& chunk);

 private:
  class Team;

  // Lets go of a team that is another process's.
  void DropIfInherited();

  int64_t next_;
  int64_t end_;
  int64_t window_;
  int64_t threads_;
  Read read_;
  std::unique_ptr<Team> team_;
};

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_LOADER_PREFETCHER_H_
