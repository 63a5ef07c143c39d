// The options of an engine, a session and a graph, one over another.
#ifndef SLUICE_GRAPH_ENGINE_SESSION_OPTION_LEVELS_H_
#define SLUICE_GRAPH_ENGINE_SESSION_OPTION_LEVELS_H_

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "graph_engine/model_options.h"
#include "graph_engine/session/session.h"

namespace sluice {

struct OptionLevel {
  // This level, with `options` over it.
  absl::StatusOr<OptionLevel> Override(const Options& options) const;

  // Fails if one of `options` would be a change. `reason` says why it cannot be.
  absl::Status CheckUnchanged(const Options& options, std::string_view reason) const;

  Options settings;  // By main key.
  ModelOptions parsed;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_SESSION_OPTION_LEVELS_H_
