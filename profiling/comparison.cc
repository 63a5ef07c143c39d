#include "profiling/comparison.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "runtime/base/table.h"

namespace sluice::profiling {
namespace {

using Row = std::vector<std::string>;
using Profiles = std::array<const Profile*, 2>;

constexpr size_t kMaxNames = 4;

class DisjointSets {
 public:
  explicit DisjointSets(size_t count) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  // The least member of the set.
  size_t Find(size_t item) {
    while (parents_[item] != item) item = parents_[item] = parents_[parents_[item]];
    return item;
  }
  void Join(size_t a, size_t b) {
    a = Find(a);
    b = Find(b);
    parents_[std::max(a, b)] = std::min(a, b);
  }

 private:
  std::vector<size_t> parents_;
};

void Add(const StepProfile& step, ComparedRow::Side& side) {
  const auto note = [](const std::string& name, Row& names) {
    if (!name.empty() && names.size() < kMaxNames && std::ranges::count(names, name) == 0) {
      names.push_back(name);
    }
  };
  ++side.steps;
  side.ns += step.ns;
  note(step.op, side.operators);
  note(step.kernel, side.kernels);
}

std::string Both(const std::string& before, const std::string& after) {
  if (before == after || before.empty() || after.empty()) return std::max(before, after);
  return absl::StrCat(before, " -> ", after);
}

Row Times(std::string name, const std::array<ComparedRow::Side, 2>& sides) {
  const auto& [before, after] = sides;
  const double change = after.ns - before.ns;
  const bool has_ratio = before.ns > 0 && after.ns > 0;
  return {std::move(name), before.steps > 0 ? FormatTime(before.ns) : "-",
          after.steps > 0 ? FormatTime(after.ns) : "-",
          absl::StrCat(change > 0 ? "+" : "", FormatTime(change)),
          has_ratio ? absl::StrFormat("%.2fx", before.ns / after.ns) : ""};
}

void AddClosingRows(const Profiles& profiles, Section& section) {
  std::map<std::string, std::array<ComparedRow::Side, 2>> overheads;
  for (size_t side = 0; side < 2; ++side) {
    for (const auto& [name, ns] : profiles[side]->overheads) overheads[name][side] = {1, ns};
  }
  for (const auto& [name, sides] : overheads)
    section.rows.push_back(Times("(" + name + ")", sides));
  section.rows.push_back(
      Times("Total", {{{1, profiles[0]->latency_ns}, {1, profiles[1]->latency_ns}}}));
  section.closing_rows = overheads.size() + 1;
  for (Row& row : section.rows) row.resize(section.alignment.size());
  section.DropEmptyColumns();
}

Section Summaries(const Profiles& profiles) {
  Section section = {.title = "Compared", .alignment = "lll", .rows = {{"", "Before", "After"}}};
  for (size_t side = 0; side < 2; ++side) {
    Section summary = SummarySection(*profiles[side]);
    if (const auto& memory = profiles[side]->memory) {
      summary.rows.push_back({"Peak memory", FormatBytes(memory->bytes)});
    }
    // The nth line of a kind, such as the second input, stands beside the other's nth.
    std::multimap<std::string, size_t> free_rows;
    for (size_t i = 1; i < section.rows.size(); ++i) free_rows.emplace(section.rows[i][0], i);
    for (Row& line : summary.rows) {
      const auto [first, end] = free_rows.equal_range(line[0]);
      if (first == end) section.rows.push_back({line[0], "", ""});
      const size_t row = first == end ? section.rows.size() - 1 : free_rows.extract(first).mapped();
      section.rows[row][side + 1] = std::move(line[1]);
    }
  }
  return section;
}

}  // namespace

std::vector<ComparedRow> CompareSteps(const Profile& before, const Profile& after) {
  std::vector<const StepProfile*> steps;
  for (const Profile* profile : {&after, &before}) {
    for (const StepProfile& step : profile->steps) steps.push_back(&step);
  }
  DisjointSets sets(steps.size());
  std::map<std::string_view, size_t> first_users;
  for (size_t i = 0; i < steps.size(); ++i) {
    const auto share = [&](std::string_view node) {
      if (!node.empty()) sets.Join(i, first_users.emplace(node, i).first->second);
    };
    share(steps[i]->name);
    std::ranges::for_each(steps[i]->origins, share);
  }
  std::map<size_t, ComparedRow> by_first;
  for (size_t i = 0; i < steps.size(); ++i) {
    ComparedRow& row = by_first[sets.Find(i)];
    if (row.name.empty()) row.name = steps[i]->name;
    Add(*steps[i], row.sides[i < after.steps.size()]);
  }
  std::vector<ComparedRow> rows;
  rows.reserve(by_first.size());
  for (auto& [first, row] : by_first) rows.push_back(std::move(row));
  return rows;
}

std::vector<ComparedRow> CompareOperators(const Profile& before, const Profile& after) {
  std::map<std::string_view, ComparedRow> by_name;
  for (const StepProfile& step : before.steps) Add(step, by_name[step.op].sides[0]);
  for (const StepProfile& step : after.steps) Add(step, by_name[step.op].sides[1]);
  std::vector<ComparedRow> rows;
  rows.reserve(by_name.size());
  for (auto& [name, row] : by_name) rows.push_back({std::string(name), std::move(row.sides)});
  std::ranges::stable_sort(rows, std::greater(), [](const ComparedRow& row) {
    return std::abs(row.sides[1].ns - row.sides[0].ns);
  });
  return rows;
}

std::vector<Section> ComparisonSections(const Profile& before, const Profile& after) {
  const auto both = [](const ComparedRow& row, Row ComparedRow::Side::* names) {
    return Both(absl::StrJoin(row.sides[0].*names, "+"), absl::StrJoin(row.sides[1].*names, "+"));
  };
  Section steps = {
      .title = "Change by step",
      .alignment = "lrrrrll",
      .rows = {{"Step", "Before", "After", "Change", "Speed-up", "Operator", "Kernel"}}};
  for (const ComparedRow& row : CompareSteps(before, after)) {
    Row& cells = steps.rows.emplace_back(Times(row.name, row.sides));
    cells.push_back(both(row, &ComparedRow::Side::operators));
    cells.push_back(both(row, &ComparedRow::Side::kernels));
  }
  Section operators = {.title = "Change by operator",
                       .alignment = "lrrrrr",
                       .rows = {{"Operator", "Before", "After", "Change", "Speed-up", "Steps"}}};
  for (const ComparedRow& row : CompareOperators(before, after)) {
    operators.rows.emplace_back(Times(row.name, row.sides))
        .push_back(Both(absl::StrCat(row.sides[0].steps), absl::StrCat(row.sides[1].steps)));
  }
  AddClosingRows({&before, &after}, steps);
  AddClosingRows({&before, &after}, operators);
  return {Summaries({&before, &after}), steps, operators};
}

}  // namespace sluice::profiling
