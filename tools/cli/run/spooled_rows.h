// The rows of a table as a job's progress keeps them, since no table format can be cut off and
// carried on. docs/scaling.md has the layout.
#ifndef SLUICE_TOOLS_CLI_RUN_SPOOLED_ROWS_H_
#define SLUICE_TOOLS_CLI_RUN_SPOOLED_ROWS_H_

#include <span>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "mindrecord/schema.h"

namespace sluice::cli {

// One frame.
std::string EncodeRows(std::span<const mindrecord::Row> rows);

// Passes on each frame of the file.
absl::Status DecodeRows(const std::string& path, const std::vector<mindrecord::Field>& fields,
                        absl::FunctionRef<absl::Status(std::span<const mindrecord::Row>)> take);

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_RUN_SPOOLED_ROWS_H_
