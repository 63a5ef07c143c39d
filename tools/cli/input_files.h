// --input: a model's inputs from .npy and ONNX .pb files.
#ifndef SLUICE_TOOLS_CLI_INPUT_FILES_H_
#define SLUICE_TOOLS_CLI_INPUT_FILES_H_

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "graph_engine/model.h"
#include "runtime/tensor/tensor.h"
#include "tools/cli/command.h"

namespace sluice::cli {

inline constexpr Flag kInputFlag = {"input", "NAME=FILE,...", /*repeatable=*/true};

// Paths, by the name of the input.
using InputFiles = std::map<std::string, std::string>;

// Any error is a usage error.
absl::StatusOr<InputFiles> ReadInputFlag(const Invocation& invocation);

// One tensor for each of the model's inputs, in its order. Those with no file have no data, but
// for optionals, which are empty.
absl::StatusOr<std::vector<Tensor>> ReadInputFiles(const Model& model, const InputFiles& files);

// Adds to the error of a run which file each input came from, which the engine cannot know.
absl::Status MentionFiles(const absl::Status& error, const InputFiles& files);

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_INPUT_FILES_H_
