// Traces and captures are written in place, before a job has read its inputs. A mistyped path must
// not cost the user a model or a data set.
#ifndef SLUICE_PROFILING_REPLACEABLE_H_
#define SLUICE_PROFILING_REPLACEABLE_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace sluice::profiling {

// Fails if `path` is a regular file that holds something, and has not the `mark` of an older file
// of this `kind` at `offset`.
absl::Status CheckReplaceable(const std::string& path, std::string_view kind, uint64_t offset,
                              std::string_view mark);

}  // namespace sluice::profiling

#endif  // SLUICE_PROFILING_REPLACEABLE_H_
