#include "profiling/trace.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "nlohmann/json.hpp"

namespace sluice::profiling {
namespace {

std::string Quote(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', /*ensure_ascii=*/false,
                                   nlohmann::json::error_handler_t::replace);
}

// The numbers of one event. A busy process makes millions of events a second.
class Numbers {
 public:
  Numbers& Text(std::string_view text) {
    end_ = std::ranges::copy(text, end_).out;
    return *this;
  }
  Numbers& Whole(int64_t number) {
    end_ = std::to_chars(end_, end_ + 20, number).ptr;
    return *this;
  }
  Numbers& Microseconds(int64_t ns) {
    // The leading 1 keeps the zeros of the fraction, and then becomes the point.
    char* point = Whole(ns / 1000).end_;
    Whole(1000 + ns % 1000);
    *point = '.';
    return *this;
  }
  void AppendTo(std::string& text) const { text.append(bytes_.data(), end_ - bytes_.data()); }

 private:
  std::array<char, 160> bytes_;
  char* end_ = bytes_.data();
};

}  // namespace

TraceEncoder::TraceEncoder(int64_t process, std::string_view process_name)
    : process_(process),
      text_(absl::StrCat(kStart, R"(,"ph":"M","pid":)", process, R"(,"args":{"name":)",
                         Quote(process_name), "}}")) {}

int32_t TraceEncoder::AddLabel(const TraceLabel& label) {
  labels_.push_back({absl::StrCat(",\n{\"name\":", Quote(label.name),
                                  ",\"cat\":", Quote(label.category), ",\"pid\":", process_),
                     label.detail.empty() ? "" : absl::StrCat("\"detail\":", Quote(label.detail))});
  return static_cast<int32_t>(labels_.size() - 1);
}

void TraceEncoder::NameThread(int64_t thread, std::string_view name) {
  absl::StrAppend(&text_, ",\n", R"({"name":"thread_name","ph":"M","pid":)", process_,
                  ",\"tid\":", thread, R"(,"args":{"name":)", Quote(name), "}}");
}

void TraceEncoder::Add(const Slice& slice) {
  const EncodedLabel& label = labels_[slice.label];
  text_ += label.head;
  Numbers numbers;
  numbers.Text(R"(,"ph":"X","tid":)").Whole(slice.thread);
  numbers.Text(",\"ts\":").Microseconds(slice.begin_ns);
  numbers.Text(",\"dur\":").Microseconds(slice.duration_ns).Text(",\"args\":{");
  if (slice.value) numbers.Text("\"value\":").Whole(*slice.value);
  if (slice.value && !label.detail.empty()) numbers.Text(",");
  numbers.AppendTo(text_);
  text_.append(label.detail).append("}}");
}

void TraceEncoder::Add(const CounterSample& sample) {
  text_ += labels_[sample.label].head;
  Numbers numbers;
  numbers.Text(R"(,"ph":"C","ts":)").Microseconds(sample.time_ns);
  numbers.Text(R"(,"args":{"value":)").Whole(sample.value).Text("}}").AppendTo(text_);
}

std::string TraceToJson(const Trace& trace) {
  TraceEncoder encoder(trace.process, trace.process_name);
  for (const TraceLabel& label : trace.labels) encoder.AddLabel(label);
  for (const auto& [thread, name] : trace.thread_names) encoder.NameThread(thread, name);
  std::vector<Slice> slices = trace.slices;
  std::ranges::stable_sort(slices, {}, [](const Slice& slice) {
    return std::tuple(slice.begin_ns, -slice.duration_ns);
  });
  for (const Slice& slice : slices) encoder.Add(slice);
  for (const CounterSample& sample : trace.samples) encoder.Add(sample);
  return std::move(encoder.text().append(TraceEncoder::kEnd));
}

}  // namespace sluice::profiling
