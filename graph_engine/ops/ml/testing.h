// Trying one operator of ai.onnx.ml.
#ifndef SLUICE_GRAPH_ENGINE_OPS_ML_TESTING_H_
#define SLUICE_GRAPH_ENGINE_OPS_ML_TESTING_H_

#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "graph_engine/testing/operators.h"
#include "runtime/testing/test.h"

namespace sluice::ml {

// A body that gives the constant `x` to an operator. `outputs` must include y.
inline std::string Apply(std::string_view op, std::string_view x, std::string_view attributes,
                         std::string_view outputs = "y") {
  return absl::StrCat("x = ", x, " ", outputs, " = \"ai.onnx.ml::", op, "\"(x) {", attributes, "}");
}

// Matches a body whose y has these numbers, to three places.
MATCHER_P(GivesAbout, expected, "") {
  const absl::StatusOr<Tensor> y = Compute(arg);
  *result_listener << "which gives " << Print(arg);
  if (!y.ok()) return false;
  std::vector<double> actual(y->size());
  for (size_t i = 0; i < actual.size(); ++i) actual[i] = y->At<double>(i);
  return testing::Value(actual, testing::Pointwise(testing::DoubleNear(1e-3), expected));
}

using Numbers = std::vector<double>;

}  // namespace sluice::ml

#endif  // SLUICE_GRAPH_ENGINE_OPS_ML_TESTING_H_
