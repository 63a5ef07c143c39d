#include "profiling/charts.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "profiling/sections.h"
#include "runtime/base/text.h"

namespace sluice::profiling {
namespace {

constexpr size_t kColours = 8;

// A browser lays out this many boxes at once.
constexpr size_t kMaxSlices = 8000;

// The least of 1, 2, 5, 10, ... that is at least `value`.
double RoundUp(double value) {
  const double power = std::pow(10, std::floor(std::log10(std::max(value, 1.0))));
  for (const double factor : {1, 2, 5}) {
    if (factor * power >= value) return factor * power;
  }
  return 10 * power;
}

// The boxes of one thread, each a row below the slice around it.
struct Lane {
  std::string boxes;
  std::vector<int64_t> open_ends;
  size_t rows = 0;
};

}  // namespace

std::string EscapeHtml(std::string_view text) {
  return absl::StrReplaceAll(
      Printable(text),
      {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&#39;"}});
}

std::string ColourOf(const Analysis& analysis, std::string_view op) {
  for (size_t i = 0; i < std::min(kColours, analysis.operators.size()); ++i) {
    if (analysis.operators[i].op == op) return absl::StrCat("c", i);
  }
  return "other";
}

std::string ShareChart(const Profile& profile, const Analysis& analysis) {
  std::string bar;
  std::string key;
  const auto add = [&](std::string_view colour, std::string_view name, double ns) {
    absl::StrAppendFormat(&bar, R"(<i class="%s" style="flex:%.0f"></i>)", colour, ns);
    absl::StrAppendFormat(&key, R"(<li><i class="%s"></i><bdi>%s</bdi> <b>%s</b></li>)", colour,
                          EscapeHtml(name), FormatShare(ns, profile.latency_ns));
  };
  double rest = profile.latency_ns;
  for (size_t i = 0; i < std::min(kColours, analysis.operators.size()); ++i) {
    const OperatorCost& sum = analysis.operators[i];
    add(ColourOf(analysis, sum.op), sum.op, sum.cost.ns);
    rest -= sum.cost.ns;
  }
  add("other", "all else", std::max(rest, 0.0));
  return absl::StrCat(R"(<div class="bar">)", bar, R"(</div><ul class="key">)", key, "</ul>");
}

std::string TimelineChart(const Trace& run, const Analysis& analysis) {
  if (run.slices.empty()) return "";
  std::vector<Slice> slices = run.slices;
  std::ranges::stable_sort(slices, std::greater(), &Slice::duration_ns);
  slices.resize(std::min(slices.size(), kMaxSlices));
  std::ranges::stable_sort(slices, {}, &Slice::begin_ns);
  const int64_t begin = slices.front().begin_ns;
  double length = 1;
  for (const Slice& slice : slices) {
    length = std::max<double>(length, slice.begin_ns + slice.duration_ns - begin);
  }

  std::map<int64_t, Lane> lanes;
  for (const Slice& slice : slices) {
    Lane& lane = lanes[slice.thread];
    std::vector<int64_t>& ends = lane.open_ends;
    while (!ends.empty() && ends.back() <= slice.begin_ns) ends.pop_back();
    const TraceLabel& label = run.labels[slice.label];
    const std::string name = EscapeHtml(label.name);
    absl::StrAppendFormat(
        &lane.boxes,
        R"(<bdi class="%s" style="left:%.4f%%;width:%.4f%%;--row:%d" title="%s&#10;%s&#10;%s">%s</bdi>)",
        label.category == "step" ? ColourOf(analysis, label.detail) : "plain",
        100 * (slice.begin_ns - begin) / length, 100 * slice.duration_ns / length, ends.size(),
        name, EscapeHtml(label.detail), FormatTime(slice.duration_ns), name);
    ends.push_back(slice.begin_ns + slice.duration_ns);
    lane.rows = std::max(lane.rows, ends.size());
  }

  std::string html = R"(<div class="timeline"><div id="lanes"><div class="axis">)";
  const double step = RoundUp(length / 10);
  for (int i = 0; i * step < 0.95 * length; ++i) {
    absl::StrAppendFormat(&html, R"(<span style="left:%.4f%%">%s</span>)", 100 * i * step / length,
                          i == 0 ? "0" : FormatTime(i * step));
  }
  html += "</div>";
  for (const auto& [thread, lane] : lanes) {
    const auto name = run.thread_names.find(thread);
    absl::StrAppendFormat(&html, R"(<h3>%s %d</h3><div class="lane" style="--rows:%d">%s</div>)",
                          name == run.thread_names.end() ? "" : EscapeHtml(name->second), thread,
                          lane.rows, lane.boxes);
  }
  html += "</div></div>";
  if (run.slices.size() > slices.size()) {
    absl::StrAppend(&html, "<p>These are the longest ", slices.size(), " of ", run.slices.size(),
                    " spans.</p>");
  }
  return html;
}

}  // namespace sluice::profiling
