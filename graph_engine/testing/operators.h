// Trying operators on a few lines of the text form. `body` defines the result, y.
#ifndef SLUICE_GRAPH_ENGINE_TESTING_OPERATORS_H_
#define SLUICE_GRAPH_ENGINE_TESTING_OPERATORS_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "runtime/tensor/tensor.h"

namespace sluice {

std::string GraphText(std::string_view inputs, std::string_view body);

// The type of y, or the error.
//   Infer("x: float32[n,2]", "y = Transpose(x)") == "float32[2,n]"
std::string Infer(std::string_view inputs, std::string_view body);

// y, from constants alone. It is computed with and without the passes, which must agree.
absl::StatusOr<Tensor> Compute(std::string_view body);

// The same as text, or the error. Only 16 elements are printed.
//   Print("x = int8[2] {1, -2} y = Abs(x)") == "int8[2] {1, 2}"
std::string Print(std::string_view body);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_TESTING_OPERATORS_H_
