// A graph, as a session is given it.
#ifndef SLUICE_GRAPH_ENGINE_SESSION_GRAPH_DEF_H_
#define SLUICE_GRAPH_ENGINE_SESSION_GRAPH_DEF_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace sluice {

// A handle to an immutable graph, from ONNX or from a GraphBuilder. A copy of the handle is the
// same graph. Thread-safe.
class GraphDef {
 public:
  // A graph with no nodes, which can be added to a session but not built.
  GraphDef();
  // There is no move, so that no handle is ever without a graph.
  GraphDef(const GraphDef&) = default;
  GraphDef& operator=(const GraphDef&) = default;

  // An ONNX file, or one that `sluice compile` wrote. Fails if it cannot be opened. It is read when
  // a session builds the graph.
  static absl::StatusOr<GraphDef> FromFile(const std::string& path);

  // The bytes of such a file, which can have no external weights. `name` stands for the graph in
  // messages.
  static GraphDef FromBytes(std::string bytes, std::string name = "model");

 private:
  friend class GraphBuilder;
  friend class Session;
  struct Handle;

  explicit GraphDef(std::shared_ptr<Handle> handle);

  std::shared_ptr<Handle> handle_;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_SESSION_GRAPH_DEF_H_
