// Convolutions of 8-bit integers, in any number of dimensions. Each is a product of the filters,
// which are read where they lie, and a matrix with a column for each position of the window.
#include <algorithm>

#include "graph_engine/ops/math/matrix_product.h"
#include "graph_engine/ops/nn/filters.h"
#include "graph_engine/ops/nn/window.h"
#include "graph_engine/ops/quantized/matmul.h"
#include "graph_engine/ops/quantized/parameters.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/kernels/patches.h"

namespace sluice {
namespace {

// Some channels of one image, and what lies beyond their edges.
struct Planes {
  const uint8_t* data;
  int64_t count;
  int64_t size;
  uint8_t padding;
};

// Makes `patches` [planes, taps, positions].
void CopyPatches(const Planes& planes, const WindowAxes& axes, Range positions, uint8_t* patches) {
  const int64_t stride = kernels::Volume(axes, &kernels::WindowAxis::taps) * positions.size();
  std::fill_n(patches, planes.count * stride, planes.padding);
  if (planes.count == 0) return;
  kernels::ForEachPatchRun(axes, positions, [&](const kernels::PatchRun run) {
    const uint8_t* from = planes.data + run.source;
    uint8_t* to = patches + run.tap * positions.size() + run.position;
    for (int64_t plane = 0; plane < planes.count; ++plane) {
      const uint8_t* source = from + plane * planes.size;
      uint8_t* target = to + plane * stride;
      for (int64_t i = 0; i < run.count; ++i) target[i] = source[i * run.step];
    }
  });
}

class IntegerConv : public Operator {
 public:
  // X is the first input.
  struct Inputs {
    size_t w;
    Parameters of_x, of_w, of_y;
    size_t bias = kNoInput;
  };

  IntegerConv(AttributeReader& attributes, const Inputs& inputs)
      : inputs_(inputs), window_(attributes), filters_(attributes) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    const TensorType& w = in[inputs_.w];
    SLUICE_ASSIGN_OR_RETURN(out[0].dims,
                            filters_.ConvolvedDims(in[0], w, window_, Layout::kChannelsFirst));
    SLUICE_RETURN_IF_ERROR(inputs_.of_x.Check("X", in));
    SLUICE_RETURN_IF_ERROR(inputs_.of_w.Check("W", in, w.dim(0)));
    SLUICE_RETURN_IF_ERROR(inputs_.of_y.Check("Y", in));
    return in.has(inputs_.bias) ? CheckDims("B", in[inputs_.bias], {w.dim(0)}) : absl::OkStatus();
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    return Arrays(FilterDepth(in[inputs_.w]), nullptr, threads).bytes();
  }

  Work WorkOf(Tensors in, Tensors out, PackedInputs /*packed*/) const override {
    return IntegerGemmWork(out[0].size(), FilterDepth(in[inputs_.w]));
  }

  absl::Status Run(const RunContext& c) const override {
    const Tensor& x = c.in[0];
    const Tensor& w = c.in[inputs_.w];
    const Tensor& y = c.out[0];
    const WindowAxes axes = window_.Place(x, Layout::kChannelsFirst, FilterTaps(w));
    const int64_t depth = FilterDepth(w);
    const int64_t groups = filters_.groups();
    const int64_t filters = w.dim(0) / groups;
    const int64_t plane = AxisSplit(x.shape(), 1).inner;
    const int64_t positions = AxisSplit(y.shape(), 1).inner;
    const int64_t width = BlockWidth(depth);
    const int64_t blocks = CeilDiv(positions, width);
    const kernels::Quantization of_x = inputs_.of_x.Read(c.in, x.dtype());
    const Arrays arrays(depth, c.scratch, c.pool.threads());

    ForEachProduct(x.dim(0) * groups * blocks, c.pool, [&](int64_t i, int thread, auto& pool) {
      const int64_t group = i / blocks;  // Counted over all images.
      const int64_t filter = group % groups * filters;
      const Range block = {i % blocks * width, std::min((i % blocks + 1) * width, positions)};
      uint8_t* patches = arrays.patches + thread * depth * width;
      CopyPatches({x.data<uint8_t>() + group * w.dim(1) * plane, w.dim(1), plane,
                   static_cast<uint8_t>(of_x.ZeroPoint(0))},
                  axes, block, patches);
      kernels::PackBytes({patches, depth, block.size(), block.size()}, x.dtype(),
                         arrays.Packed(thread));
      kernels::IntegerGemm(
          {.a = {w.data<uint8_t>() + filter * depth, filters, depth, depth},
           .a_rows = inputs_.of_w.Read(c.in, w.dtype()).From(filter),
           .b = arrays.Packed(thread),
           .columns = block.size(),
           .b_columns = of_x,
           .addend = c.in.has(inputs_.bias) ? c.in[inputs_.bias].data<int32_t>() + filter : nullptr,
           .addend_row_step = 1,
           .out = y.bytes() + (group * filters * positions + block.begin) * SizeOf(y.dtype()),
           .out_stride = positions,
           .out_rows = inputs_.of_y.Read(c.in, y.dtype())},
          arrays.Widened(thread), pool);
    });
    return absl::OkStatus();
  }

 private:
  // The positions that are done together. Their patches take about 128 KiB, which stay in the
  // cache.
  static int64_t BlockWidth(int64_t depth) {
    return kernels::kWidestBytePanel * std::clamp<int64_t>(2048 / (depth + 1), 2, 16);
  }

  struct Arrays : IntegerGemmScratch {
    Arrays(int64_t depth, std::byte* memory, int threads)
        : IntegerGemmScratch(memory, depth, BlockWidth(depth), threads, threads),
          patches(Take<uint8_t>({threads, depth, BlockWidth(depth)})) {}

    uint8_t* patches;
  };

  Inputs inputs_;
  Window window_;
  Filters filters_;
};

const Registration kOperators[] = {
    Register<IntegerConv>("ConvInteger",
                          "int8|uint8, int8|uint8', int8|uint8?, int8|uint8'? -> int32",
                          IntegerConv::Inputs{1, {.zero_point = 2}, {.zero_point = 3}}),
    Register<IntegerConv>("QLinearConv",
                          "int8|uint8, float32, int8|uint8, int8|uint8', float32, int8|uint8', "
                          "float32, int8|uint8'', int32? -> int8|uint8''",
                          IntegerConv::Inputs{3, {1, 2}, {4, 5}, {6, 7}, 8}),
};

}  // namespace
}  // namespace sluice
