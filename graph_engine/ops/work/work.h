// What operators share in stating their work. docs/operators.md has the rules of counting.
#ifndef SLUICE_GRAPH_ENGINE_OPS_WORK_WORK_H_
#define SLUICE_GRAPH_ENGINE_OPS_WORK_WORK_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>

#include "graph_engine/ops/operator.h"

namespace sluice {

using PackedInputs = std::span<const Tensor>;

// Whether RunContext::Packed gives that input.
inline bool IsPacked(PackedInputs packed, size_t input) {
  return input < packed.size() && packed[input].has_data();
}

// kernels::Gemm, with a right operand that was packed ahead or is packed by every run.
inline std::string_view GemmKernel(bool packed) { return packed ? "gemm" : "gemm_repacking"; }

// The vector kernels take only float32.
inline std::string_view KernelFor(DType dtype, std::string_view vectorised) {
  return dtype == DType::kFloat32 ? vectorised : "plain";
}

// The operations for each element.
inline constexpr int64_t kSoftmaxOperations = 5;    // Maximum, difference, power, sum, quotient.
inline constexpr int64_t kRmsNormOperations = 4;    // Square, sum, quotient, scale.
inline constexpr int64_t kLayerNormOperations = 7;  // Those, mean, difference and bias.

// As many operations as the product of `factors`, on numbers of `dtype`. The count stops at a limit
// that no run reaches, so that a few can be added.
Work Computing(std::string_view kernel, DType dtype, std::initializer_list<int64_t> factors);

int64_t BytesOf(Tensors tensors);
// The bytes of `tensor` that are left when `count` of its elements are read.
int64_t UnreadBytes(const Tensor& tensor, int64_t count);
// No arithmetic, and at most `count` elements of the first input.
Work Reading(int64_t count, Tensors in, Tensors out);

// An operator that only moves elements, each of them once.
class Mover : public Operator {
 public:
  Work WorkOf(Tensors /*in*/, Tensors /*out*/, PackedInputs /*packed*/) const override {
    return {"copy"};
  }
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_WORK_WORK_H_
