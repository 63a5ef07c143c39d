// Operators that add up overlapping windows into an image.
#include <algorithm>

#include "graph_engine/ops/nn/filters.h"
#include "graph_engine/ops/nn/window.h"
#include "graph_engine/ops/real.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/scalar.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/kernels/copy.h"
#include "runtime/kernels/patches.h"

namespace sluice {
namespace {

using kernels::Volume;
using kernels::WindowAxis;

// Row `channel * taps + tap` of `patches` has a number for each of `positions`.
template <typename T>
void AddPatches(const WindowAxes& axes, Range positions, const T* patches, int64_t channels,
                T* image) {
  const int64_t taps = Volume(axes, &WindowAxis::taps);
  const int64_t plane = Volume(axes, &WindowAxis::input);
  kernels::ForEachPatchRun(axes, positions, [=](kernels::PatchRun run) {
    for (int64_t channel = 0; channel < channels; ++channel) {
      const T* from = patches + (channel * taps + run.tap) * positions.size() + run.position;
      T* to = image + channel * plane + run.source;
      for (int64_t i = 0; i < run.count; ++i) to[i * run.step] = kPlus(to[i * run.step], from[i]);
    }
  });
}

// The patches are the transpose of W times X, for some channels and some positions at a time.
class ConvTranspose : public Operator {
 public:
  explicit ConvTranspose(AttributeReader& attributes) : window_(attributes), filters_(attributes) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    const TensorType& w = in[1];
    SLUICE_RETURN_IF_ERROR(filters_.Check(in[0], w, Layout::kChannelsFirst));
    if (ProvablyDifferent(in[0].dim(1), w.dim(0))) {
      return InvalidArgument("X: expected ", w.dim(0), " channels, found ", in[0].dim(1));
    }
    const Dim channels = w.dim(1) * filters_.groups();
    if (in.has(2)) SLUICE_RETURN_IF_ERROR(CheckDims("B", in[2], {channels}));
    SLUICE_ASSIGN_OR_RETURN(
        out[0].dims, window_.OutputDims(*in[0].dims, std::span(*w.dims).subspan(2), channels));
    return absl::OkStatus();
  }

  absl::StatusOr<Tensor> Pack(InputTypes in, size_t input) const override {
    const Tensor& w = in[1].value;
    if (input != 1 || !filters_.CanPack(w)) return Tensor();
    SLUICE_ASSIGN_OR_RETURN(Tensor packed, Tensor::Allocate(w.dtype(), {w.size()}));
    TransposeWeights(w, packed.bytes(), ThreadPool::Serial());
    return packed;
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    Scratch scratch;
    VisitReal(in[0].dtype(), [&]<typename T>() { TakeArrays<T>(scratch, in[1], threads); });
    return scratch.bytes();
  }

  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    const DType dtype = in[0].dtype();
    return Computing(KernelFor(dtype, "patch_gemm"), dtype, {2, in[0].size(), FilterDepth(in[1])});
  }

  absl::Status Run(const RunContext& c) const override {
    VisitReal(c.in[0].dtype(), [&]<typename T>() { Compute<T>(c); });
    return absl::OkStatus();
  }

 private:
  // Fixed, since it decides the order of each sum.
  static constexpr int64_t kColumns = 128;
  // Patches of this many rows fill an eighth of a second-level cache, and pay for packing X.
  static constexpr int64_t kRows = 256;

  template <typename T>
  struct Arrays {
    int64_t block;  // The channels of the result that one task makes.
    T* weights;
    T* packed_x;
    T* patches;
  };

  template <typename T>
  Arrays<T> TakeArrays(Scratch& scratch, const Tensor& w, int threads) const {
    const int64_t taps = NumElements(FilterTaps(w));
    const int64_t block = std::max<int64_t>(std::min(kRows / taps, CeilDiv(w.dim(1), threads)), 1);
    return {block, scratch.Take<T>({w.size()}),
            scratch.Take<T>({threads, w.dim(0) / filters_.groups(), kColumns}),
            scratch.Take<T>({threads, block, taps, kColumns})};
  }

  // To [groups, outputs of a group * taps, inputs of a group].
  void TransposeWeights(const Tensor& w, std::byte* to, ThreadPool& pool) const {
    const int64_t depth = w.dim(0) / filters_.groups();
    const int64_t rows = w.size() / w.dim(0);
    kernels::CopyStrided(w.dtype(), Shape{filters_.groups(), rows, depth}, w.bytes(),
                         {rows * depth, 1, rows}, to, {rows * depth, depth, 1}, pool);
  }

  template <typename T>
  void Compute(const RunContext& c) const {
    const Tensor& w = c.in[1];
    Scratch scratch(c.scratch);
    const Arrays<T> arrays = TakeArrays<T>(scratch, w, c.pool.threads());
    if (!c.Packed<T>(1)) TransposeWeights(w, reinterpret_cast<std::byte*>(arrays.weights), c.pool);
    const T* weights = c.Packed<T>(1) ? c.Packed<T>(1) : arrays.weights;

    const WindowAxes axes = window_.Place(c.in[0].shape(), FilterTaps(w));
    const int64_t taps = Volume(axes, &WindowAxis::taps);
    const int64_t positions = Volume(axes, &WindowAxis::output);
    const int64_t plane = Volume(axes, &WindowAxis::input);
    const int64_t depth = w.dim(0) / filters_.groups();
    const int64_t blocks = CeilDiv(w.dim(1), arrays.block);
    c.pool.ForEach(c.out[0].dim(0) * filters_.groups() * blocks, [&](int64_t task, int thread) {
      const int64_t group = task / blocks;  // Counted over the whole batch.
      const Range part = EvenPart(w.dim(1), blocks, task % blocks);
      const int64_t channel = group % filters_.groups() * w.dim(1) + part.begin;
      const int64_t rows = part.size() * taps;
      const T* x = c.in[0].data<T>() + group * depth * positions;
      T* out = c.out[0].data<T>() + (group * w.dim(1) + part.begin) * plane;
      for (int64_t i = 0; i < part.size(); ++i) {
        std::fill_n(out + i * plane, plane, c.in.has(2) ? c.in[2].data<T>()[channel + i] : 0);
      }
      T* packed_x = arrays.packed_x + thread * depth * kColumns;
      T* patches = arrays.patches + thread * arrays.block * taps * kColumns;
      for (int64_t first = 0; first < positions; first += kColumns) {
        const int64_t columns = std::min(kColumns, positions - first);
        kernels::PackRows({x + first, depth, columns, positions}, false, packed_x);
        kernels::MultiplyRows({weights + channel * taps * depth, rows, depth, depth}, packed_x,
                              nullptr, {patches, rows, columns, columns}, c.pool);
        AddPatches(axes, {first, first + columns}, patches, part.size(), out);
      }
    });
  }

  TransposedWindow window_;
  Filters filters_;
};

class Col2Im : public Operator {
 public:
  explicit Col2Im(AttributeReader& attributes) : window_(attributes) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    const TensorType& patches = in[0];
    SLUICE_RETURN_IF_ERROR(CheckRank("input", patches, 3, 3));
    SLUICE_ASSIGN_OR_RETURN(std::optional<Dims> image, ListElements("image_shape", in[1]));
    SLUICE_ASSIGN_OR_RETURN(const std::optional<Dims> block, ListElements("block_shape", in[2]));
    if (!image || !block) return absl::OkStatus();
    const Dim taps = Product(*block);
    image->insert(image->begin(), {patches.dim(0), 1});
    SLUICE_RETURN_IF_ERROR(CheckImageRank({.dims = image}, Layout::kChannelsFirst));
    SLUICE_ASSIGN_OR_RETURN(const Dims windows,
                            window_.OutputDims(*image, Layout::kChannelsFirst, *block, 1));
    const Dim positions = Product(std::span(windows).subspan(1));
    if (positions.is_unknown() && std::ranges::all_of(*image, &Dim::is_constant) &&
        taps.is_constant()) {
      return InvalidArgument("the number of blocks overflows");
    }
    (*image)[1] = FloorDiv(patches.dim(1), taps);
    out[0].dims = image;
    return CheckDims("input", patches, {patches.dim(0), (*image)[1] * taps, positions});
  }

  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    return Computing("plain", in[0].dtype(), {in[0].size()});
  }

  absl::Status Run(const RunContext& c) const override {
    const Tensor& image = c.out[0];
    const WindowAxes axes = window_.Place(image, Layout::kChannelsFirst, c.in[2].values<int64_t>());
    const int64_t positions = c.in[0].dim(2);
    const int64_t size = Volume(axes, &WindowAxis::taps) * positions;
    const int64_t plane = Volume(axes, &WindowAxis::input);
    VisitDType(image.dtype(), [&]<typename T>() {
      c.pool.ForRanges(image.size() / plane, size, [&](Range planes, int /*thread*/) {
        T* out = image.data<T>() + planes.begin * plane;
        std::fill_n(out, planes.size() * plane, T());
        AddPatches(axes, {0, positions}, c.in[0].data<T>() + planes.begin * size, planes.size(),
                   out);
      });
    });
    return absl::OkStatus();
  }

 private:
  Window window_;
};

const Registration kOperators[] = {
    Register<ConvTranspose>("ConvTranspose", "real, real, real? -> real"),
    Register<Col2Im>("Col2Im", "plain, int64, int64 -> plain"),
};

}  // namespace
}  // namespace sluice
