// What the programs have in common.
#ifndef SLUICE_TOOLS_EXAMPLES_LIBRARY_MAIN_H_
#define SLUICE_TOOLS_EXAMPLES_LIBRARY_MAIN_H_

#include <algorithm>
#include <iostream>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "runtime/tensor/tensor.h"

using Arguments = std::span<const std::string>;

// An input for the digits model: an upright stroke, which is a 1.
inline sluice::Tensor Stroke(float ink = 1) {
  std::vector<float> pixels(64);
  for (size_t row = 0; row < 8; ++row) pixels[8 * row + 3] = pixels[8 * row + 4] = ink;
  return sluice::Tensor::From({1, 1, 8, 8}, pixels);
}

inline int64_t BestClass(const sluice::Tensor& scores) {
  const std::span<const float> values = scores.values<float>();
  return std::ranges::max_element(values) - values.begin();
}

inline int Main(int argc, char** argv, size_t expected, absl::Status (*run)(Arguments)) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  const absl::Status status = arguments.size() == expected
                                  ? run(arguments)
                                  : absl::InvalidArgumentError("see the source for its arguments");
  if (!status.ok()) std::cerr << status.message() << "\n";
  return status.ok() ? 0 : 1;
}

#endif  // SLUICE_TOOLS_EXAMPLES_LIBRARY_MAIN_H_
