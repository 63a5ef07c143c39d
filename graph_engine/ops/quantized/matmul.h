// Matrix products of 8-bit integers, for each operator that is one or has one inside.
#ifndef SLUICE_GRAPH_ENGINE_OPS_QUANTIZED_MATMUL_H_
#define SLUICE_GRAPH_ENGINE_OPS_QUANTIZED_MATMUL_H_

#include <cstddef>
#include <cstdint>

#include "graph_engine/ops/attribute_reader.h"
#include "graph_engine/ops/operator.h"
#include "graph_engine/ops/quantized/parameters.h"
#include "graph_engine/ops/scratch.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/kernels/integer_gemm.h"

namespace sluice {

// What kernels::IntegerGemm needs: room for `matrices` right operands, and for each thread's rows.
struct IntegerGemmScratch : Scratch {
  IntegerGemmScratch(std::byte* memory, int64_t depth, int64_t columns, int matrices, int threads);

  int8_t* Packed(int matrix) const;
  int16_t* Widened(int thread) const;

 private:
  int64_t depth_;
  int64_t columns_;
  int8_t* packed_;
  int16_t* widened_;
};

// `t` has two axes.
kernels::ByteMatrix AsByteMatrix(const Tensor& t, bool transposed);

// Right operands that are packed once and for all: `matrix`, and those that follow it in memory.
absl::StatusOr<Tensor> PackByteWeights(kernels::ByteMatrix matrix, DType dtype, int64_t count = 1);

// That of `results` sums of `depth` terms each.
Work IntegerGemmWork(int64_t results, int64_t depth);

// NumPy's matmul, with parameters for each row of A and each column of B. The output's type says
// what is made of the sums, as in kernels::IntegerGemm.
class IntegerMatMul : public Operator {
 public:
  // A is the first input.
  struct Inputs {
    size_t b = 1;
    Parameters of_a, of_b, of_y;
    size_t bias = kNoInput;
  };

  IntegerMatMul(AttributeReader& /*attributes*/, const Inputs& inputs) : inputs_(inputs) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override;
  absl::StatusOr<Tensor> Pack(InputTypes in, size_t input) const override;
  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override;
  Work WorkOf(Tensors in, Tensors out, PackedInputs packed) const override;
  absl::Status Run(const RunContext& c) const override;

 private:
  IntegerGemmScratch Arrays(Tensors in, std::byte* memory, int threads) const;
  kernels::IntegerGemmProblem Problem(const RunContext& c, int64_t matrix) const;

  Inputs inputs_;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_QUANTIZED_MATMUL_H_
