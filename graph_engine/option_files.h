// The JSON that options hold, and the JSON files that they name. An error names the file.
#ifndef SLUICE_GRAPH_ENGINE_OPTION_FILES_H_
#define SLUICE_GRAPH_ENGINE_OPTION_FILES_H_

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace sluice {

// The passes that a fusion switch file turns off:
//   {"Switch": {"GraphFusion": {"ALL": "off", "fold_constants": "on"}, "UBFusion": {"ALL": "on"}}}
absl::StatusOr<std::vector<std::string>> ReadFusionSwitches(const std::string& path);

// What a mixlist says of operators and nodes, by name: whether mixed precision may narrow them.
//   {"black-list": {"to-add": ["Conv"]}, "white-list": {"to-add": ["/stem/Conv"]}}
// `source` is a path, or the JSON itself, or empty.
using Mixlist = std::map<std::string, bool>;
absl::StatusOr<Mixlist> ReadMixlist(const std::string& source);

// Replaces the path of a mixlist by JSON that says the same.
absl::Status InlineMixlist(std::string& source);

// The output, if there is one, of {"output": "traces/", "task_trace": "on"}.
absl::StatusOr<std::string> ParseProfilingOptions(std::string_view text);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPTION_FILES_H_
