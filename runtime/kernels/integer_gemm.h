// Exact matrix products of 8-bit integers, which also carry every quantised convolution.
//
// Where the CPU has dot products (VNNI), four pairs of bytes at a time go into a 32-bit sum.
// Elsewhere they are widened to 16 bits and go in two at a time. So nothing saturates, as x86's
// older product of bytes does, and a sum is the same in any order. One too large wraps.
#ifndef SLUICE_RUNTIME_KERNELS_INTEGER_GEMM_H_
#define SLUICE_RUNTIME_KERNELS_INTEGER_GEMM_H_

#include <cstddef>
#include <cstdint>

#include "runtime/base/arithmetic.h"
#include "runtime/kernels/activation.h"
#include "runtime/kernels/quantize.h"
#include "runtime/kernels/window.h"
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
// PackedDepth(rows) * RoundUp(columns, kWidestBytePanel) bytes, whatever its zero points.
inline constexpr int64_t kWidestBytePanel = 64;
inline int64_t PackedDepth(int64_t rows) { return RoundUp(rows, 4) + 4; }
void PackBytes(const ByteMatrix& matrix, DType dtype, int8_t* storage);

// A quantised tensor to add to a product that has been quantised by itself.
struct QuantizedResidual {
  const uint8_t* data = nullptr;  // Laid out like the output.
  Quantization quantization;
  Quantization of_product;
};

// With sum = (A - its zero points) (B - its zero points) + addend, and
// y = sum * (A's scale * B's scale) + bias, the output is, by its type:
//
//   int32         sum
//   float32       activation(y + residual)
//   int8, uint8   activation(y), or activation(y quantised + byte_residual), quantised
struct IntegerGemmProblem {
  ByteMatrix a;
  // Optional. A row of A is then a patch, as [taps, channels], of the images at `a.data`. Their
  // padding is A's only zero point.
  const ImageWindow* window = nullptr;
  Quantization a_rows;
  const int8_t* b = nullptr;  // Packed.
  int64_t columns = 0;
  Quantization b_columns;

  const int32_t* addend = nullptr;  // Optional. The column step is 0 or 1.
  int64_t addend_row_step = 0;
  int64_t addend_column_step = 0;
  const float* bias = nullptr;      // Optional. One for each column.
  const float* residual = nullptr;  // Optional. Laid out like the output.
  QuantizedResidual byte_residual;  // Optional.
  Activation activation;            // Only a clamp, if the output is quantised.

  std::byte* out = nullptr;
  int64_t out_stride = 0;
  Quantization out_rows;
};

// Each thread needs this many rows of WidenedDepth(depth) numbers in `scratch`.
inline constexpr int64_t kWidenedRows = 72;
inline int64_t WidenedDepth(int64_t depth) { return RoundUp(depth, 64) + 64; }
void IntegerGemm(const IntegerGemmProblem& problem, int16_t* scratch, ThreadPool& pool);

}  // namespace sluice::kernels

#endif  // SLUICE_RUNTIME_KERNELS_INTEGER_GEMM_H_
