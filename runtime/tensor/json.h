// Writing tensors, numbers and text as JSON, straight into a string.
#ifndef SLUICE_RUNTIME_TENSOR_JSON_H_
#define SLUICE_RUNTIME_TENSOR_JSON_H_

#include <string>
#include <string_view>

#include "runtime/tensor/tensor.h"

namespace sluice {

// The fewest digits that read back as the same value of that type, with a point or an exponent.
// JSON has no numbers for the rest, which become the strings "NaN", "Infinity" and "-Infinity".
void AppendJsonNumber(float value, std::string& out);
void AppendJsonNumber(double value, std::string& out);

// Quoted, with control characters escaped. A byte that is not UTF-8 becomes U+FFFD.
void AppendJsonString(std::string_view text, std::string& out);

// Nested lists. Rank 0 gives a bare value, and any shape without elements gives []. A narrow
// float is written as the float32 of its value. A sequence is a list, an optional is its item or
// null, and a map is an object.
void AppendJsonTensor(const Tensor& tensor, std::string& out);

}  // namespace sluice

#endif  // SLUICE_RUNTIME_TENSOR_JSON_H_
