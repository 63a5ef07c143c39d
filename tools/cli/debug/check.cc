// `sluice debug check`: the first node and row at which a model goes wrong.
#include "debugger/analysis/check.h"

#include <optional>
#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "gflags/gflags.h"
#include "nlohmann/json.hpp"
#include "runtime/base/status.h"
#include "runtime/base/text.h"
#include "tools/cli/debug/batches.h"
#include "tools/cli/debug/commands.h"
#include "tools/cli/model_flags.h"
#include "tools/cli/output.h"

DEFINE_string(condition, "",
              "Looks for this in place of NaN and infinity, as in tensor_too_large,max_gt=1e4");

namespace sluice::cli {
namespace {

using Json = nlohmann::ordered_json;

absl::StatusOr<std::optional<debugger::Condition>> ReadCondition() {
  if (FLAGS_condition.empty()) return std::nullopt;
  const std::vector<std::string> words = absl::StrSplit(FLAGS_condition, ',');
  debugger::Parameters parameters;
  for (const std::string& word : std::span(words).subspan(1)) {
    const std::pair<std::string, std::string> sides = absl::StrSplit(word, absl::MaxSplits('=', 1));
    if (!absl::SimpleAtod(sides.second, &parameters.emplace_back(sides.first, 0).second)) {
      return UsageError("--condition: expected NAME=NUMBER, found \"", word, "\"");
    }
  }
  absl::StatusOr<debugger::Condition> condition = debugger::Condition::Make(words[0], parameters);
  if (!condition.ok()) return UsageError("--condition: ", condition.status().message());
  return *std::move(condition);
}

Json ToJson(const debugger::TensorFacts& tensor) {
  const Statistics& s = tensor.statistics;
  return {{"name", tensor.name},
          {"type", tensor.type},
          {"min", s.least()},
          {"max", s.greatest()},
          {"mean", s.mean()},
          {"nans", s.nans},
          {"infinities", s.negative_infinities + s.positive_infinities},
          {"zeros", s.zeros()}};
}

Json ToJson(const debugger::Finding& finding) {
  Json json = {{"node", finding.node},
               {"op", finding.op},
               {"row", finding.row ? Json(finding.row->number) : Json()},
               {"rows", finding.rows},
               {"tensor", ToJson(finding.tensor)},
               {"inputs", Json::array()},
               {"found", finding.found}};
  for (const debugger::TensorFacts& input : finding.inputs) json["inputs"].push_back(ToJson(input));
  return json;
}

std::string ToText(const debugger::Finding& finding) {
  Table head = {{"node", finding.op.empty() ? "none: it is in an input of the model"
                                            : absl::StrCat(Printable(finding.node), " (",
                                                           Printable(finding.op), ")")}};
  if (finding.row) {
    head.push_back(
        {"row", absl::StrCat(finding.row->place, finding.rows > 1
                                                     ? absl::StrCat(" and the ", finding.rows - 1,
                                                                    " after it, together")
                                                     : "")});
  }
  for (const auto& [name, value] : finding.found) head.push_back({name, absl::StrCat(value)});
  Table tensors = {{"", "tensor", "type", "min", "max", "mean", "NaN", "infinite", "zero"}};
  const auto add = [&](const char* side, const debugger::TensorFacts& tensor) {
    const Statistics& s = tensor.statistics;
    tensors.push_back({side, Printable(tensor.name), tensor.type, absl::StrCat(s.least()),
                       absl::StrCat(s.greatest()), absl::StrCat(s.mean()), absl::StrCat(s.nans),
                       absl::StrCat(s.negative_infinities + s.positive_infinities),
                       absl::StrCat(s.zeros())});
  };
  for (const debugger::TensorFacts& input : finding.inputs) add("in", input);
  add("out", finding.tensor);
  return absl::StrCat(FormatTable(head), "\n", FormatTable(tensors));
}

absl::Status Run(const Invocation& invocation) {
  const std::string& path = invocation.operands[0];
  SLUICE_ASSIGN_OR_RETURN(const auto condition, ReadCondition());
  SLUICE_ASSIGN_OR_RETURN(const ModelSettings settings, ReadModelFlags(invocation));
  SLUICE_ASSIGN_OR_RETURN(const Model model, Model::Load(path, settings.options));
  SLUICE_ASSIGN_OR_RETURN(const debugger::NextBatch next, OpenBatches(invocation, model));
  SLUICE_ASSIGN_OR_RETURN(const debugger::CheckReport report,
                          debugger::Check(model, path, next, condition, settings.threads));
  const std::optional<debugger::Finding>& finding = report.finding;
  if (FLAGS_json) {
    SLUICE_RETURN_IF_ERROR(PrintJson({{"runs", report.runs},
                                      {"rows", report.rows},
                                      {"finding", finding ? ToJson(*finding) : Json()}}));
  } else {
    SLUICE_RETURN_IF_ERROR(Print(finding ? ToText(*finding)
                                         : absl::StrCat("Nothing found (runs: ", report.runs,
                                                        ", rows: ", report.rows, ").\n")));
  }
  return finding ? FoundFault() : absl::OkStatus();
}

}  // namespace

Command DebugCheckCommand() {
  return {
      .name = "debug check",
      .operands = {"MODEL"},
      .summary = "Name the first node and row that yield NaN or infinity",
      .description =
          "Runs the data through the model, and stops at the first tensor that has NaN or an\n"
          "infinity that the model does not mean. It exits with 3 if there is one.",
      .examples = {"sluice debug check model.onnx --data=rows.mindrecord",
                   "sluice debug check model.onnx --input=x=x.npy "
                   "--condition=tensor_too_large,max_gt=65504"},
      .flags = WithBatchFlags({{"condition", "ID,NAME=NUMBER,..."}, kJsonFlag}),
      .run = Run,
  };
}

}  // namespace sluice::cli
