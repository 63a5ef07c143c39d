// What `record create --append` must know of the rows that are there.
#ifndef SLUICE_TOOLS_CLI_CREATE_APPEND_H_
#define SLUICE_TOOLS_CLI_CREATE_APPEND_H_

#include <string>

#include "absl/status/statusor.h"
#include "mindrecord/schema.h"

namespace sluice::cli {

// The schema of the data set at `path`, for reading `source`. Fails if `source` is a folder of
// images that numbers its classes in another way than the data set does.
absl::StatusOr<mindrecord::Schema> SchemaForAppending(const std::string& path,
                                                      const std::string& source);

}  // namespace sluice::cli

#endif  // SLUICE_TOOLS_CLI_CREATE_APPEND_H_
