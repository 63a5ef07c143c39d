// Sluice's C++ interface. docs/sessions.md is its manual, and lists the options.
//
//   Engine engine;
//   SLUICE_RETURN_IF_ERROR(engine.Initialize());
//   Session session(engine);
//   SLUICE_ASSIGN_OR_RETURN(const GraphDef graph, GraphDef::FromFile("resnet50.onnx"));
//   SLUICE_RETURN_IF_ERROR(session.AddGraph(1, graph));
//   std::vector<Tensor> outputs;
//   SLUICE_RETURN_IF_ERROR(session.RunGraph(1, {image}, outputs));
//
// Every call is thread-safe, and runs overlap. No lock is held while a callback runs, so it may
// make any call, and even destroy its session. A callback must not throw.
#ifndef SLUICE_GRAPH_ENGINE_SESSION_SESSION_H_
#define SLUICE_GRAPH_ENGINE_SESSION_SESSION_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "graph_engine/session/graph_def.h"
#include "runtime/device/device.h"
#include "runtime/tensor/tensor.h"

namespace sluice {

// A graph's options override its session's, and those the engine's. An empty value restores the
// default. One that is unknown or cannot be honoured is an error that names it.
using Options = std::map<std::string, std::string>;

// The caller chooses it, and it means nothing outside its session.
using GraphId = uint32_t;

// A tensor without its data.
struct TensorDesc {
  DType dtype = DType::kFloat32;
  Shape shape;
};

struct NamedTensor {
  std::string name;
  Tensor tensor;
};

// An input or an output of a graph.
struct PortDesc {
  std::string name;
  DType dtype = DType::kFloat32;
  // A size that may differ between runs is -1. Absent if the rank may differ too.
  std::optional<Shape> shape;
};

// In the order in which a run takes and returns them.
struct GraphDesc {
  std::vector<PortDesc> inputs;
  std::vector<PortDesc> outputs;
};

// The options that its sessions share, and the means to close them all. A process may have several.
class Engine {
 public:
  Engine();
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  // Finalizes.
  ~Engine();

  // After a failure the engine is as it was. If it is initialised already, this does nothing, and
  // fails if one of `options` would be a change.
  absl::Status Initialize(const Options& options = {});

  // Closes every session for good, as its destructor would, and forgets the options. It succeeds
  // with nothing to do, and the engine may be initialised again.
  absl::Status Finalize();

 private:
  friend class Session;
  struct State;

  const std::unique_ptr<State> state_;
};

// Graphs, and the variables that they share.
class Session {
 public:
  // The outputs are empty after a failure.
  using RunCallback = std::function<void(absl::Status status, std::vector<Tensor> outputs)>;
  using Callback =
      std::function<absl::Status(GraphId id, const std::map<std::string, Tensor>& tensors)>;

  // If it fails, status() says why. The session may outlive the engine.
  explicit Session(Engine& engine, const Options& options = {});
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  // Closes the session: it takes no more calls, and finishes the runs that it has accepted. This
  // waits for those of RunGraphAsync, unless it is called from their callback.
  ~Session();

  // Fails if the engine was not initialised, an option was refused, or the session is closed. Every
  // other call then fails in the same way.
  absl::Status status() const;

  // Registers `graph` without compiling it. Until the id is removed, the graph is refused under any
  // other id and by any other session. Adding an equal graph under the id again succeeds, and
  // `options` join the earlier ones; once the graph is built they must change nothing.
  absl::Status AddGraph(GraphId id, const GraphDef& graph, const Options& options = {});

  // The same with a copy, which leaves `graph` free to be added again. The id must be unused.
  absl::Status AddGraphWithCopy(GraphId id, const GraphDef& graph, const Options& options = {});

  // Compiles the graph, creates its variables, and gets ready for inputs like these. Later runs may
  // have other shapes. It does nothing if the graph is built, and may be tried again if it fails.
  absl::Status BuildGraph(GraphId id, absl::Span<const TensorDesc> inputs = {});
  absl::Status BuildGraph(GraphId id, absl::Span<const Tensor> inputs);

  // Builds the graph if need be, and says what its runs take and return under its options.
  absl::StatusOr<GraphDesc> DescribeGraph(GraphId id);

  // Builds the graph if need be, and runs it. On success, replaces the contents of `outputs`, which
  // may hold the inputs, by tensors that own their memory. A failed run changes nothing.
  //
  // A run sees the variables as they were when it began, and its assignments take effect together.
  // Runs that assign take turns, so no update is lost.
  absl::Status RunGraph(GraphId id, absl::Span<const Tensor> inputs, std::vector<Tensor>& outputs);

  // Queues a run, and fails only as status() does. The session's own thread does these runs in
  // order, and gives `done`, unless it is null, the result of each. The inputs' elements are not
  // copied, and must stay as they are until then. The next run starts when `done` returns.
  absl::Status RunGraphAsync(GraphId id, absl::Span<const Tensor> inputs, RunCallback done);

  // Builds the graph if need be, and adds a run to `stream`, which must be of CpuDevice(). The run
  // reads `inputs` and fills `outputs`, which must have the results' types and shapes, when its
  // turn comes. If it fails, that is the stream's error.
  absl::Status RunGraphWithStreamAsync(GraphId id, Stream* stream, absl::Span<const Tensor> inputs,
                                       absl::Span<const Tensor> outputs);

  // Copies of the variables at one moment, in the order asked. No names means all, sorted by name.
  // Fails for an unknown name, or if there are no variables.
  absl::StatusOr<std::vector<NamedTensor>> GetVariables(
      absl::Span<const std::string> names = {}) const;

  // In training mode, a successful run ends by calling one of these on its thread:
  //   "Summary", with the graph's summaries;
  //   "Save", with the graph's variables, if it holds only variables, constants and conversions.
  // An error that it returns is logged. A key replaces its earlier callback, and null removes it.
  // Other keys are never called.
  absl::Status RegisterCallBackFunc(const std::string& key, Callback callback);

  // Whether the id is unknown or its graph is yet to be built. A built graph never goes stale. It
  // is false if the engine is not initialised.
  bool IsGraphNeedRebuild(GraphId id) const;

  // Frees the id at once. Runs that are under way or queued finish, and variables stay.
  absl::Status RemoveGraph(GraphId id);

 private:
  friend class Engine;
  class State;

  std::shared_ptr<State> state_;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_SESSION_SESSION_H_
