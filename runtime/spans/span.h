// Marking where time goes. recording.h collects what is marked.
//
//   void Decode(const Batch& batch) {
//     SLUICE_SPAN("scoring", "decode", batch.size());  // Lasts to the end of the scope.
//     SLUICE_COUNTER("scoring", "batches waiting", queue.size());
//   }
//
// While nothing records, each costs a load and a branch. Otherwise it appends 32 bytes to its
// thread's own buffer, and never locks, allocates, formats or waits. A trace calls a thread what
// pthread_setname_np had named it by its first span.
#ifndef SLUICE_RUNTIME_SPANS_SPAN_H_
#define SLUICE_RUNTIME_SPANS_SPAN_H_

#include <atomic>
#include <chrono>
#include <cstdint>
#include <limits>
#include <string_view>

// `category` and `name` are literals. A number may follow, which the trace shows with the span.
#define SLUICE_SPAN(category, name, ...) \
  SLUICE_SPAN_NUMBERED(__LINE__, category, name __VA_OPT__(, ) __VA_ARGS__)

// Says that the counter has this value from now on. `value` is evaluated only while recording.
#define SLUICE_COUNTER(category, name, value)                               \
  do {                                                                      \
    static constexpr ::sluice::SpanLabel sluice_label = {category, name};   \
    if (::sluice::IsRecording()) ::sluice::SetCounter(sluice_label, value); \
  } while (false)

#define SLUICE_SPAN_NUMBERED(line, ...) SLUICE_SPAN_DECLARE(line, __VA_ARGS__)
#define SLUICE_SPAN_DECLARE(line, category, name, ...)                         \
  static constexpr ::sluice::SpanLabel sluice_label_##line = {category, name}; \
  const ::sluice::Span sluice_span_##line(sluice_label_##line __VA_OPT__(, ) __VA_ARGS__)

namespace sluice {

// Only its address is recorded, so it must last for ever: it is static, or comes from InternLabel.
struct SpanLabel {
  std::string_view category;
  std::string_view name;
  std::string_view detail;
};

// A lasting copy, for text that is not static. Equal labels share one. It locks and allocates.
const SpanLabel& InternLabel(const SpanLabel& label);

inline constexpr int64_t kNoSpanValue = std::numeric_limits<int64_t>::min();

namespace spans_internal {

extern std::atomic<bool> recording;

// An `end` of 0 marks a counter.
void Append(const SpanLabel& label, uint64_t begin, uint64_t end, int64_t value);

}  // namespace spans_internal

inline bool IsRecording() { return spans_internal::recording.load(std::memory_order_relaxed); }

// The cheapest clock that all cores share. It is never 0.
inline uint64_t ReadTicks() {
#ifdef __x86_64__
  return __builtin_ia32_rdtsc();
#else
  return std::chrono::steady_clock::now().time_since_epoch().count();
#endif
}

// The time from its construction to its destruction, both on one thread.
class Span {
 public:
  explicit Span(const SpanLabel& label, int64_t value = kNoSpanValue)
      : label_(label), value_(value) {
    if (IsRecording()) [[unlikely]] {
      begin_ = ReadTicks();
    }
  }
  explicit Span(const SpanLabel&& label, int64_t value = kNoSpanValue) = delete;
  Span(const Span&) = delete;
  Span& operator=(const Span&) = delete;
  ~Span() {
    if (begin_ != 0) [[unlikely]] {
      spans_internal::Append(label_, begin_, ReadTicks(), value_);
    }
  }

  // For a number that is known only at the end.
  void set_value(int64_t value) { value_ = value; }
  // Leaves this span out.
  void Cancel() { begin_ = 0; }

 private:
  const SpanLabel& label_;
  int64_t value_;
  uint64_t begin_ = 0;
};

inline void SetCounter(const SpanLabel& label, int64_t value) {
  if (IsRecording()) spans_internal::Append(label, ReadTicks(), 0, value);
}

}  // namespace sluice

#endif  // SLUICE_RUNTIME_SPANS_SPAN_H_
