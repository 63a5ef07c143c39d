// A stream of requests to one model. infer_server.h makes sessions.
#ifndef SLUICE_RUNTIME_BATCHING_SESSION_H_
#define SLUICE_RUNTIME_BATCHING_SESSION_H_

#include <any>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "runtime/batching/clock.h"
#include "runtime/batching/session_desc.h"  // IWYU pragma: export
#include "runtime/batching/statistics.h"    // IWYU pragma: export

namespace sluice::batching {

class SharedExecutor;

struct Latencies {
  // Of samples.
  Latency preprocess;
  Latency queue;
  Latency predict;
  Latency postprocess;
  // From admission to response.
  Latency request;
};

// Thread-safe. Its own observer may call anything but the destructor, RequestSync and WaitTaskDone.
class Session {
 public:
  // For InferServer. Without an observer the session is synchronous.
  Session(SessionDesc desc, std::shared_ptr<SharedExecutor> executor,
          std::shared_ptr<Observer> observer);
  // Waits until every request is answered or discarded.
  ~Session();

  const std::string& name() const;
  bool is_synchronous() const { return observer() == nullptr; }
  Observer* observer() const;
  // Samples of sessions with the same one can meet in a batch.
  const SharedExecutor* executor() const;

  // Waits while the executor has no room, and fails with DeadlineExceeded after `timeout` of that.
  // Unless it fails, or the request is discarded, the observer gets exactly one response.
  absl::Status Request(Package package, std::any user_data = {}, Duration timeout = kForever);

  // `timeout` covers everything. After it the request is discarded.
  absl::StatusOr<Package> RequestSync(Package package, Duration timeout = kForever);

  // Returns once the requests with this tag that are pending now have been answered, and the
  // observer has returned. Meanwhile no sample waits for its batch to fill.
  absl::Status WaitTaskDone(std::string_view tag);

  // The requests with this tag that are pending get no response, and stop costing time.
  void DiscardTask(std::string_view tag);

  Latencies GetLatency() const;
  // Of one tag, or of all. Past 4,096 tags, those with nothing pending are forgotten.
  Throughput GetThroughput(std::optional<std::string_view> tag = std::nullopt) const;

 private:
  class Pipeline;

  std::unique_ptr<Pipeline> pipeline_;
};

}  // namespace sluice::batching

#endif  // SLUICE_RUNTIME_BATCHING_SESSION_H_
