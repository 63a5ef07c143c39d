// The flags that say how to read a table, for every command that reads one.
#ifndef SLUICE_TOOLS_CLI_CREATE_TABLE_FLAGS_H_
#define SLUICE_TOOLS_CLI_CREATE_TABLE_FLAGS_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "mindrecord/tables/table_options.h"
#include "mindrecord/tables/table_reader.h"
#include "tools/cli/command.h"

namespace sluice::cli {

// `flags`, and then those for tables, of which --on_error is one.
std::vector<Flag> WithTableFlags(std::vector<Flag> flags);

absl::StatusOr<mindrecord::TableOptions> ReadTableFlags(const Invocation& invocation);

// OpenTable, with its progress and then its notes on standard error.
absl::StatusOr<std::unique_ptr<mindrecord::TableReader>> OpenTableAndReport(
    const std::string& path, mindrecord::TableOptions options);

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_CREATE_TABLE_FLAGS_H_
