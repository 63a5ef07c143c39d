// Two profiles side by side.
#ifndef SLUICE_PROFILING_COMPARISON_H_
#define SLUICE_PROFILING_COMPARISON_H_

#include <array>
#include <string>
#include <vector>

#include "profiling/profile.h"
#include "profiling/sections.h"

namespace sluice::profiling {

struct ComparedRow {
  struct Side {
    int64_t steps = 0;
    double ns = 0;
    std::vector<std::string> operators;  // The first few that differ.
    std::vector<std::string> kernels;
  };

  std::string name;
  std::array<Side, 2> sides;  // Before and after.
};

// Steps that share a node of the user's model are one row, so that a fused step stands beside all
// those that it replaces. Rows are in the order of `after`, and then of `before`.
std::vector<ComparedRow> CompareSteps(const Profile& before, const Profile& after);

// The greatest change comes first.
std::vector<ComparedRow> CompareOperators(const Profile& before, const Profile& after);

std::vector<Section> ComparisonSections(const Profile& before, const Profile& after);

}  // namespace sluice::profiling

#endif  // SLUICE_PROFILING_COMPARISON_H_
