// The spans of loading a model and of running it again and again, in bounded memory.
#ifndef SLUICE_GRAPH_ENGINE_PROFILE_SPAN_LOG_H_
#define SLUICE_GRAPH_ENGINE_PROFILE_SPAN_LOG_H_

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "profiling/trace.h"
#include "runtime/spans/recording.h"

namespace sluice {

// The steps that count are those of the thread that made it.
class SpanLog final : public SpanSink {
 public:
  // Some 10 MB. Later spans are still counted, but not kept.
  static constexpr size_t kMaxSlices = 200'000;

  // What has come since the last one.
  struct Stretch {
    std::vector<double> step_ns;  // By the step's number, with its subgraphs.
    size_t first_slice = 0;
    size_t end_slice = 0;
  };

  SpanLog();

  void Take(int64_t thread, std::string_view name, std::span<const SpanEvent> events) override;
  void EndRound(int64_t dropped) override;

  // The trace keeps only whole stretches, but for the first two, which it keeps as far as they fit.
  Stretch EndStretch(size_t steps);

  // For when the recording has ended.
  int64_t dropped() const { return dropped_; }
  profiling::Trace& trace() { return trace_; }

 private:
  void Keep(int64_t thread, const SpanEvent& event);

  const int64_t own_thread_;
  std::mutex mutex_;
  Stretch stretch_;
  int64_t stretches_ = 0;
  bool full_ = false;
  int64_t dropped_ = 0;
  profiling::Trace trace_;
  absl::flat_hash_map<const SpanLabel*, int32_t> labels_;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_PROFILE_SPAN_LOG_H_
