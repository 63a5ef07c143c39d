#include "profiling/page.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "profiling/analysis.h"
#include "profiling/charts.h"
#include "profiling/comparison.h"
#include "profiling/page_assets.h"
#include "profiling/sections.h"
#include "runtime/base/table.h"

namespace sluice::profiling {
namespace {

std::string Card(std::string_view title, std::string_view note, std::string_view content,
                 std::string_view control = "") {
  if (content.empty()) return "";
  return absl::StrCat("<section>", control, "<h2>", EscapeHtml(title), "</h2>",
                      note.empty() ? "" : absl::StrCat("<p>", EscapeHtml(note), "</p>"), content,
                      "</section>\n");
}

// A percentage gets a bar behind it.
std::string Cell(std::string_view tag, std::string_view text, bool is_number) {
  std::string attributes = is_number ? R"( class="r")" : "";
  if (double percent = 0; is_number && text.ends_with('%') &&
                          absl::SimpleAtod(absl::StripSuffix(text, "%"), &percent)) {
    attributes = absl::StrFormat(R"( class="r share" style="--p:%.1f%%")", percent);
  }
  return absl::StrCat("<", tag, attributes, ">", EscapeHtml(text), "</", tag, ">");
}

std::string TableCard(const Section& section) {
  if (section.rows.empty()) return "";
  const size_t titles = section.alignment.empty() ? 0 : 1;
  const size_t closing = section.rows.size() - section.closing_rows;
  const auto rows = [&](size_t begin, size_t end, std::string_view tag) {
    std::string html;
    for (size_t row = begin; row < end; ++row) {
      html += "<tr>";
      for (size_t i = 0; i < section.rows[row].size(); ++i) {
        html += Cell(tag, section.rows[row][i], titles > 0 && section.alignment[i] == 'r');
      }
      html += "</tr>\n";
    }
    return html;
  };
  return Card(section.title.empty() ? "Measurement" : section.title, section.note,
              absl::StrCat(R"(<div class="scroll"><table><thead>)", rows(0, titles, "th"),
                           "</thead><tbody>", rows(titles, closing, "td"), "</tbody><tfoot>",
                           rows(closing, section.rows.size(), "td"), "</tfoot></table></div>"));
}

std::string Heading(const Profile& profile, const Analysis& analysis, std::string_view title) {
  std::string html = absl::StrCat("<h1>", title, "</h1><p>");
  for (const NamedTensor& input : profile.inputs) {
    absl::StrAppend(&html, "<bdi>", EscapeHtml(input.name), "</bdi> ", EscapeHtml(input.type),
                    " &middot; ");
  }
  absl::StrAppend(&html, profile.threads, profile.threads == 1 ? " thread" : " threads",
                  R"(</p><div class="tiles">)");
  const auto tile = [&](std::string_view name, std::string_view value) {
    absl::StrAppend(&html, "<div>", name, "<b>", value, "</b></div>");
  };
  tile("Latency", FormatTime(profile.latency_ns));
  if (profile.machine) {
    tile("With every step at its bound", FormatTime(analysis.total.bound_ns));
    tile("Arithmetic", absl::StrFormat("%.1f GFLOP/s", analysis.total.gflops()));
  }
  tile("Steps", absl::StrCat(profile.steps.size()));
  if (profile.memory) tile("Peak memory", FormatBytes(profile.memory->bytes));
  return html + "</div>\n";
}

}  // namespace

std::string ProfileToHtml(const Profile& profile, const Trace& run, const Profile* before) {
  const Analysis analysis = Analyze(profile);
  const std::string title = EscapeHtml(profile.model.substr(profile.model.rfind('/') + 1));
  std::string html =
      absl::StrCat(R"(<!doctype html><html lang="en"><head><meta charset="utf-8">)",
                   R"(<meta name="viewport" content="width=device-width">)",
                   R"(<meta http-equiv="Content-Security-Policy" content="default-src 'none'; )",
                   R"(style-src 'unsafe-inline'; script-src 'unsafe-inline'">)", "<title>", title,
                   ": Sluice profile</title><style>", kPageStyle, "</style></head><body>\n",
                   Heading(profile, analysis, title),
                   Card("Where the time goes", "", ShareChart(profile, analysis)));
  if (before) {
    for (const Section& section : ComparisonSections(*before, profile)) html += TableCard(section);
  }
  absl::StrAppend(
      &html,
      Card("Timeline", "The recorded run whose time was most typical.",
           TimelineChart(run, analysis),
           R"(<label>Zoom <input id="zoom" type="range" max="10" step="0.1" value="0"></label>)"),
      TableCard(LossSection(profile, analysis)),
      Card("Roofline",
           "A dot for each step that computes, larger for more time. It cannot lie above the line "
           "of its arithmetic, or that of the memory which holds its data.",
           RooflineChart(profile, analysis)),
      TableCard(OperatorSection(profile, analysis)), TableCard(StepSection(profile, analysis)),
      TableCard(MemorySection(profile)), TableCard(LoadingSection(profile)),
      TableCard(SummarySection(profile)), "<script>", kPageScript, "</script></body></html>\n");
  return html;
}

}  // namespace sluice::profiling
