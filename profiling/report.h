// A profile as text for a terminal. Control characters in names are escaped.
#ifndef SLUICE_PROFILING_REPORT_H_
#define SLUICE_PROFILING_REPORT_H_

#include <string>

#include "profiling/profile.h"

namespace sluice::profiling {

// The tables by step and by operator. If the profile has what they need, it ends with the steps
// that lose most against their bound, and with peak memory.
std::string FormatReport(const Profile& profile);

std::string FormatComparison(const Profile& before, const Profile& after);

}  // namespace sluice::profiling

#endif  // SLUICE_PROFILING_REPORT_H_
