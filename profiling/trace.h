// What happened when, and the file that Perfetto and chrome://tracing show it from: the Trace Event
// format's JSON array.
#ifndef SLUICE_PROFILING_TRACE_H_
#define SLUICE_PROFILING_TRACE_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sluice::profiling {

struct TraceLabel {
  std::string category;
  std::string name;
  std::string detail;  // May be empty.
};

// Of two slices on one thread, one lies within the other or they are apart.
struct Slice {
  int32_t label = 0;  // An index into Trace::labels.
  int64_t thread = 0;
  int64_t begin_ns = 0;
  int64_t duration_ns = 0;
  std::optional<int64_t> value;
};

// The value of the counter that the label names, from this time on.
struct CounterSample {
  int32_t label = 0;
  int64_t time_ns = 0;
  int64_t value = 0;
};

// Times and durations are not negative. Slices and samples may be in any order.
struct Trace {
  std::string process_name;
  int64_t process = 1;
  std::map<int64_t, std::string> thread_names;
  std::vector<TraceLabel> labels;
  std::vector<Slice> slices;
  std::vector<CounterSample> samples;
};

std::string TraceToJson(const Trace& trace);

// Makes the same text piece by piece. It may end after any piece, and viewers still load it.
class TraceEncoder {
 public:
  TraceEncoder(int64_t process, std::string_view process_name);

  // Returns its index.
  int32_t AddLabel(const TraceLabel& label);
  void NameThread(int64_t thread, std::string_view name);
  void Add(const Slice& slice);
  void Add(const CounterSample& sample);

  // What has been made so far. The caller may empty it.
  std::string& text() { return text_; }

  // How the first piece begins.
  static constexpr std::string_view kStart = "[\n{\"name\":\"process_name\"";
  // Follows the last piece.
  static constexpr std::string_view kEnd = "\n]\n";

 private:
  struct EncodedLabel {
    std::string head;
    std::string detail;
  };

  int64_t process_;
  std::vector<EncodedLabel> labels_;
  std::string text_;
};

}  // namespace sluice::profiling

#endif  // SLUICE_PROFILING_TRACE_H_
