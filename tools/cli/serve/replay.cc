// `sluice replay`: captured requests, run again.
#include "graph_engine/serving/replay.h"

#include <cmath>

#include "absl/strings/str_format.h"
#include "gflags/gflags.h"
#include "nlohmann/json.hpp"
#include "runtime/base/status.h"
#include "runtime/base/text.h"
#include "tools/cli/commands.h"
#include "tools/cli/model_flags.h"
#include "tools/cli/output.h"
#include "tools/cli/shared_flags.h"

DEFINE_string(name, "", "The served model whose requests to take, if the capture has several");
DEFINE_uint32(worst, 10, "How many of the differences to list");

namespace sluice::cli {
namespace {

using Json = nlohmann::ordered_json;
using serving::Mismatch;
using serving::ReplayReport;

Json Number(double value) { return std::isfinite(value) ? Json(value) : Json("Infinity"); }

Json JsonReport(const ReplayReport& report) {
  Json worst = Json::array();
  for (const Mismatch& each : report.worst) {
    Json item = {{"row", each.row}, {"id", each.id}, {"version", each.version}};
    item.update(!each.error.empty() ? Json{{"error", each.error}}
                                    : Json{{"output", each.output},
                                           {"relative_error", Number(each.difference.relative)},
                                           {"largest_difference", Number(each.difference.largest)},
                                           {"elements", each.difference.elements}});
    worst.push_back(std::move(item));
  }
  return {{"name", report.name},
          {"requests", report.requests},
          {"identical", report.identical},
          {"within_tolerance", report.within_tolerance},
          {"different", report.different},
          {"failed", report.failed},
          {"tolerance", report.tolerance},
          {"changes", report.changes},
          {"worst", worst}};
}

std::string TextReport(const ReplayReport& report) {
  Table summary = {{"Model", report.name}};
  for (const std::string& change : report.changes) summary.push_back({"Changed", change});
  summary.push_back({"Requests", absl::StrCat(report.requests)});
  summary.push_back({"Identical", absl::StrCat(report.identical)});
  if (report.tolerance > 0) {
    summary.push_back(
        {absl::StrCat("Within ", report.tolerance), absl::StrCat(report.within_tolerance)});
  }
  summary.push_back({"Different", absl::StrCat(report.different)});
  if (report.failed > 0) summary.push_back({"Failed", absl::StrCat(report.failed)});
  if (report.worst.empty()) return FormatTable(summary);
  Table worst = {{"Row", "Id", "Relative error", "Largest difference", "Output"}};
  for (const Mismatch& each : report.worst) {
    const auto number = [&](double value) {
      return each.error.empty() ? absl::StrFormat("%.3g", value) : "";
    };
    worst.push_back({absl::StrCat(each.row), each.id, number(each.difference.relative),
                     number(each.difference.largest),
                     each.error.empty() ? each.output : each.error});
  }
  return FormatTable(summary) + "\n" + FormatTable(worst, "", "rlrr");
}

absl::Status Run(const Invocation& invocation) {
  if (!invocation.Has("data")) return UsageError("expected --data, found none");
  SLUICE_ASSIGN_OR_RETURN(const ModelSettings settings, ReadModelFlags(invocation));
  SLUICE_ASSIGN_OR_RETURN(const std::optional<double> tolerance, ReadToleranceFlag(invocation));
  serving::ReplayOptions options = {.model = invocation.operands[0],
                                    .capture = FLAGS_data,
                                    .name = FLAGS_name,
                                    .model_options = settings.options,
                                    .threads = settings.threads,
                                    .tolerance = tolerance,
                                    .worst = FLAGS_worst};
  if (invocation.Has("precision")) options.overridden.emplace("ge.exec.precision_mode");
  for (const std::string_view option : invocation.All("option")) {
    options.overridden.emplace(ModelOptions::MainKey(option.substr(0, option.find('='))));
  }
  SLUICE_ASSIGN_OR_RETURN(const ReplayReport report, serving::Replay(options));
  SLUICE_RETURN_IF_ERROR(FLAGS_json ? PrintJson(JsonReport(report)) : Print(TextReport(report)));
  if (report.different + report.failed == 0) return absl::OkStatus();
  return DataLoss(report.different + report.failed, " of ", report.requests, " answers differ");
}

}  // namespace

Command ReplayCommand() {
  return {
      .name = "replay",
      .operands = {"MODEL"},
      .summary = "Run captured requests again, and compare the answers",
      .description =
          "Runs what `sluice serve --capture` recorded, with the options that it recorded. "
          "Answers\n"
          "must have the same bits, unless the build, the instruction set or the options differ:\n"
          "then the tolerance is 1e-4, or 5e-3 in mixed precision. It exits with 1 if any differs.",
      .examples = {"sluice replay resnet50.onnx --data=requests",
                   "sluice replay retrained.onnx --data=requests --tolerance=0.05"},
      .flags =
          WithModelFlags({kDataFlag, {"name", "NAME"}, kToleranceFlag, {"worst", "N"}, kJsonFlag}),
      .run = Run,
  };
}

}  // namespace sluice::cli
