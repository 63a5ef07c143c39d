// `sluice compile`: a model that loads without being compiled again.
#include <string>

#include "graph_engine/model.h"
#include "graph_engine/plan/plan.h"
#include "nlohmann/json.hpp"
#include "runtime/base/file.h"
#include "runtime/base/status.h"
#include "runtime/kernels/instruction_set.h"
#include "tools/cli/commands.h"
#include "tools/cli/model_flags.h"
#include "tools/cli/output.h"

namespace sluice::cli {
namespace {

absl::Status Compile(const Invocation& invocation) {
  if (!invocation.Has("output") || FLAGS_output == "-") return UsageError("expected --output=FILE");
  SLUICE_ASSIGN_OR_RETURN(const ModelSettings settings, ReadModelFlags(invocation));
  RemovePartialFileOnSignal(FLAGS_output);
  SLUICE_ASSIGN_OR_RETURN(const Model model, Model::CompileToFile(invocation.operands[0],
                                                                  FLAGS_output, settings.options));
  SLUICE_ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(FLAGS_output));
  const std::string instruction_set(kernels::InstructionSetName());
  if (FLAGS_json) {
    return PrintJson({{"model", model.name()},
                      {"output", file.path()},
                      {"bytes", file.size()},
                      {"steps", model.plan().steps.size()},
                      {"instruction_set", instruction_set},
                      {"options", model.options().Canonical()}});
  }
  Table table = {{"Output", file.path()},
                 {"Size", FormatBytes(static_cast<int64_t>(file.size()))},
                 {"Steps", absl::StrCat(model.plan().steps.size())},
                 {"Instruction set", instruction_set}};
  for (const auto& [key, value] : model.options().Canonical()) {
    table.push_back({"Option", absl::StrCat(key, "=", value)});
  }
  return Print(FormatTable(table));
}

}  // namespace

Command CompileCommand() {
  return {
      .name = "compile",
      .operands = {"MODEL"},
      .summary = "Write a compiled model, which loads faster",
      .description =
          "Every command takes the result as MODEL, with the options that it was compiled with. "
          "It\n"
          "also holds the model itself, so on another CPU, in another build of Sluice or with "
          "other\n"
          "options it still loads, by compiling again.",
      .examples = {"sluice compile resnet50.onnx --output=resnet50.sluice"},
      .flags = WithModelFlags({{"output", "FILE"}, kJsonFlag}),
      .run = Compile,
  };
}

}  // namespace sluice::cli
