// `sluice record repair`: makes a data set whole again, and says what that took.
#include "mindrecord/writer/repair.h"

#include <algorithm>
#include <span>
#include <string>

#include "nlohmann/json.hpp"
#include "runtime/base/status.h"
#include "runtime/base/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/cli/record/counted.h"

namespace sluice::cli {
namespace {

using Json = nlohmann::ordered_json;
using mindrecord::LostRows;
using mindrecord::RepairReport;

constexpr size_t kMaxLossesShown = 20;

int64_t CountLost(const RepairReport& report) {
  int64_t rows = 0;
  for (const LostRows& lost : report.lost) rows += lost.rows.size();
  return rows;
}

// An empty range stands for rows that nothing is left to count by.
std::string Describe(Range rows) {
  if (rows.size() == 0) return "an unknown number of rows";
  if (rows.size() == 1) return absl::StrCat("its row ", rows.begin);
  return absl::StrCat("its rows ", rows.begin, " to ", rows.end - 1);
}

Json JsonReport(const RepairReport& report) {
  Json losses = Json::array();
  for (const LostRows& lost : report.lost) {
    losses.push_back({{"shard", lost.shard},
                      {"first_row_in_shard", lost.rows.begin},
                      {"rows", lost.rows.size() > 0 ? Json(lost.rows.size()) : Json()},
                      {"reason", lost.reason}});
  }
  return {{"rows", report.num_rows},
          {"lost_rows", CountLost(report)},
          {"shards", report.shards},
          {"actions", report.actions},
          {"losses", losses}};
}

std::string TextReport(const RepairReport& report) {
  if (report.actions.empty()) {
    return absl::StrCat("Nothing to repair: ", Counted(report.num_rows, "row"), ", all sound\n");
  }
  std::string text;
  for (const std::string& action : report.actions) text += Printable(action) + "\n";
  const size_t shown = std::min(report.lost.size(), kMaxLossesShown);
  for (const LostRows& lost : std::span(report.lost).first(shown)) {
    text += Printable(absl::StrCat(lost.shard, ": lost ", Describe(lost.rows), ": ", lost.reason)) +
            "\n";
  }
  if (shown < report.lost.size()) {
    absl::StrAppend(&text, "... and ", report.lost.size() - shown, " more\n");
  }
  const bool exact =
      std::ranges::all_of(report.lost, [](const LostRows& lost) { return lost.rows.size() > 0; });
  return absl::StrCat(
      text, "\n",
      FormatTable({{"Rows", absl::StrCat(report.num_rows)},
                   {"Lost rows", absl::StrCat(CountLost(report), exact ? "" : " or more")}}));
}

absl::Status RecordRepair(const Invocation& invocation) {
  SLUICE_ASSIGN_OR_RETURN(const RepairReport report, mindrecord::Repair(invocation.operands[0]));
  return FLAGS_json ? PrintJson(JsonReport(report)) : Print(TextReport(report));
}

}  // namespace

Command RecordRepairCommand() {
  return {
      .name = "record repair",
      .operands = {"DATASET"},
      .summary = "Mend a MindRecord data set, keeping every intact row",
      .description =
          "Finishes or undoes an interrupted write, rebuilds a lost or faulty index, adopts "
          "renamed\n"
          "shards, and rewrites a damaged shard with its intact rows. The damaged file stays "
          "beside\n"
          "the new one, as NAME.damaged. DATASET is any one shard. A sound data set is left alone.",
      .examples = {"sluice record repair imagenet.mindrecord0"},
      .flags = {kJsonFlag},
      .run = RecordRepair,
  };
}

}  // namespace sluice::cli
