// An LSTM with 8-bit weights, which quantises its inputs and its state as it goes. ONNX Runtime
// shares one scale among the rows that a thread happens to take. Here each row of the batch has its
// own, and so gets what ONNX Runtime gives it alone.
#include <algorithm>

#include "graph_engine/ops/quantized/dynamic.h"
#include "graph_engine/ops/quantized/matmul.h"
#include "graph_engine/ops/recurrent/layer.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"

namespace sluice {
namespace {

// Rows of uint8, each with its own parameters.
struct QuantizedRows {
  QuantizedRows(Scratch& scratch, int64_t count, int64_t length)
      : length(length),
        bytes(scratch.Take<uint8_t>({count, length})),
        scales(scratch.Take<float>({count})),
        zero_points(scratch.Take<uint8_t>({count})) {}

  kernels::Quantization From(int64_t row) const {
    return {DType::kUint8, scales + row, 1, zero_points + row, 1};
  }

  void Set(int64_t row, const float* numbers, kernels::Extremes extremes) const {
    Cover(extremes, scales[row], zero_points[row]);
    kernels::Quantize(numbers, {.scales = scales + row, .zero_points = zero_points + row},
                      bytes + row * length, length);
  }

  int64_t length;
  uint8_t* bytes;
  float* scales;
  uint8_t* zero_points;
};

class DynamicQuantizeLstm : public RecurrentLayer {
 public:
  explicit DynamicQuantizeLstm(AttributeReader& attributes)
      : RecurrentLayer(attributes, CellKind::kLstm, /*transposed=*/true) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(RecurrentLayer::Infer(in, out));
    constexpr std::string_view kNames[] = {"W_scale", "W_zero_point", "R_scale", "R_zero_point"};
    for (size_t i = kParameters; const std::string_view name : kNames) {
      if (!in.has(i)) return InvalidArgument(name, " is missing");
      const TensorType& given = in[i++];
      SLUICE_RETURN_IF_ERROR(CheckDims(
          name, given, given.rank() == 1 ? Dims{directions()} : Dims{directions(), in[kR].dim(2)}));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Tensor> Pack(InputTypes in, size_t input) const override {
    const Tensor& w = in[input].value;
    if ((input != kW && input != kR) || w.rank() != 3 || w.size() == 0) return Tensor();
    return PackByteWeights(Matrix(w, 0), w.dtype(), w.dim(0));
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    Scratch scratch;
    const Arrays arrays(*this, scratch, in, threads);
    return scratch.bytes();
  }

  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    return IntegerGemmWork(Steps(in) * Batch(in), in[kW].size() + in[kR].size());
  }

 private:
  // From here: the scale and the zero point of W, and then those of R.
  static constexpr size_t kParameters = 8;

  // What the products with W, or with R, need.
  struct Factors {
    Factors(Scratch& scratch, Tensors in, Input input, int64_t rows, int threads)
        : input(input),
          left(scratch, rows, in[input].dim(1)),
          depth(kernels::PackedDepth(left.length)),
          columns(RoundUp(in[input].dim(2), kernels::kWidestBytePanel)),
          packed(scratch.Take<int8_t>({in[input].dim(0), depth, columns})),
          widened(scratch.Take<int16_t>(
              {threads, kernels::kWidenedRows, kernels::WidenedDepth(left.length)})) {}

    Input input;
    QuantizedRows left;
    int64_t depth, columns;  // Of the weights when they are packed.
    int8_t* packed;          // Unused if they are constant.
    int16_t* widened;
  };

  struct Arrays {
    Arrays(const DynamicQuantizeLstm& op, Scratch& scratch, Tensors in, int threads)
        : state(op.TakeState<float>(scratch, in)),
          w(scratch, in, kW, op.Steps(in) * op.Batch(in), threads),
          r(scratch, in, kR, op.directions() * op.Batch(in), threads) {}

    State<float> state;
    Factors w, r;
  };

  static kernels::ByteMatrix Matrix(const Tensor& w, int64_t direction) {
    return {w.data<uint8_t>() + direction * w.dim(1) * w.dim(2), w.dim(1), w.dim(2), w.dim(2)};
  }

  // out = (the rows of `f.left` from `first` on) (the weights of one direction) + bias
  static void Multiply(const RunContext& c, const Factors& f, int64_t first, int64_t direction,
                       const float* bias, kernels::Rows<float> out, int thread, ThreadPool& pool) {
    const Tensor& scales = c.in[kParameters + 2 * (f.input - kW)];
    const Tensor& zero_points = c.in[kParameters + 2 * (f.input - kW) + 1];
    const auto start = [&](const Tensor& t) { return direction * t.size() / t.dim(0); };
    const int8_t* weights = c.Packed<int8_t>(f.input) ? c.Packed<int8_t>(f.input) : f.packed;
    const int64_t length = f.left.length;
    kernels::IntegerGemm(
        {.a = {f.left.bytes + first * length, out.count, length, length},
         .a_rows = f.left.From(first),
         .b = weights + direction * f.depth * f.columns,
         .columns = out.length,
         .b_columns = {c.in[f.input].dtype(), scales.data<float>() + start(scales),
                       scales.rank() - 1, zero_points.data<uint8_t>() + start(zero_points),
                       zero_points.rank() - 1},
         .bias = bias,
         .out = reinterpret_cast<std::byte*>(out.data),
         .out_stride = out.stride,
         .out_rows = {DType::kFloat32}},
        f.widened + thread * kernels::kWidenedRows * kernels::WidenedDepth(length), pool);
  }

  // The steps of a row share their parameters, which its padding has no say in.
  void QuantizeInputs(const RunContext& c, const QuantizedRows& to) const {
    c.pool.ForRanges(Batch(c.in), 2 * Steps(c.in) * to.length, [&](Range rows, int /*thread*/) {
      for (int64_t row = rows.begin; row < rows.end; ++row) {
        const auto x = [&](int64_t time) {
          return c.in[kX].data<float>() + RowOfX(c.in, row, time) * to.length;
        };
        kernels::Extremes all;
        for (int64_t time = 0; time < Length(c.in, row); ++time) {
          const kernels::Extremes step = kernels::FindExtremes(x(time), to.length);
          all = {std::min(all.least, step.least), std::max(all.greatest, step.greatest)};
        }
        for (int64_t time = 0; time < Steps(c.in); ++time)
          to.Set(RowOfX(c.in, row, time), x(time), all);
      }
    });
  }

  void Compute(const RunContext& c) const override {
    Scratch scratch(c.scratch);
    const Arrays arrays(*this, scratch, c.in, c.pool.threads());
    QuantizeInputs(c, arrays.w.left);
    const int64_t rows = Steps(c.in) * Batch(c.in);
    const int64_t width = Width(c.in);
    for (int64_t d = 0; d < directions(); ++d) {
      for (const Factors* f : {&arrays.w, &arrays.r}) {
        if (c.Packed<int8_t>(f->input)) continue;
        const Tensor& w = c.in[f->input];
        kernels::PackBytes(Matrix(w, d), w.dtype(), f->packed + d * f->depth * f->columns);
      }
      Multiply(c, arrays.w, 0, d, InputBias<float>(c.in, d),
               {arrays.state.inputs + d * rows * width, rows, width, width}, 0, c.pool);
    }
    Unroll<float>(c, arrays.state, [&](const StateProduct<float>& p) {
      const int64_t first = (p.state.data - arrays.state.hidden) / p.state.stride;
      for (int64_t i = 0; i < p.state.count; ++i) {
        const float* row = p.state.data + i * p.state.stride;
        arrays.r.left.Set(first + i, row, kernels::FindExtremes(row, p.state.length));
      }
      Multiply(c, arrays.r, first, p.direction, p.bias, p.out, p.thread, p.pool);
    });
  }
};

const Registration kOperators[] = {
    Register<DynamicQuantizeLstm>(
        "com.microsoft::DynamicQuantizeLSTM",
        "float32, int8|uint8, int8|uint8', float32?, int32?, float32?, float32?, float32?, "
        "float32?, int8|uint8?, float32?, int8|uint8'? -> float32, float32?, float32?"),
};

}  // namespace
}  // namespace sluice
