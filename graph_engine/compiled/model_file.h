// A model as a user hands it over: ONNX or compiled, in a file or in memory.
#ifndef SLUICE_GRAPH_ENGINE_COMPILED_MODEL_FILE_H_
#define SLUICE_GRAPH_ENGINE_COMPILED_MODEL_FILE_H_

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "graph_engine/compiled/sections.h"
#include "graph_engine/compiled/source.h"
#include "graph_engine/ir/graph.h"
#include "graph_engine/model_options.h"
#include "graph_engine/plan/plan.h"
#include "runtime/base/file.h"

namespace sluice::compiled {

// Every error names the model.
class ModelFile {
 public:
  static absl::StatusOr<ModelFile> Open(const std::string& path, const ModelOptions& options);
  // `bytes` must outlive this and its Source, but not its graph or plan.
  static absl::StatusOr<ModelFile> Parse(std::string_view bytes, std::string name,
                                         const ModelOptions& options);

  const std::string& name() const { return name_; }
  // Those given, and those of a compiled model that were not.
  const ModelOptions& options() const { return options_; }

  bool is_compiled() const { return sections_.has_value(); }
  // It is compiled, by this build, for this CPU and with these options.
  bool has_plan() const { return is_compiled() && obstacle_.empty(); }
  // Why a compiled model has no plan to use: "other options".
  std::string_view obstacle() const { return obstacle_; }

  // Requires has_plan().
  absl::StatusOr<Plan> ReadPlan() const;
  absl::StatusOr<Graph> Import() const;
  absl::StatusOr<Source> ReadSource() const;
  // An ONNX file that has been opened by its path, or null.
  const InputFile* onnx_file() const { return onnx_file_ ? &*onnx_file_ : nullptr; }

  // Compiles the source, and writes a compiled model of both.
  absl::StatusOr<Plan> CompileTo(const std::string& path) const;

 private:
  ModelFile(std::string name, ModelOptions options)
      : name_(std::move(name)), options_(std::move(options)) {}

  absl::Status Adopt(absl::StatusOr<SectionReader> sections);

  std::string name_;
  ModelOptions options_;
  std::string_view obstacle_;
  // One of these three holds the model.
  std::optional<SectionReader> sections_;
  std::optional<InputFile> onnx_file_;
  std::string_view onnx_bytes_;
};

}  // namespace sluice::compiled

#endif  // SLUICE_GRAPH_ENGINE_COMPILED_MODEL_FILE_H_
