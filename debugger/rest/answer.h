// What the answers of a session's routes have in common.
#ifndef SLUICE_DEBUGGER_REST_ANSWER_H_
#define SLUICE_DEBUGGER_REST_ANSWER_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "debugger/core/session.h"
#include "nlohmann/json.hpp"

namespace sluice::debugger {

using Json = nlohmann::json;
using Answer = absl::StatusOr<Json>;

Json MetadataOf(const Subject& subject, const Standing& standing);
// {"metadata": {...}} with only those keys.
Json ShortMetadata(const SessionState& state,
                   const std::vector<std::string>& keys = {"state", "enable_recheck"});

// As Python writes it: floats that are not finite are bare words.
std::string ToText(const Json& value);

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_REST_ANSWER_H_
