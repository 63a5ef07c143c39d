// What a GraphDef holds.
#ifndef SLUICE_GRAPH_ENGINE_SESSION_GRAPH_SOURCE_H_
#define SLUICE_GRAPH_ENGINE_SESSION_GRAPH_SOURCE_H_

#include <atomic>
#include <memory>
#include <string>
#include <vector>

#include "graph_engine/session/graph_def.h"

namespace sluice {

// A tensor of the model that the session takes, and the caller does not see.
struct HiddenOutput {
  std::string name;  // Of the variable or the summary.
  std::string tensor;

  bool operator==(const HiddenOutput&) const = default;
};

// A model, and what its last inputs and outputs mean to a session.
struct GraphSource {
  std::string name;
  // A graph with no nodes has neither.
  std::string path;
  std::string bytes;

  // Only a GraphBuilder sets the rest.
  std::vector<std::string> outputs;    // Those for the caller.
  std::vector<std::string> variables;  // The model's last inputs.
  std::vector<HiddenOutput> assignments;
  // The key of the callback that gets `reports`: "Summary" or "Save".
  std::string callback;
  std::vector<HiddenOutput> reports;

  bool operator==(const GraphSource&) const = default;
};

struct GraphDef::Handle {
  const GraphSource source;
  // From AddGraph until that id is removed.
  std::atomic<bool> added = false;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_SESSION_GRAPH_SOURCE_H_
