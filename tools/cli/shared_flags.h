// Flags that commands of several families take.
#ifndef SLUICE_TOOLS_CLI_SHARED_FLAGS_H_
#define SLUICE_TOOLS_CLI_SHARED_FLAGS_H_

#include <optional>

#include "absl/status/statusor.h"
#include "gflags/gflags_declare.h"
#include "tools/cli/command.h"

DECLARE_string(data);

namespace sluice::cli {

inline constexpr Flag kDataFlag = {"data", "DATASET"};
inline constexpr Flag kToleranceFlag = {"tolerance", "ERROR"};

// Absent if it is not given.
absl::StatusOr<std::optional<double>> ReadToleranceFlag(const Invocation& invocation);

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_SHARED_FLAGS_H_
