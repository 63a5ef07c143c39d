#include "profiling/report.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "profiling/analysis.h"
#include "profiling/comparison.h"
#include "profiling/sections.h"
#include "runtime/base/table.h"
#include "runtime/base/text.h"

namespace sluice::profiling {
namespace {

std::string Format(const std::vector<Section>& sections) {
  std::string text;
  for (const Section& section : sections) {
    if (section.rows.empty()) continue;
    if (!text.empty()) text += '\n';
    if (!section.title.empty()) absl::StrAppend(&text, section.title, "\n");
    if (!section.note.empty()) absl::StrAppend(&text, "  ", Printable(section.note), "\n");
    text += FormatTable(section.rows, section.title.empty() ? "" : "  ", section.alignment);
  }
  return text;
}

}  // namespace

std::string FormatReport(const Profile& profile) {
  const Analysis analysis = Analyze(profile);
  return Format({SummarySection(profile), StepSection(profile, analysis),
                 OperatorSection(profile, analysis), LossSection(profile, analysis),
                 MemorySection(profile)});
}

std::string FormatComparison(const Profile& before, const Profile& after) {
  return Format(ComparisonSections(before, after));
}

}  // namespace sluice::profiling
