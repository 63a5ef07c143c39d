// NumPy's matmul for every type of number, which MatMul, Gemm and Einsum share.
#ifndef SLUICE_GRAPH_ENGINE_OPS_MATH_MATRIX_PRODUCT_H_
#define SLUICE_GRAPH_ENGINE_OPS_MATH_MATRIX_PRODUCT_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/status/statusor.h"
#include "runtime/tensor/tensor.h"
#include "runtime/threads/thread_pool.h"

namespace sluice {

// The dimensions before the last two.
template <typename T>
std::span<const T> BatchDims(std::span<const T> dims) {
  return dims.first(std::max<size_t>(dims.size(), 2) - 2);
}

// Each result adds its terms in order. The tensors must fit each other and outlive this.
class MatrixProduct {
 public:
  // With `transposed`, the last two axes of `b` are swapped first.
  MatrixProduct(const Tensor& a, const Tensor& b, bool transposed = false);

  // A whole number of cache lines.
  absl::StatusOr<int64_t> ScratchBytes(int threads) const;
  // `out` is not empty.
  void Run(const Tensor& out, std::byte* scratch, ThreadPool& pool) const;

 private:
  // Some rows of `a` times one matrix of `b`.
  void MultiplyRows(int64_t first_row, int64_t rows, int64_t matrix, std::byte* out, float* scratch,
                    ThreadPool& pool) const;

  const Tensor& a_;
  const Tensor& b_;
  bool transposed_;
  int64_t depth_;
  int64_t columns_;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_MATH_MATRIX_PRODUCT_H_
