// Loading a model. runner.h runs one.
#ifndef SLUICE_GRAPH_ENGINE_MODEL_H_
#define SLUICE_GRAPH_ENGINE_MODEL_H_

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "graph_engine/ir/tensor_type.h"
#include "graph_engine/model_options.h"

namespace sluice {

class Graph;
class ThreadPool;
struct Plan;

namespace profiling {
class TraceFile;
}
namespace timeline {
class Network;
}

// A compiled model. It is immutable, and cheap to copy: copies and Runners share the weights.
class Model {
 public:
  // Comes before each run, on its thread. An error is the run's.
  using Hook = std::function<absl::Status(std::span<const Tensor> inputs, ThreadPool& pool)>;

  // Reads an ONNX file and compiles it, or maps a file that CompileToFile wrote.
  static absl::StatusOr<Model> Load(const std::string& path, const ModelOptions& options = {});
  // The same from the file's bytes, which it does not keep. `name` stands for the model in
  // messages.
  static absl::StatusOr<Model> Parse(std::string_view bytes, std::string name,
                                     const ModelOptions& options = {});
  static absl::StatusOr<Model> Compile(Graph graph, std::string name,
                                       const ModelOptions& options = {});
  // Loads `path`, and also writes it to `output` as a compiled model (docs/compiled_models.md).
  static absl::StatusOr<Model> CompileToFile(const std::string& path, const std::string& output,
                                             const ModelOptions& options = {});

  const std::string& name() const { return name_; }
  std::span<const Port> inputs() const;
  std::span<const Port> outputs() const;
  const ModelMetadata& metadata() const;
  // Those given, and those of a compiled file that were not.
  const ModelOptions& options() const { return *options_; }
  const Plan& plan() const { return *plan_; }
  // Null unless the options ask for external profiling.
  const timeline::Network* network() const { return network_.get(); }
  // Null unless the model is dumped or debugged.
  const Hook* hook() const { return hook_.get(); }
  // A copy that has `hook` in place of any other.
  Model WithHook(Hook hook) const;

 private:
  Model() = default;

  // `load` sets the options and the plan, while the profilers that `options` ask for look on.
  static absl::StatusOr<Model> Make(std::string name, const ModelOptions& options,
                                    absl::FunctionRef<absl::Status(Model&)> load);
  absl::Status Set(const ModelOptions& options, absl::StatusOr<Plan> plan);
  // If the options ask for a dump, of the graph that `import` gives.
  absl::Status StartDump(absl::FunctionRef<absl::StatusOr<Graph>()> import);

  std::string name_;
  std::shared_ptr<const ModelOptions> options_;
  std::shared_ptr<const Plan> plan_;
  std::shared_ptr<const profiling::TraceFile> trace_;
  std::shared_ptr<const timeline::Network> network_;  // It points into the plan.
  std::shared_ptr<const Hook> hook_;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_MODEL_H_
