// One form of matrix product for code that is written over both float and double. Floats go to
// Gemm, and doubles to plain loops that keep its order of operations.
#ifndef SLUICE_RUNTIME_KERNELS_REAL_GEMM_H_
#define SLUICE_RUNTIME_KERNELS_REAL_GEMM_H_

#include <cstdint>

#include "runtime/kernels/gemm.h"
#include "runtime/threads/thread_pool.h"

namespace sluice::kernels {

// A matrix whose rows are contiguous.
template <typename T>
struct Rows {
  T* data;
  int64_t count;
  int64_t length;
  int64_t stride;
};

// Makes the right operand of `matrix`, or of its transpose, in PackedSize(depth, columns) elements.
void PackRows(Rows<const float> matrix, bool transposed, float* storage);
void PackRows(Rows<const double> matrix, bool transposed, double* storage);

// out = a * packed + bias. The bias has a number for each column, or is null.
void MultiplyRows(Rows<const float> a, const float* packed, const float* bias, Rows<float> out,
                  ThreadPool& pool);
void MultiplyRows(Rows<const double> a, const double* packed, const double* bias, Rows<double> out,
                  ThreadPool& pool);

}  // namespace sluice::kernels

#endif  // SLUICE_RUNTIME_KERNELS_REAL_GEMM_H_
