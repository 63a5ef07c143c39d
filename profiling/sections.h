// The tables of a report, which the terminal and the web page both show.
#ifndef SLUICE_PROFILING_SECTIONS_H_
#define SLUICE_PROFILING_SECTIONS_H_

#include <string>
#include <vector>

#include "profiling/analysis.h"
#include "profiling/profile.h"

namespace sluice::profiling {

struct Section {
  std::string title;
  std::string note;
  // A letter a column: 'l' for text, 'r' for numbers. If there are any, the first row has titles.
  std::string alignment;
  std::vector<std::vector<std::string>> rows;
  size_t closing_rows = 0;  // Overheads and the total, which stay last.

  void DropEmptyColumns();
};

// "52 ns", "41.3 us", "7.25 ms"
std::string FormatTime(double ns);
// "12.5%", or nothing if `whole` is 0.
std::string FormatShare(double part, double whole, int decimals = 1);

Section SummarySection(const Profile& profile);
Section StepSection(const Profile& profile, const Analysis& analysis);
// These have no rows if the profile lacks what they need.
Section OperatorSection(const Profile& profile, const Analysis& analysis);
Section LossSection(const Profile& profile, const Analysis& analysis);
Section MemorySection(const Profile& profile);
Section LoadingSection(const Profile& profile);

}  // namespace sluice::profiling

#endif  // SLUICE_PROFILING_SECTIONS_H_
