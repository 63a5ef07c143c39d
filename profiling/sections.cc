#include "profiling/sections.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "runtime/base/table.h"

namespace sluice::profiling {
namespace {

using Row = std::vector<std::string>;

// The JSON has all of each list.
constexpr size_t kShownOrigins = 3;
constexpr size_t kShownOperands = 4;
constexpr size_t kShownTensors = 12;
constexpr int kMaxIndent = 16;

Row Concat(std::initializer_list<Row> parts) {
  Row row;
  for (const Row& part : parts) row.insert(row.end(), part.begin(), part.end());
  return row;
}

std::string JoinFirst(std::span<const std::string> items, size_t count, std::string_view between) {
  if (items.size() <= count) return absl::StrJoin(items, between);
  return absl::StrCat(absl::StrJoin(items.first(count), between), " and ", items.size() - count,
                      " more");
}

std::string Shapes(const StepProfile& step) {
  const auto list = [](Row types) {
    for (std::string& type : types) type = std::string(absl::StripPrefix(type, "float32"));
    return JoinFirst(types, kShownOperands, " ");
  };
  return step.outputs.empty() ? "" : absl::StrCat(list(step.inputs), " -> ", list(step.outputs));
}

std::string OtherOrigins(const StepProfile& step) {
  Row others = step.origins;
  std::erase(others, step.name);
  return JoinFirst(others, kShownOrigins, ", ");
}

std::string Rate(double rate) { return rate > 0 ? absl::StrFormat("%.1f", rate) : ""; }

Row RateTitles() { return {"GFLOP/s", "Of peak", "GB/s", "Of peak", "Bound"}; }

Row Rates(const Cost& cost) {
  const auto of_peak = [&](double ns) { return ns > 0 ? FormatShare(ns, cost.ns, 0) : ""; };
  return {Rate(cost.gflops()), of_peak(cost.compute_ns), Rate(cost.gbps()), of_peak(cost.memory_ns),
          std::string(cost.limit())};
}

// Each row has its time and share at `column`.
void AddClosingRows(const Profile& profile, const Analysis& analysis, size_t column,
                    Section& section) {
  const auto add = [&](std::string name, double ns) {
    Row& row = section.rows.emplace_back(section.alignment.size());
    row[0] = std::move(name);
    row[column] = FormatTime(ns);
    row[column + 1] = FormatShare(ns, profile.latency_ns);
    ++section.closing_rows;
  };
  double total = analysis.total.ns;
  for (const Overhead& overhead : profile.overheads) {
    add("(" + overhead.name + ")", overhead.ns);
    total += overhead.ns;
  }
  add("Total", total);
  section.DropEmptyColumns();
}

void AddMachine(const Machine& machine, Section& section) {
  Row compute;
  for (size_t i = 0; i < machine.gflops.size(); ++i) {
    compute.push_back(absl::StrFormat("%s %.0f", kArithmeticNames[i], machine.gflops[i]));
  }
  Row bandwidth;
  for (const MemoryLevel& level : machine.levels) {
    bandwidth.push_back(
        absl::StrFormat("%s%s %.0f", level.name,
                        level.bytes > 0 ? " (" + FormatBytes(level.bytes) + ")" : "", level.gbps));
  }
  section.rows.push_back({"CPU", absl::StrCat(machine.cpu, ", ", machine.instruction_set)});
  section.rows.push_back({"Peak GFLOP/s", absl::StrJoin(compute, ", ")});
  section.rows.push_back({"Peak GB/s", absl::StrJoin(bandwidth, ", ")});
}

double LoadingNs(const Profile& profile) {
  double ns = 0;
  for (const Stage& stage : profile.loading) ns += stage.ns;
  return ns;
}

}  // namespace

void Section::DropEmptyColumns() {
  for (size_t column = alignment.size(); column-- > 1;) {
    const auto is_empty = [&](const Row& row) { return row[column].empty(); };
    if (!std::all_of(rows.begin() + 1, rows.end(), is_empty)) continue;
    alignment.erase(column, 1);
    for (Row& row : rows) row.erase(row.begin() + column);
  }
}

std::string FormatTime(double ns) {
  if (std::abs(ns) < 999.5) return absl::StrFormat("%.0f ns", ns);
  if (std::abs(ns) < 999'950) return absl::StrFormat("%.1f us", ns / 1e3);
  return absl::StrFormat("%.2f ms", ns / 1e6);
}

std::string FormatShare(double part, double whole, int decimals) {
  return whole > 0 ? absl::StrFormat("%.*f%%", decimals, 100 * part / whole) : "";
}

Section SummarySection(const Profile& profile) {
  Section section = {.rows = {{"Model", profile.model}}};
  for (const NamedTensor& input : profile.inputs) {
    section.rows.push_back({"Input", input.name + " " + input.type});
  }
  if (profile.threads > 0) section.rows.push_back({"Threads", absl::StrCat(profile.threads)});
  if (profile.machine) AddMachine(*profile.machine, section);
  if (!profile.loading.empty()) section.rows.push_back({"Load", FormatTime(LoadingNs(profile))});
  section.rows.push_back({"Runs", absl::StrCat(profile.runs)});
  std::string latency = FormatTime(profile.latency_ns);
  if (profile.unrecorded_latency_ns > 0) {
    absl::StrAppend(&latency, " (", FormatTime(profile.unrecorded_latency_ns), " unrecorded)");
  }
  section.rows.push_back({"Latency", latency});
  if (profile.dropped_events > 0) {
    section.rows.push_back(
        {"Dropped",
         absl::StrCat(profile.dropped_events, " events, whose time counts as their owners'")});
  }
  return section;
}

Section StepSection(const Profile& profile, const Analysis& analysis) {
  Section section = {.title = "By step", .alignment = "lllrrrrrrrrlll"};
  section.rows.push_back(
      Concat({{"Step", "Operator", "Kernel", "Calls", "Time", "Share", "Threads"},
              RateTitles(),
              {"Shapes", "Also does"}}));
  const bool repeats =
      std::ranges::any_of(profile.steps, [](const StepProfile& step) { return step.calls != 1; });
  for (size_t i = 0; i < profile.steps.size(); ++i) {
    const StepProfile& step = profile.steps[i];
    section.rows.push_back(
        Concat({{std::string(2 * static_cast<size_t>(std::clamp(step.depth, 0, kMaxIndent)), ' ') +
                     step.name,
                 step.op, step.kernel,
                 repeats ? absl::StrFormat("%.10g", std::round(step.calls * 100) / 100) : "",
                 FormatTime(step.ns), FormatShare(step.ns, profile.latency_ns),
                 profile.threads > 1 ? Rate(step.busy_threads) : ""},
                Rates(analysis.steps[i]),
                {Shapes(step), OtherOrigins(step)}}));
  }
  AddClosingRows(profile, analysis, 4, section);
  return section;
}

Section OperatorSection(const Profile& profile, const Analysis& analysis) {
  if (std::ranges::all_of(profile.steps, &std::string::empty, &StepProfile::op)) return {};
  Section section = {.title = "By operator", .alignment = "lrrrrrrrlr"};
  section.rows.push_back(Concat({{"Operator", "Steps", "Time", "Share"}, RateTitles(), {"Lost"}}));
  for (const auto& [op, steps, cost] : analysis.operators) {
    section.rows.push_back(Concat(
        {{op, absl::StrCat(steps), FormatTime(cost.ns), FormatShare(cost.ns, profile.latency_ns)},
         Rates(cost),
         {profile.machine ? FormatTime(cost.lost_ns()) : ""}}));
  }
  AddClosingRows(profile, analysis, 2, section);
  return section;
}

Section LossSection(const Profile& profile, const Analysis& analysis) {
  if (analysis.losses.empty()) return {};
  Section section = {
      .title = "Steps that lose most against their bound",
      .note = absl::StrCat("With every step at its bound, a run would take ",
                           FormatTime(analysis.total.bound_ns), ", which is ",
                           FormatShare(analysis.total.bound_ns, profile.latency_ns, 0),
                           " of what it does."),
      .alignment = "lllrrrrl",
      .rows = {{"Step", "Operator", "Kernel", "Time", "At bound", "Lost", "Of run", "Why"}}};
  for (const Loss& loss : analysis.losses) {
    const StepProfile& step = profile.steps[loss.step];
    const Cost& cost = analysis.steps[loss.step];
    section.rows.push_back({step.name, step.op, step.kernel, FormatTime(cost.ns),
                            FormatTime(cost.bound_ns), FormatTime(cost.lost_ns()),
                            FormatShare(cost.lost_ns(), profile.latency_ns), loss.advice});
  }
  return section;
}

Section MemorySection(const Profile& profile) {
  if (!profile.memory) return {};
  const PeakMemory& memory = *profile.memory;
  Section section = {
      .title = "Peak memory",
      .note = absl::StrCat(FormatBytes(memory.bytes), memory.step.empty() ? "" : " during ",
                           memory.step, ", beside the inputs and ",
                           FormatBytes(memory.weight_bytes), " of weights."),
      .alignment = "llr",
      .rows = {{"Tensor", "Type", "Size"}}};
  int64_t rest = memory.bytes;
  for (size_t i = 0; i < std::min(memory.tensors.size(), kShownTensors); ++i) {
    const NamedTensor& tensor = memory.tensors[i];
    section.rows.push_back({tensor.name, tensor.type, FormatBytes(tensor.bytes)});
    rest -= std::min(rest, tensor.bytes);
  }
  if (memory.tensors.size() > kShownTensors) {
    section.rows.push_back({absl::StrCat("(", memory.tensors.size() - kShownTensors, " more)"), "",
                            FormatBytes(rest)});
    section.closing_rows = 1;
  }
  return section;
}

Section LoadingSection(const Profile& profile) {
  if (profile.loading.empty()) return {};
  Section section = {.title = "Loading", .alignment = "lrr", .rows = {{"Stage", "Time", "Share"}}};
  const double total = LoadingNs(profile);
  for (const Stage& stage : profile.loading) {
    section.rows.push_back({stage.name, FormatTime(stage.ns), FormatShare(stage.ns, total)});
  }
  return section;
}

}  // namespace sluice::profiling
