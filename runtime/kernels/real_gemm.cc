#include "runtime/kernels/real_gemm.h"

#include <algorithm>

namespace sluice::kernels {

void PackRows(Rows<const float> matrix, bool transposed, float* storage) {
  PackMatrix(transposed ? StridedMatrix{matrix.data, matrix.length, matrix.count, 1, matrix.stride}
                        : StridedMatrix{matrix.data, matrix.count, matrix.length, matrix.stride, 1},
             storage);
}

void PackRows(Rows<const double> matrix, bool transposed, double* storage) {
  for (int64_t row = 0; row < matrix.count; ++row) {
    for (int64_t i = 0; i < matrix.length; ++i) {
      storage[transposed ? i * matrix.count + row : row * matrix.length + i] =
          matrix.data[row * matrix.stride + i];
    }
  }
}

void MultiplyRows(Rows<const float> a, const float* packed, const float* bias, Rows<float> out,
                  ThreadPool& pool) {
  Gemm({.a = RowSource::Matrix(a.data, a.count, a.length, a.stride),
        .b = {packed, a.length, out.length},
        .out = out.data,
        .out_stride = out.stride,
        .epilogue = {.bias = bias}},
       pool);
}

void MultiplyRows(Rows<const double> a, const double* packed, const double* bias, Rows<double> out,
                  ThreadPool& pool) {
  pool.ForRanges(a.count, a.length * out.length, [=](Range rows, int /*thread*/) {
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      double* sums = out.data + row * out.stride;
      for (int64_t i = 0; i < out.length; ++i) sums[i] = bias ? bias[i] : 0;
      for (int64_t k = 0; k < a.length; ++k) {
        const double factor = a.data[row * a.stride + k];
        for (int64_t i = 0; i < out.length; ++i) sums[i] += factor * packed[k * out.length + i];
      }
    }
  });
}

}  // namespace sluice::kernels
