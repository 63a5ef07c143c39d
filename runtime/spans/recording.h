// Collecting the spans and counters of all the threads of the process.
#ifndef SLUICE_RUNTIME_SPANS_RECORDING_H_
#define SLUICE_RUNTIME_SPANS_RECORDING_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "runtime/spans/span.h"

namespace sluice {

struct SpanEvent {
  const SpanLabel* label = nullptr;
  int64_t begin_ns = 0;     // Since the first Recording of the process began.
  int64_t duration_ns = 0;  // Negative for a counter.
  int64_t value = kNoSpanValue;

  bool is_counter() const { return duration_ns < 0; }
  int64_t end_ns() const { return begin_ns + duration_ns; }
};

// It is called on one thread at a time, though not always the same, and must not use a Recording.
class SpanSink {
 public:
  virtual ~SpanSink() = default;

  // A span comes some time after it has ended, in no particular order.
  virtual void Take(int64_t thread, std::string_view thread_name,
                    std::span<const SpanEvent> events) = 0;
  // Follows each round of calls to Take. `dropped` counts the events that have found the buffers
  // full since the recording began.
  virtual void EndRound(int64_t dropped) = 0;
};

// While one exists, spans are recorded, and a background thread passes them on within 200 ms.
// There may be several, and then each gets everything. In a forked child, those of the parent do
// nothing.
class Recording {
 public:
  // `sink` must outlive the Recording.
  explicit Recording(SpanSink& sink);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording();  // Flushes.

  // Passes on every span that has ended.
  void Flush();

  // Spans cost nothing while all Recordings are paused.
  void SetPaused(bool paused);
};

}  // namespace sluice

#endif  // SLUICE_RUNTIME_SPANS_RECORDING_H_
