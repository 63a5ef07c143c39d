// `sluice record verify`: reads all of a data set, and reports what is wrong with it.
#include "mindrecord/verify.h"

#include <string>

#include "gflags/gflags.h"
#include "nlohmann/json.hpp"
#include "runtime/base/status.h"
#include "runtime/base/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/output.h"
#include "tools/cli/record/counted.h"

DEFINE_int64(max_findings, 20, "The most findings to print; all are counted");

namespace sluice::cli {
namespace {

using Json = nlohmann::ordered_json;
using mindrecord::Finding;
using mindrecord::VerifyReport;

Json JsonReport(const VerifyReport& report) {
  Json findings = Json::array();
  for (const Finding& finding : report.findings) {
    findings.push_back({{"file", finding.file},
                        {"row", finding.row ? Json(*finding.row) : Json()},
                        {"message", finding.message}});
  }
  return {
      {"ok", report.num_findings == 0},
      {"rows", report.rows},
      {"rows_with_checksums", report.rows_with_checksums},
      {"damaged_rows", report.damaged_rows},
      {"total_findings", report.num_findings},
      {"findings", findings},
  };
}

std::string TextReport(const VerifyReport& report) {
  std::string text;
  for (const Finding& finding : report.findings) text += Printable(finding.message) + "\n";
  if (const int64_t more = report.num_findings - std::ssize(report.findings); more > 0) {
    absl::StrAppend(&text, "... and ", more, " more; raise --max_findings to see them\n");
  }
  // With no rows to its name, a data set with findings could not be opened.
  if (report.num_findings > 0 && report.rows == 0) return text;
  return absl::StrCat(text, text.empty() ? "" : "\n",
                      FormatTable({
                          {"Rows", absl::StrCat(report.rows)},
                          {"Checksums", Coverage(report.rows_with_checksums, report.rows)},
                          {"Damaged rows", absl::StrCat(report.damaged_rows)},
                          {"Result", report.num_findings == 0 ? "ok" : "not ok"},
                      }));
}

absl::Status RecordVerify(const Invocation& invocation) {
  if (FLAGS_max_findings < 0) {
    return UsageError("--max_findings: expected 0 or more, found ", FLAGS_max_findings);
  }
  const std::string& path = invocation.operands[0];
  SLUICE_ASSIGN_OR_RETURN(const VerifyReport report, mindrecord::Verify(path, FLAGS_max_findings));
  SLUICE_RETURN_IF_ERROR(FLAGS_json ? PrintJson(JsonReport(report)) : Print(TextReport(report)));
  if (report.num_findings == 0) return absl::OkStatus();
  return DataLoss(path, ": ", Counted(report.num_findings, "finding"), "; `sluice record repair ",
                  path, "` keeps what is intact");
}

}  // namespace

Command RecordVerifyCommand() {
  return {
      .name = "record verify",
      .operands = {"DATASET"},
      .summary = "Check every record of a MindRecord data set, and its index",
      .description =
          "Reads every row, checks it against its checksums if it has any, and compares the index\n"
          "with the data. DATASET is any one shard. Nothing is changed. The exit code is 1 if\n"
          "anything is wrong.",
      .examples = {"sluice record verify imagenet.mindrecord0"},
      .flags = {{"max_findings", "N"}, kJsonFlag},
      .run = RecordVerify,
  };
}

}  // namespace sluice::cli
