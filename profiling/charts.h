// The pictures on a profile's page, as HTML.
#ifndef SLUICE_PROFILING_CHARTS_H_
#define SLUICE_PROFILING_CHARTS_H_

#include <string>
#include <string_view>

#include "profiling/analysis.h"
#include "profiling/profile.h"
#include "profiling/trace.h"

namespace sluice::profiling {

// For an element's content or a quoted attribute. What is not printable is written as "\x1b".
std::string EscapeHtml(std::string_view text);

// The slowest operators have a colour each, and the rest share one. Returns its CSS class.
std::string ColourOf(const Analysis& analysis, std::string_view op);

// Each operator's share of the run, with the key to the colours.
std::string ShareChart(const Profile& profile, const Analysis& analysis);

// Each is empty if there is nothing to draw.
std::string TimelineChart(const Trace& run, const Analysis& analysis);
std::string RooflineChart(const Profile& profile, const Analysis& analysis);

}  // namespace sluice::profiling

#endif  // SLUICE_PROFILING_CHARTS_H_
