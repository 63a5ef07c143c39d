// The JSON files that options name. An error names the file.
#ifndef SLUICE_GRAPH_ENGINE_OPTION_FILES_H_
#define SLUICE_GRAPH_ENGINE_OPTION_FILES_H_

#include <string>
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

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPTION_FILES_H_
