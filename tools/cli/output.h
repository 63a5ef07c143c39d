// Where commands write: results to standard output or to files, all else to standard error.
#ifndef SLUICE_TOOLS_CLI_OUTPUT_H_
#define SLUICE_TOOLS_CLI_OUTPUT_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "gflags/gflags_declare.h"
#include "nlohmann/json_fwd.hpp"
#include "runtime/base/table.h"  // IWYU pragma: export
#include "tools/cli/command.h"

DECLARE_bool(json);
DECLARE_string(output);

namespace sluice::cli {

// For every command that prints a report.
inline constexpr Flag kJsonFlag = {"json"};

// Writes to standard output. Unbuffered: pass large pieces.
absl::Status Print(std::string_view text);

// Writes a report to standard output, indented. A byte that is not UTF-8 becomes U+FFFD.
absl::Status PrintJson(const nlohmann::ordered_json& report);

// Writes "sluice: <message>" and a newline to standard error. Lines after the first are indented,
// and other control characters are escaped.
void PrintNote(std::string_view message);

using Table = std::vector<std::vector<std::string>>;

// Call this before creating an AtomicFile at `path`. If a signal such as SIGINT or SIGTERM then
// ends the program, the unfinished file is removed first.
void RemovePartialFileOnSignal(std::string_view path);
// The same for a file of that very name.
void RemoveFileOnSignal(std::string path);

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_OUTPUT_H_
