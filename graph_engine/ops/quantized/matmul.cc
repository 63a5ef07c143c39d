#include "graph_engine/ops/quantized/matmul.h"

#include <algorithm>

#include "graph_engine/ops/math/matrix_product.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"

namespace sluice {
namespace {

int64_t MatrixCount(const Tensor& t) { return NumElements(BatchDims<int64_t>(t.shape())); }
int64_t Columns(const Tensor& b) { return b.rank() > 1 ? b.dim(-1) : 1; }

kernels::ByteMatrix RightMatrix(const Tensor& b, int64_t first) {
  return {b.data<uint8_t>() + first, b.dim(b.rank() > 1 ? -2 : 0), Columns(b), Columns(b)};
}

// The first element of the matrix of `t` that broadcasts to matrix number `index` of `batch`.
int64_t MatrixStart(const Tensor& t, std::span<const int64_t> batch, int64_t index) {
  const std::span<const int64_t> own = BatchDims<int64_t>(t.shape());
  int64_t stride = NumElements(std::span(t.shape()).subspan(own.size()));
  int64_t start = 0;
  for (size_t back = 1; back <= own.size(); ++back) {
    const int64_t size = own[own.size() - back];
    if (size > 1) start += index % size * stride;
    stride *= size;
    index /= batch[batch.size() - back];
  }
  return start;
}

// A parameter is one number, a list along the lines, or `matrix` with its depth reduced to one.
absl::Status CheckParameters(std::string_view what, InputTypes in, const Parameters& parameters,
                             const TensorType& matrix, int64_t line_axis) {
  if (matrix.rank() == 1) return parameters.Check(what, in);
  for (const Parameters one :
       {Parameters{.scale = parameters.scale}, Parameters{.zero_point = parameters.zero_point}}) {
    const size_t input = std::min(one.scale, one.zero_point);
    if (!in.has(input)) continue;
    Dims reduced = *matrix.dims;
    reduced[matrix.rank() - 3 - line_axis] = 1;
    if (in[input].rank() > 1 && CheckBroadcastsTo(what, in[input], reduced).ok()) continue;
    SLUICE_RETURN_IF_ERROR(one.Check(what, in, matrix.dim(line_axis)));
  }
  return absl::OkStatus();
}

}  // namespace

IntegerGemmScratch::IntegerGemmScratch(std::byte* memory, int64_t depth, int64_t columns,
                                       int matrices, int threads)
    : Scratch(memory),
      depth_(depth),
      columns_(RoundUp(columns, kernels::kWidestBytePanel)),
      packed_(Take<int8_t>({matrices, kernels::PackedDepth(depth), columns_})),
      widened_(Take<int16_t>({threads, kernels::kWidenedRows, kernels::WidenedDepth(depth)})) {}

int8_t* IntegerGemmScratch::Packed(int matrix) const {
  return packed_ + matrix * kernels::PackedDepth(depth_) * columns_;
}

int16_t* IntegerGemmScratch::Widened(int thread) const {
  return widened_ + thread * kernels::kWidenedRows * kernels::WidenedDepth(depth_);
}

kernels::ByteMatrix AsByteMatrix(const Tensor& t, bool transposed) {
  if (transposed) return {t.data<uint8_t>(), t.dim(1), t.dim(0), 1, t.dim(1)};
  return {t.data<uint8_t>(), t.dim(0), t.dim(1), t.dim(1), 1};
}

absl::StatusOr<Tensor> PackByteWeights(kernels::ByteMatrix matrix, DType dtype, int64_t count) {
  SLUICE_ASSIGN_OR_RETURN(
      Tensor packed,
      Tensor::Allocate(DType::kInt8, {count, RoundUp(matrix.columns, kernels::kWidestBytePanel),
                                      kernels::PackedDepth(matrix.rows)}));
  std::ranges::fill(packed.values<int8_t>(), 0);  // Narrower panels may not reach the end.
  for (int64_t i = 0; i < count; ++i, matrix.data += matrix.rows * matrix.columns) {
    kernels::PackBytes(matrix, dtype, packed.data<int8_t>() + i * packed.size() / count);
  }
  return packed;
}

Work IntegerGemmWork(int64_t results, int64_t depth) {
  Work work = Computing("integer_gemm", DType::kInt8, {2, results, depth});
  work.arithmetic = Work::Arithmetic::kInt8;
  return work;
}

absl::Status IntegerMatMul::Infer(InputTypes in, OutputTypes out) const {
  const TensorType& b = in[inputs_.b];
  SLUICE_ASSIGN_OR_RETURN(out[0].dims, MatMulDims(*in[0].dims, *b.dims));
  SLUICE_RETURN_IF_ERROR(CheckParameters("A", in, inputs_.of_a, in[0], -2));
  SLUICE_RETURN_IF_ERROR(CheckParameters("B", in, inputs_.of_b, b, -1));
  SLUICE_RETURN_IF_ERROR(inputs_.of_y.Check("Y", in));
  if (!in.has(inputs_.bias)) return absl::OkStatus();
  return CheckDims("bias", in[inputs_.bias], {b.rank() > 1 ? b.dim(-1) : 1});
}

absl::StatusOr<Tensor> IntegerMatMul::Pack(InputTypes in, size_t input) const {
  if (input != inputs_.b || in[input].rank() == 0 || MatrixCount(in[input].value) != 1) {
    return Tensor();
  }
  return PackByteWeights(RightMatrix(in[input].value, 0), in[input].dtype);
}

// A single right operand is packed once; otherwise each thread packs its own.
IntegerGemmScratch IntegerMatMul::Arrays(Tensors in, std::byte* memory, int threads) const {
  const Tensor& b = in[inputs_.b];
  return {memory, in[0].dim(-1), Columns(b), MatrixCount(b) == 1 ? 1 : threads, threads};
}

absl::StatusOr<int64_t> IntegerMatMul::ScratchBytes(Tensors in, int threads) const {
  return Arrays(in, nullptr, threads).bytes();
}

Work IntegerMatMul::WorkOf(Tensors in, Tensors out, PackedInputs /*packed*/) const {
  return IntegerGemmWork(out[0].size(), in[0].dim(-1));
}

// All but B, for one matrix of the output.
kernels::IntegerGemmProblem IntegerMatMul::Problem(const RunContext& c, int64_t matrix) const {
  const Tensor& a = c.in[0];
  const Tensor& b = c.in[inputs_.b];
  const Tensor& y = c.out[0];
  const auto batch = std::span(y.shape()).first(y.rank() - (a.rank() > 1) - (b.rank() > 1));
  const auto read = [&](const Parameters& parameters, DType dtype) {
    kernels::Quantization q = parameters.Read(c.in, dtype);
    if (q.scale_step) {
      const Tensor& scale = c.in[parameters.scale];
      q.scales += MatrixStart(scale, batch, matrix);
      q.scale_step = scale.size() > MatrixCount(scale);
    }
    if (q.zero_step) {
      const Tensor& zero_point = c.in[parameters.zero_point];
      q.zero_points += MatrixStart(zero_point, batch, matrix);
      q.zero_step = zero_point.size() > MatrixCount(zero_point);
    }
    return q;
  };
  const int64_t rows = a.rank() > 1 ? a.dim(-2) : 1;
  return {.a = {a.data<uint8_t>() + MatrixStart(a, batch, matrix), rows, a.dim(-1), a.dim(-1)},
          .a_rows = read(inputs_.of_a, a.dtype()),
          .columns = Columns(b),
          .b_columns = read(inputs_.of_b, b.dtype()),
          .bias = c.OptionalFloats(inputs_.bias),
          .out = y.bytes() + matrix * rows * Columns(b) * SizeOf(y.dtype()),
          .out_stride = Columns(b),
          .out_rows = inputs_.of_y.Read(c.in, y.dtype())};
}

absl::Status IntegerMatMul::Run(const RunContext& c) const {
  const Tensor& a = c.in[0];
  const Tensor& b = c.in[inputs_.b];
  const IntegerGemmScratch arrays = Arrays(c.in, c.scratch, c.pool.threads());
  const auto pack = [&](int64_t first, int thread) {
    kernels::PackBytes(RightMatrix(b, first), b.dtype(), arrays.Packed(thread));
    return arrays.Packed(thread);
  };
  const auto* single = c.Packed<int8_t>(inputs_.b);
  if (!single && MatrixCount(b) == 1) single = pack(0, 0);

  const kernels::Quantization of_a = inputs_.of_a.Read(c.in, a.dtype());
  if (single && of_a.scale_step == 0 && of_a.zero_step == 0) {
    kernels::IntegerGemmProblem problem = Problem(c, 0);
    problem.a.rows = c.out[0].size() / problem.columns;
    problem.b = single;
    kernels::IntegerGemm(problem, arrays.Widened(0), c.pool);
    return absl::OkStatus();
  }
  const auto batch =
      std::span(c.out[0].shape()).first(c.out[0].rank() - (a.rank() > 1) - (b.rank() > 1));
  const auto multiply = [&](int64_t matrix, int thread, ThreadPool& pool) {
    kernels::IntegerGemmProblem problem = Problem(c, matrix);
    problem.b = single ? single : pack(MatrixStart(b, batch, matrix), thread);
    kernels::IntegerGemm(problem, arrays.Widened(thread), pool);
  };
  ForEachProduct(NumElements(batch), c.pool, multiply);
  return absl::OkStatus();
}

namespace {

const Registration kOperators[] = {
    Register<IntegerMatMul>(
        "MatMulInteger", "int8|uint8, int8|uint8', int8|uint8?, int8|uint8'? -> int32",
        IntegerMatMul::Inputs{.of_a = {.zero_point = 2}, .of_b = {.zero_point = 3}}),
    Register<IntegerMatMul>("QLinearMatMul",
                            "int8|uint8, float32, int8|uint8, int8|uint8', float32, int8|uint8', "
                            "float32, int8|uint8'' -> int8|uint8''",
                            IntegerMatMul::Inputs{3, {1, 2}, {4, 5}, {6, 7}}),
};

}  // namespace
}  // namespace sluice
