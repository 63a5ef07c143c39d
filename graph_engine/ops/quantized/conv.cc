// Convolutions of 8-bit integers, in any number of dimensions. Each is a product of the filters,
// which are read where they lie, and a matrix with a column for each position of the window.
#include <algorithm>
#include <optional>

#include "graph_engine/ops/nn/window.h"
#include "graph_engine/ops/quantized/matmul.h"
#include "graph_engine/ops/quantized/parameters.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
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
      : inputs_(inputs),
        window_(attributes),
        groups_(attributes.Int("group", 1)),
        kernel_shape_(attributes.Find<Shape>("kernel_shape")) {
    if (groups_ < 1) attributes.Fail(InvalidArgument("group: expected 1 or more, found ", groups_));
    if (attributes.Flag("ceil_mode")) attributes.Fail(InvalidArgument("ceil_mode is for pools"));
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    const TensorType& x = in[0];
    const TensorType& w = in[inputs_.w];
    SLUICE_RETURN_IF_ERROR(CheckImageRank(x, Layout::kChannelsFirst));
    SLUICE_RETURN_IF_ERROR(CheckRank("W", w, x.rank(), x.rank()));
    for (const Dim& channels : {x.dim(1), w.dim(0)}) {
      if (channels.is_constant() && channels.value() % groups_ != 0) {
        return InvalidArgument(channels, " channels do not make ", groups_, " groups");
      }
    }
    Dims expected = *w.dims;
    expected[1] = FloorDiv(x.dim(1), groups_);
    if (kernel_shape_) {
      expected.resize(2);
      expected.insert(expected.end(), kernel_shape_->begin(), kernel_shape_->end());
    }
    SLUICE_RETURN_IF_ERROR(CheckDims("W", w, expected));
    SLUICE_ASSIGN_OR_RETURN(out[0].dims,
                            window_.OutputDims(*x.dims, Layout::kChannelsFirst,
                                               std::span(*w.dims).subspan(2), w.dim(0)));
    SLUICE_RETURN_IF_ERROR(inputs_.of_x.Check("X", in));
    SLUICE_RETURN_IF_ERROR(inputs_.of_w.Check("W", in, w.dim(0)));
    SLUICE_RETURN_IF_ERROR(inputs_.of_y.Check("Y", in));
    return in.has(inputs_.bias) ? CheckDims("B", in[inputs_.bias], {w.dim(0)}) : absl::OkStatus();
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    return Arrays(Depth(in), nullptr, threads).bytes();
  }

  absl::Status Run(const RunContext& c) const override {
    const Tensor& x = c.in[0];
    const Tensor& w = c.in[inputs_.w];
    const Tensor& y = c.out[0];
    const WindowAxes axes =
        window_.Place(x, Layout::kChannelsFirst, std::span(w.shape()).subspan(2));
    const int64_t depth = Depth(c.in);
    const int64_t filters = w.dim(0) / groups_;
    const int64_t plane = AxisSplit(x.shape(), 1).inner;
    const int64_t positions = AxisSplit(y.shape(), 1).inner;
    const int64_t width = BlockWidth(depth);
    const int64_t blocks = CeilDiv(positions, width);
    const kernels::Quantization of_x = inputs_.of_x.Read(c.in, x.dtype());
    const Arrays arrays(depth, c.scratch, c.pool.threads());

    ForEachProduct(x.dim(0) * groups_ * blocks, c.pool, [&](int64_t i, int thread, auto& pool) {
      const int64_t group = i / blocks;  // Counted over all images.
      const int64_t filter = group % groups_ * filters;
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

  int64_t Depth(Tensors in) const { return AxisSplit(in[inputs_.w].shape(), 0).inner; }

  Inputs inputs_;
  Window window_;
  int64_t groups_;
  std::optional<Shape> kernel_shape_;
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
