// The rule for a model that comes over the network.
#ifndef SLUICE_GRAPH_ENGINE_SERVING_UNTRUSTED_MODEL_H_
#define SLUICE_GRAPH_ENGINE_SERVING_UNTRUSTED_MODEL_H_

#include <string>
#include <string_view>

#include "graph_engine/compiled/model_file.h"
#include "runtime/base/status.h"

namespace sluice::serving {

// A compiled model's plan is trusted like a program.
inline absl::Status RefuseCompiled(std::string_view bytes, const std::string& name) {
  SLUICE_ASSIGN_OR_RETURN(const auto file, compiled::ModelFile::Parse(bytes, name, {}));
  if (!file.is_compiled()) return absl::OkStatus();
  return InvalidArgument(name, ": a model from the network must be ONNX, and this is compiled");
}

}  // namespace sluice::serving

#endif  // SLUICE_GRAPH_ENGINE_SERVING_UNTRUSTED_MODEL_H_
