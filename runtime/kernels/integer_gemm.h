// Exact matrix products of 8-bit integers, which also carry every quantised convolution.
//
// Operands are widened to 16 bits and multiplied in pairs into 32-bit sums. So nothing saturates,
// as x86's own product of bytes does, and a sum is the same in any order. One too large wraps.
#ifndef SLUICE_RUNTIME_KERNELS_INTEGER_GEMM_H_
#define SLUICE_RUNTIME_KERNELS_INTEGER_GEMM_H_

#include <cstddef>
#include <cstdint>

#include "runtime/kernels/quantize.h"
#include "runtime/threads/thread_pool.h"

namespace sluice::kernels {

struct ByteMatrix {
  const uint8_t* data = nullptr;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t row_stride = 0;
  int64_t column_stride = 1;
};

// The right operand is packed into panels, and stays one byte an element. It takes
// RoundUp(rows, 2) * RoundUp(columns, kWidestBytePanel) bytes, whatever its zero points.
inline constexpr int64_t kWidestBytePanel = 64;
void PackBytes(const ByteMatrix& matrix, DType dtype, int8_t* storage);

// With sum = (A - its zero points) (B - its zero points) + addend, the output is, by its type:
//
//   int32         sum
//   float32       sum * (A's scale * B's scale) + bias
//   int8, uint8   round(sum * (A's scale * B's scale / its scale)) + its zero point, saturated
struct IntegerGemmProblem {
  ByteMatrix a;
  Quantization a_rows;
  const int8_t* b = nullptr;  // Packed.
  int64_t columns = 0;
  Quantization b_columns;

  const int32_t* addend = nullptr;  // Optional. The column step is 0 or 1.
  int64_t addend_row_step = 0;
  int64_t addend_column_step = 0;
  const float* bias = nullptr;  // Optional. One for each column.

  std::byte* out = nullptr;
  int64_t out_stride = 0;
  Quantization out_rows;
};

// Each thread needs this many rows of RoundUp(depth, 2) numbers in `scratch`.
inline constexpr int64_t kWidenedRows = 48;
void IntegerGemm(const IntegerGemmProblem& problem, int16_t* scratch, ThreadPool& pool);

}  // namespace sluice::kernels

#endif  // SLUICE_RUNTIME_KERNELS_INTEGER_GEMM_H_
