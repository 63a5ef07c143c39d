// NumPy's matmul for every type of number, and what the other matrix products share with it.
#ifndef SLUICE_GRAPH_ENGINE_OPS_MATH_MATRIX_PRODUCT_H_
#define SLUICE_GRAPH_ENGINE_OPS_MATH_MATRIX_PRODUCT_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/status/statusor.h"
#include "graph_engine/ops/operator.h"
#include "runtime/kernels/gemm.h"
#include "runtime/tensor/tensor.h"
#include "runtime/threads/thread_pool.h"

namespace sluice {

// The dimensions before the last two.
template <typename T>
std::span<const T> BatchDims(std::span<const T> dims) {
  return dims.first(std::max<size_t>(dims.size(), 2) - 2);
}

// The result of NumPy's matmul.
absl::StatusOr<Dims> MatMulDims(const Dims& a, const Dims& b);

// A right operand of kernels::Gemm that is packed once and for all.
absl::StatusOr<Tensor> PackWeights(const kernels::StridedMatrix& matrix);

// Calls `product(index, thread, pool)` `count` times: side by side if there are enough for all
// threads, or else in turn, as thread 0 and with the whole pool.
template <typename Product>
void ForEachProduct(int64_t count, ThreadPool& pool, const Product& product) {
  if (count < pool.threads()) {
    for (int64_t i = 0; i < count; ++i) product(i, 0, pool);
  } else {
    pool.ForEach(count, [&](int64_t i, int thread) { product(i, thread, ThreadPool::Serial()); });
  }
}

// Each result adds its terms in order. The tensors must fit each other and outlive this.
class MatrixProduct {
 public:
  // With `transposed`, the last two axes of `b` are swapped first.
  MatrixProduct(const Tensor& a, const Tensor& b, bool transposed = false);

  // A whole number of cache lines.
  absl::StatusOr<int64_t> ScratchBytes(int threads) const;
  Work WorkOf(const Tensor& out) const;
  // `out` is not empty.
  void Run(const Tensor& out, std::byte* scratch, ThreadPool& pool) const;

 private:
  bool uses_gemm() const { return a_.dtype() == DType::kFloat32; }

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
