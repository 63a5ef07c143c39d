// A profile as one web page that needs nothing else.
#ifndef SLUICE_PROFILING_PAGE_H_
#define SLUICE_PROFILING_PAGE_H_

#include <string>

#include "profiling/profile.h"
#include "profiling/trace.h"

namespace sluice::profiling {

// `run` is the timeline, in which a slice's detail is its operator. It may be empty. If there is a
// `before`, the page also compares the two.
std::string ProfileToHtml(const Profile& profile, const Trace& run,
                          const Profile* before = nullptr);

}  // namespace sluice::profiling

#endif  // SLUICE_PROFILING_PAGE_H_
