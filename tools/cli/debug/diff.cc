// `sluice debug diff`: the first tensor at which two runs part.
#include <algorithm>
#include <filesystem>
#include <optional>
#include <ranges>
#include <string>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "debugger/analysis/diff_dumps.h"
#include "debugger/analysis/diff_models.h"
#include "debugger/analysis/mixlist.h"
#include "debugger/analysis/show_diff.h"
#include "gflags/gflags.h"
#include "nlohmann/json.hpp"
#include "runtime/base/file.h"
#include "runtime/base/status.h"
#include "runtime/base/text.h"
#include "tools/cli/debug/batches.h"
#include "tools/cli/debug/commands.h"
#include "tools/cli/debug/serving.h"
#include "tools/cli/model_flags.h"
#include "tools/cli/output.h"
#include "tools/cli/serve/server_flags.h"
#include "tools/cli/shared_flags.h"

DEFINE_string(option_a, "", "Sets a session option for the first run alone");
DEFINE_string(option_b, "", "Sets a session option for the second run alone");
DEFINE_bool(serve, false, "Then shows both runs on the debugger's web page");
DEFINE_string(save_case, "", "A folder for the first node that diverges, as an ONNX test case");
DEFINE_string(
    save_mixlist, "",
    "Writes a small mixlist with which the second run, in mixed precision, meets the tolerance");

namespace sluice::cli {
namespace {

using debugger::DiffReport;
using debugger::Divergence;
using Json = nlohmann::ordered_json;

struct Outcome {
  DiffReport report;
  debugger::ComparedRuns runs;
};

absl::StatusOr<Outcome> DiffModels(const Invocation& invocation, std::optional<double> tolerance) {
  SLUICE_ASSIGN_OR_RETURN(const ModelSettings settings, ReadModelFlags(invocation));
  debugger::DiffOptions options = {
      .a = {invocation.operands.front(), settings.options},
      .b = {invocation.operands.back(), settings.options},
      .open_inputs = [&](const Model& model) { return OpenBatches(invocation, model); },
      .tolerance = tolerance,
      .threads = settings.threads,
      .case_folder = FLAGS_save_case,
      .finds_mixlist = invocation.Has("save_mixlist")};
  SLUICE_RETURN_IF_ERROR(ReadOptionFlag(invocation, "option_a", options.a.options));
  SLUICE_RETURN_IF_ERROR(ReadOptionFlag(invocation, "option_b", options.b.options));
  if (invocation.operands.size() == 1 && !invocation.Has("option_a") &&
      !invocation.Has("option_b")) {
    if (settings.options.precision == Precision::kMixed)
      return UsageError("--precision is for both runs; leave it out to compare fp32 with mixed");
    options.b.options.precision = Precision::kMixed;
  }
  SLUICE_ASSIGN_OR_RETURN(const DiffReport report, debugger::DiffModels(options));
  return Outcome{report, debugger::RunsOfModels(options, report)};
}

absl::StatusOr<Outcome> Diff(const Invocation& invocation) {
  SLUICE_ASSIGN_OR_RETURN(const std::optional<double> tolerance, ReadToleranceFlag(invocation));
  if (std::error_code missing; !std::filesystem::is_directory(invocation.operands[0], missing))
    return DiffModels(invocation, tolerance);
  constexpr std::string_view kReason = "goes with models, not with dumps";
  if (invocation.operands.size() < 2) return UsageError("expected a second dump, found nothing");
  SLUICE_RETURN_IF_ERROR(RefuseBatchFlags(invocation, kReason));
  for (const char* flag : {"option_a", "option_b", "save_case", "save_mixlist"}) {
    if (invocation.Has(flag)) return UsageError("--", flag, " ", kReason);
  }
  const std::string &a = invocation.operands[0], &b = invocation.operands[1];
  SLUICE_ASSIGN_OR_RETURN(const DiffReport report,
                          debugger::DiffDumps(a, b, tolerance.value_or(kFloatTolerance)));
  return Outcome{report, debugger::RunsOfDumps(a, b, report)};
}

Json ToJson(const Divergence& at) {
  return {{"node", at.node},
          {"op", at.op},
          {"tensor", at.tensor},
          {"fused", at.fused},
          {"error", at.total.relative},
          {"own_error", at.own ? Json(*at.own) : Json()},
          {"inherited_error", at.inherited},
          {"largest_difference", at.total.largest},
          {"largest_at", at.total.largest_at}};
}

Json ToJson(const DiffReport& report) {
  Json json = {{"tolerance", report.tolerance},
               {"place", report.place},
               {"tensors", report.compared},
               {"output_error", report.output_error},
               {"first", report.first ? ToJson(*report.first) : Json()},
               {"most_own", Json::array()}};
  for (const Divergence& each : report.most_own) json["most_own"].push_back(ToJson(each));
  if (report.exact_nodes)
    json["mixlist"] = {{"nodes", *report.exact_nodes}, {"output_error", report.mixed_error}};
  return json;
}

std::string Error(double error) { return absl::StrFormat("%.2g", error); }

std::string ToText(const DiffReport& report) {
  Table head = {{"tolerance", Error(report.tolerance)},
                {"tensors compared", absl::StrCat(report.compared)}};
  if (!report.place.empty()) head.push_back({"at", report.place});
  if (report.output_error != 0)
    head.push_back({"error of the outputs", Error(report.output_error)});
  if (const std::optional<Divergence>& first = report.first) {
    head.push_back({"first to diverge",
                    absl::StrCat(Printable(first->node), " (", Printable(first->op), ")")});
    if (!first->fused.empty())
      head.push_back({"fused with", Printable(absl::StrJoin(first->fused, ", "))});
    head.push_back({"tensor", Printable(first->tensor)});
    head.push_back({"its error", Error(first->total.relative)});
    if (first->own) head.push_back({"the node's own", Error(*first->own)});
    head.push_back({"of its worst input", Error(first->inherited)});
    head.push_back({"largest difference",
                    absl::StrCat(first->total.largest, " at element ", first->total.largest_at)});
  } else {
    head.push_back({"first to diverge", "none"});
  }
  if (report.exact_nodes) {
    head.push_back({"kept in fp32", report.exact_nodes->empty()
                                        ? "none"
                                        : Printable(absl::StrJoin(*report.exact_nodes, ", "))});
    head.push_back({"error with that mixlist", Error(report.mixed_error)});
  }
  if (report.most_own.empty()) return FormatTable(head);
  Table nodes = {{"nodes that add most", "op", "own error", "inherited", "total"}};
  for (const Divergence& each : report.most_own) {
    nodes.push_back({Printable(each.node), Printable(each.op), Error(each.own.value_or(0)),
                     Error(each.inherited), Error(each.total.relative)});
  }
  return absl::StrCat(FormatTable(head), "\n", FormatTable(nodes));
}

std::vector<Flag> ServeFlags() {
  std::vector<Flag> flags = WithServerFlags({{"serve"}});
  std::erase_if(flags, [](const Flag& flag) { return flag.name == "grpc_port"; });
  return flags;
}

absl::Status Run(const Invocation& invocation) {
  if (FLAGS_serve && FLAGS_json) return UsageError("expected --json or --serve, found both");
  for (const Flag& flag : ServeFlags() | std::views::drop(1)) {
    if (!FLAGS_serve && invocation.Has(flag.name))
      return UsageError("--", flag.name, " needs --serve");
  }
  SLUICE_ASSIGN_OR_RETURN(debugger::ServerOptions server, ReadServerOptions(invocation));
  SLUICE_ASSIGN_OR_RETURN(const Outcome outcome, Diff(invocation));
  const DiffReport& report = outcome.report;
  if (report.exact_nodes)
    SLUICE_RETURN_IF_ERROR(
        WriteFileAtomically(FLAGS_save_mixlist, debugger::MixlistText(*report.exact_nodes)));
  SLUICE_RETURN_IF_ERROR(FLAGS_json ? PrintJson(ToJson(report)) : Print(ToText(report)));
  if (FLAGS_serve) {
    server.live = outcome.runs.second;
    server.reference = outcome.runs.first;
    SLUICE_RETURN_IF_ERROR(Print("\n"));
    SLUICE_RETURN_IF_ERROR(ServeDebugger(std::move(server)));
  }
  return report.first || report.output_error > report.tolerance ? FoundFault() : absl::OkStatus();
}

}  // namespace

Command DebugDiffCommand() {
  std::vector<Flag> flags = {{"option_a", "KEY=VALUE", /*repeatable=*/true},
                             {"option_b", "KEY=VALUE", /*repeatable=*/true},
                             kToleranceFlag,
                             {"save_case", "DIR"},
                             {"save_mixlist", "FILE"},
                             kJsonFlag};
  std::ranges::move(ServeFlags(), std::back_inserter(flags));
  return {
      .name = "debug diff",
      .operands = {"A", "[B]"},
      .summary = "Name the first tensor at which two models, option sets or dumps diverge",
      .description =
          "A and B are two models or two dumps. One model is compared with itself under "
          "--option_a\n"
          "and --option_b, or else in fp32 against mixed precision. It exits with 3 if a relative "
          "L2\n"
          "error passes the tolerance, which is 1e-4, or 5e-3 in mixed precision.",
      .examples =
          {"sluice debug diff old.onnx new.onnx --data=rows.mindrecord --save_case=case",
           "sluice debug diff model.onnx --input=x=x.npy --option_a=sluice.disable_passes=all",
           "sluice debug diff model.onnx --data=rows.csv --tolerance=1e-3 "
           "--save_mixlist=mixlist.json",
           "sluice debug diff dumps/monday dumps/tuesday --serve"},
      .flags = WithBatchFlags(flags),
      .run = Run,
  };
}

}  // namespace sluice::cli
