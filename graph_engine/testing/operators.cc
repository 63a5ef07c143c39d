#include "graph_engine/testing/operators.h"

#include <vector>

#include "graph_engine/ir/printer.h"
#include "graph_engine/ops/inference.h"
#include "graph_engine/testing/graphs.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

absl::StatusOr<Tensor> ComputeWith(std::string_view body, const ModelOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(const Model model, TestModel(GraphText("", body), options));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> results, RunOnce(model, {}));
  return results[0];
}

}  // namespace

std::string GraphText(std::string_view inputs, std::string_view body) {
  return absl::StrCat("graph(", inputs, ") {", body, " return y }");
}

std::string Infer(std::string_view inputs, std::string_view body) {
  Graph graph = TestGraph(GraphText(inputs, body));
  const absl::Status status = InferTypes(graph);
  return status.ok() ? graph.Find("y")->type.ToString() : std::string(status.message());
}

absl::StatusOr<Tensor> Compute(std::string_view body) {
  ModelOptions no_passes;
  no_passes.disabled_passes = {"all"};
  SLUICE_ASSIGN_OR_RETURN(const Tensor plain, ComputeWith(body, no_passes));
  SLUICE_ASSIGN_OR_RETURN(Tensor result, ComputeWith(body, {}));
  if (Identical(result, plain) || (IsFloat(plain.dtype()) && RelativeError(result, plain) < 1e-5)) {
    return result;
  }
  return Internal("the passes turn ", PrintTensor(plain), " into ", PrintTensor(result));
}

std::string Print(std::string_view body) {
  const absl::StatusOr<Tensor> result = Compute(body);
  return result.ok() ? PrintTensor(*result) : std::string(result.status().message());
}

}  // namespace sluice
