// The JSON that options hold, and the JSON files that they name. An error names the file.
#ifndef SLUICE_GRAPH_ENGINE_OPTION_FILES_H_
#define SLUICE_GRAPH_ENGINE_OPTION_FILES_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace sluice {

// The passes that a fusion switch file turns off:
//   {"Switch": {"GraphFusion": {"ALL": "off", "fold_constants": "on"}, "UBFusion": {"ALL": "on"}}}
absl::StatusOr<std::vector<std::string>> ReadFusionSwitches(const std::string& path);

// Checks the form of a list of the operators that mixed precision may and may not narrow:
//   {"black-list": {"to-add": ["Softmax"]}, "white-list": {"to-remove": ["MatMul"]}}
absl::Status CheckMixlist(const std::string& path);

// The output, if there is one, of {"output": "traces/", "task_trace": "on"}.
absl::StatusOr<std::string> ParseProfilingOptions(std::string_view text);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPTION_FILES_H_
