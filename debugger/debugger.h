// The debugger's two questions, for C++ programs. docs/debugger.md describes the answers.
//
//   SLUICE_ASSIGN_OR_RETURN(const auto culprit, debugger::FindNotFinite({"model.onnx"}, {{"x",
//   x}})); if (culprit) LOG(ERROR) << culprit->node << " makes a NaN or an infinity";
#ifndef SLUICE_DEBUGGER_DEBUGGER_H_
#define SLUICE_DEBUGGER_DEBUGGER_H_

#include <map>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "runtime/tensor/tensor.h"

namespace sluice::debugger {

struct ModelFile {
  std::string path;
  std::map<std::string, std::string> options;  // As docs/sessions.md lists them.
};

// In the names of the ONNX file. An input of the model has no node and no operator.
struct Culprit {
  std::string node;
  std::string op;
  std::string tensor;
};

// By name.
using Inputs = std::map<std::string, Tensor>;

// The first tensor with a NaN, or with an infinity that the model does not mean.
absl::StatusOr<std::optional<Culprit>> FindNotFinite(const ModelFile& model, const Inputs& inputs);

// The first tensor of `b` whose relative L2 error against that of `a` passes the tolerance, which
// by default is 1e-4, or 5e-3 if either is in mixed precision.
absl::StatusOr<std::optional<Culprit>> FindDivergence(const ModelFile& a, const ModelFile& b,
                                                      const Inputs& inputs,
                                                      std::optional<double> tolerance = {});

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_DEBUGGER_H_
