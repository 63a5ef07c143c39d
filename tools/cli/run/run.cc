// `sluice run`, which has one form for a data set and one for tensors in files.
#include <algorithm>
#include <vector>

#include "runtime/base/status.h"
#include "tools/cli/commands.h"
#include "tools/cli/model_flags.h"
#include "tools/cli/profile/profile_flag.h"
#include "tools/cli/run/run_data.h"
#include "tools/cli/run/run_inputs.h"
#include "tools/cli/run/watch_flags.h"

namespace sluice::cli {
namespace {

// Those of `flags` that are not among `others`.
std::vector<Flag> Without(std::vector<Flag> flags, const std::vector<Flag>& others) {
  std::erase_if(flags, [&](const Flag& flag) {
    return std::ranges::count(others, flag.name, &Flag::name) > 0;
  });
  return flags;
}

absl::Status RefuseFlags(const Invocation& invocation, const std::vector<Flag>& flags,
                         std::string_view their_form, std::string_view this_form) {
  for (const Flag& flag : flags) {
    if (invocation.Has(flag.name)) {
      return UsageError("--", flag.name, " goes with ", their_form, ", not with ", this_form);
    }
  }
  return absl::OkStatus();
}

absl::Status Run(const Invocation& invocation) {
  if (invocation.Has("data")) {
    if (invocation.Has("input")) return UsageError("expected --data or --input, found both");
    SLUICE_RETURN_IF_ERROR(
        RefuseFlags(invocation, Without(RunInputsFlags(), RunDataFlags()), "--input", "--data"));
    return WithProfile(invocation, [&] { return RunData(invocation); });
  }
  // A model may have no inputs at all.
  if (invocation.Has("input") || invocation.Has("output_dir")) {
    SLUICE_RETURN_IF_ERROR(
        RefuseFlags(invocation, Without(RunDataFlags(), RunInputsFlags()), "--data", "--input"));
    return WithProfile(invocation, [&] { return RunInputs(invocation); });
  }
  return UsageError("expected --data=DATASET, or --input=NAME=FILE with --output_dir=DIR");
}

}  // namespace

Command RunCommand() {
  std::vector<Flag> flags = Without(RunDataFlags(), RunInputsFlags());
  for (const Flag& flag : RunInputsFlags()) flags.push_back(flag);
  flags.push_back(kProfileFlag);
  for (const Flag& flag : WatchFlags()) flags.push_back(flag);
  return {
      .name = "run",
      .operands = {"MODEL"},
      .summary = "Score a data set, or run a model once on tensors in files",
      .description =
          "With --data, scores every row of a MindRecord data set, a folder of images or a table,\n"
          "and writes the results as JSON Lines, CSV, Parquet or MindRecord.\n"
          "\n"
          "With --input, runs the model once and writes its outputs to --output_dir as\n"
          "output_0.npy, output_1.npy, ... in the model's order. What a .npy file cannot hold,\n"
          "such as a map, goes to a .json file.",
      .examples = {"sluice run resnet50.onnx --data=imagenet.mindrecord0 --preprocess=imagenet "
                   "--output=scores.jsonl",
                   "sluice run forest.onnx --data=patients.csv --bind=X=age..weight "
                   "--output=scores.csv",
                   "sluice run model.onnx --input=ids=ids.npy,mask=mask.npy --output_dir=out"},
      .flags = WithModelFlags(flags),
      .run = Run,
  };
}

}  // namespace sluice::cli
