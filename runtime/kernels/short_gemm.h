// The matrix product of mixed precision: float32 in and out, and 16-bit integers inside. Those
// halve the bytes of the weights, and one instruction multiplies twice as many of them.
//
// The depth is cut into blocks of up to 512. In each, every row of A and every column of B gets a
// scale of its own, the largest that keeps its elements within 16 bits and its length under the
// root of 2^31. By the Cauchy-Schwarz inequality no sum then overflows, so nothing needs
// calibrating, and a row's bits depend on no other row. A product's relative error is about 2e-4.
//
// A row or a column that holds a NaN, an infinity or a number past 2^126 gives only NaN.
#ifndef SLUICE_RUNTIME_KERNELS_SHORT_GEMM_H_
#define SLUICE_RUNTIME_KERNELS_SHORT_GEMM_H_

#include <cstdint>

#include "absl/status/statusor.h"
#include "runtime/kernels/gemm.h"
#include "runtime/tensor/tensor.h"
#include "runtime/threads/thread_pool.h"

namespace sluice::kernels {

// The data of ShortGemm's right operand. `matrix` must not be empty.
absl::StatusOr<Tensor> PackShorts(const StridedMatrix& matrix);

int64_t ShortGemmScratchBytes(int64_t rows, int64_t depth, int threads);

// As Gemm. Each row of A is one run.
void ShortGemm(const GemmProblem& problem, float* scratch, ThreadPool& pool);

}  // namespace sluice::kernels

#endif  // SLUICE_RUNTIME_KERNELS_SHORT_GEMM_H_
