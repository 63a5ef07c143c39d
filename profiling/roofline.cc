#include <algorithm>
#include <cmath>
#include <functional>
#include <set>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "profiling/charts.h"
#include "profiling/sections.h"

namespace sluice::profiling {
namespace {

constexpr size_t kMaxDots = 2000;

// The plot's edges in a picture of 1100 by 480.
constexpr double kLeft = 64;
constexpr double kRight = 1090;
constexpr double kTop = 12;
constexpr double kBottom = 432;

// Logarithmic.
struct Axis {
  double from_pixel;
  double to_pixel;
  double low;
  double high;

  void Include(double value) {
    low = std::min(low, std::max(value / 1.5, 1e-6));
    high = std::max(high, std::min(value * 1.5, 1e9));
  }
  double Pixel(double value) const {
    return from_pixel + (to_pixel - from_pixel) * std::log(std::clamp(value, low, high) / low) /
                            std::log(high / low);
  }
  std::vector<double> Ticks() const {
    std::vector<double> ticks;
    for (int power = std::ceil(std::log10(low)); power <= std::log10(high); ++power) {
      ticks.push_back(std::pow(10, power));
    }
    return ticks;
  }
};

class Plot {
 public:
  Plot(const Axis& x, const Axis& y) : x_(x), y_(y) {
    for (const double tick : x.Ticks()) {
      Line("grid", tick, y.low, tick, y.high);
      Text("middle", x.Pixel(tick), kBottom + 18, absl::StrCat(tick));
    }
    for (const double tick : y.Ticks()) {
      Line("grid", x.low, tick, x.high, tick);
      Text("end", kLeft - 8, y.Pixel(tick) + 4, absl::StrCat(tick));
    }
    Text("middle", (kLeft + kRight) / 2, kBottom + 42, "Operations a byte");
    Text("middle", 14, (kTop + kBottom) / 2, "GFLOP/s", -90);
  }

  void ComputeRoof(std::string_view name, double gflops, double best_gbps) {
    Line("roof", gflops / best_gbps, gflops, x_.high, gflops);
    Text("end", kRight - 4, y_.Pixel(gflops) - 7,
         absl::StrFormat("%s, %.0f GFLOP/s", name, gflops));
  }

  void MemoryRoof(const MemoryLevel& level, double best_gflops) {
    const double from = std::max(x_.low, y_.low / level.gbps);
    const double to = best_gflops / level.gbps;
    if (from >= to) return;
    Line("roof", from, from * level.gbps, to, best_gflops);
    const double left = x_.Pixel(from);
    const double bottom = y_.Pixel(from * level.gbps);
    const double slope = std::atan2(y_.Pixel(best_gflops) - bottom, x_.Pixel(to) - left);
    // The label of a roof that is close under the last one goes under its line.
    const double rise = level.gbps * 1.5 > std::exchange(last_gbps_, level.gbps) ? -14 : 7;
    Text("start", left + 14 * std::cos(slope), bottom + 14 * std::sin(slope) - rise,
         absl::StrFormat("%s, %.0f GB/s", level.name, level.gbps), slope * 180 / M_PI);
  }

  void Dot(const StepProfile& step, const Cost& cost, double share, std::string_view colour) {
    absl::StrAppendFormat(
        &svg_,
        R"(<circle class="%s" cx="%.1f" cy="%.1f" r="%.1f"><title>%s&#10;%s&#10;%s, %.1f GFLOP/s, %s of its bound</title></circle>)",
        colour, x_.Pixel(cost.operations / cost.bytes), y_.Pixel(cost.gflops()),
        std::clamp(45 * std::sqrt(share), 3.0, 20.0), EscapeHtml(step.name), EscapeHtml(step.op),
        FormatTime(cost.ns), cost.gflops(), FormatShare(cost.bound_ns, cost.ns, 0));
  }

  std::string Svg() const {
    return absl::StrCat(R"(<svg viewBox="0 0 1100 480" role="img" aria-label="Roofline">)", svg_,
                        "</svg>");
  }

 private:
  void Line(std::string_view style, double x1, double y1, double x2, double y2) {
    absl::StrAppendFormat(&svg_, R"(<path class="%s" d="M%.1f %.1fL%.1f %.1f"/>)", style,
                          x_.Pixel(x1), y_.Pixel(y1), x_.Pixel(x2), y_.Pixel(y2));
  }
  void Text(std::string_view anchor, double x, double y, std::string_view text, double angle = 0) {
    absl::StrAppendFormat(
        &svg_,
        R"svg(<text text-anchor="%s" transform="translate(%.1f %.1f) rotate(%.1f)">%s</text>)svg",
        anchor, x, y, angle, EscapeHtml(text));
  }

  Axis x_;
  Axis y_;
  double last_gbps_ = INFINITY;
  std::string svg_;
};

}  // namespace

std::string RooflineChart(const Profile& profile, const Analysis& analysis) {
  if (!profile.machine) return "";
  const Machine& machine = *profile.machine;
  std::vector<size_t> dots;
  for (size_t i = 0; i < analysis.steps.size(); ++i) {
    const Cost& cost = analysis.steps[i];
    if (cost.gflops() > 0 && cost.bytes > 0) dots.push_back(i);
  }
  // Small dots are drawn over large ones.
  std::ranges::stable_sort(dots, std::greater(), [&](size_t i) { return analysis.steps[i].ns; });
  dots.resize(std::min(dots.size(), kMaxDots));

  Axis x = {kLeft, kRight, 0.05, 100};
  Axis y = {kBottom, kTop, 1, 10};
  std::set<size_t> kinds = {0};
  for (const size_t i : dots) {
    x.Include(analysis.steps[i].operations / analysis.steps[i].bytes);
    y.Include(analysis.steps[i].gflops());
    kinds.insert(static_cast<size_t>(profile.steps[i].arithmetic));
  }
  double best_gflops = 0;
  for (const size_t kind : kinds) best_gflops = std::max(best_gflops, machine.gflops[kind]);
  double best_gbps = 0;
  for (const MemoryLevel& level : machine.levels) best_gbps = std::max(best_gbps, level.gbps);
  if (best_gflops <= 0 || best_gbps <= 0) return "";
  y.Include(1.3 * best_gflops);

  Plot plot(x, y);
  for (const size_t kind : kinds)
    plot.ComputeRoof(kArithmeticNames[kind], machine.gflops[kind], best_gbps);
  for (const MemoryLevel& level : machine.levels) {
    if (level.gbps > 0) plot.MemoryRoof(level, best_gflops);
  }
  for (const size_t i : dots) {
    const Cost& cost = analysis.steps[i];
    plot.Dot(profile.steps[i], cost, cost.ns / analysis.total.ns,
             ColourOf(analysis, profile.steps[i].op));
  }
  return plot.Svg();
}

}  // namespace sluice::profiling
