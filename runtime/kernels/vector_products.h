// Products of one vector with a matrix that is read where it lies. For so little arithmetic,
// packing the matrix would cost more than the product.
#ifndef SLUICE_RUNTIME_KERNELS_VECTOR_PRODUCTS_H_
#define SLUICE_RUNTIME_KERNELS_VECTOR_PRODUCTS_H_

#include "runtime/kernels/gemm.h"

namespace sluice::kernels {

// The rows of `matrix` must be contiguous.

// out[row] = the sum of x[column] * matrix[row][column]
void DotWithRows(const float* x, const StridedMatrix& matrix, float* out);
// out[column] = the sum of x[row] * matrix[row][column]
void CombineRows(const float* x, const StridedMatrix& matrix, float* out);

}  // namespace sluice::kernels

#endif  // SLUICE_RUNTIME_KERNELS_VECTOR_PRODUCTS_H_
