// Changing a model in ways that still parse, and so reach the operators.
#ifndef SLUICE_TESTS_FUZZ_MUTATE_H_
#define SLUICE_TESTS_FUZZ_MUTATE_H_

#include <filesystem>
#include <string_view>

#include "onnx/onnx_pb.h"
#include "runtime/testing/random.h"

namespace sluice {

// Changes one size, type, attribute, number, operand or version, often to an extreme.
void Mutate(onnx::ModelProto& model, Random& random);

// From the runfiles of a test or of `bazel run`.
inline constexpr std::string_view kSeedCases = "../sluice_libraries/onnx_test_data/node";

// The model of one of ONNX's test cases, in which every input of integers, and every other of the
// rest, has become a weight with that case's values.
onnx::ModelProto SeedModel(const std::filesystem::path& folder);

}  // namespace sluice

#endif  // SLUICE_TESTS_FUZZ_MUTATE_H_
