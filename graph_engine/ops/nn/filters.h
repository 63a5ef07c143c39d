// What the convolutions share: their weights W, and a method that takes those as they are.
#ifndef SLUICE_GRAPH_ENGINE_OPS_NN_FILTERS_H_
#define SLUICE_GRAPH_ENGINE_OPS_NN_FILTERS_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>

#include "absl/functional/function_ref.h"
#include "graph_engine/ops/attribute_reader.h"
#include "graph_engine/ops/nn/window.h"
#include "graph_engine/ops/operator.h"
#include "graph_engine/ops/scratch.h"
#include "runtime/kernels/real_gemm.h"

namespace sluice {

// The shape of the window of weights `w`.
inline std::span<const int64_t> FilterTaps(const Tensor& w) {
  return std::span(w.shape()).subspan(2);
}

// The terms in each sum of a convolution with weights `w`.
inline int64_t FilterDepth(const Tensor& w) { return NumElements(std::span(w.shape()).subspan(1)); }

class Filters {
 public:
  // Reads group and kernel_shape.
  explicit Filters(AttributeReader& attributes);

  int64_t groups() const { return groups_; }

  // The ranks of X and W, W's window, and that W's first axis divides into the groups.
  absl::Status Check(const TensorType& x, const TensorType& w, Layout layout) const;
  // Checks all that, and gives the dimensions of a convolution's result.
  absl::StatusOr<Dims> ConvolvedDims(const TensorType& x, const TensorType& w, const Window& window,
                                     Layout layout) const;
  // Whether `w` is fit to pack. Infer has not seen it if the rank of X is not known.
  bool CanPack(const Tensor& w) const {
    return w.rank() >= 3 && w.size() > 0 && w.dim(0) % groups_ == 0;
  }

 private:
  int64_t groups_;
  std::optional<Shape> kernel_shape_;
};

// A convolution as W times a matrix with a column for each position, a few columns at a time.
template <typename T>
class PatchProduct {
 public:
  static constexpr int64_t kColumns = 64;  // The widest panel of Gemm.

  // Row `channel * taps + tap` of `patches`, for the channels of one group. Rows are kColumns
  // apart.
  struct Tile {
    int64_t image;
    int64_t group;
    Range positions;
    T* patches;
    int thread;
  };

  PatchProduct(Scratch& scratch, const Tensor& w, int64_t groups, int threads)
      : w_(w),
        groups_(groups),
        depth_(FilterDepth(w)),
        patches_(scratch.Take<T>({threads, depth_, kColumns})),
        packed_(scratch.Take<T>({threads, depth_, kColumns})) {}

  // `fill` makes the patches of a tile. `bias` may be null.
  void Run(const T* bias, const Tensor& out, ThreadPool& pool,
           absl::FunctionRef<void(const Tile&)> fill) const {
    const int64_t filters = w_.dim(0) / groups_;
    const int64_t plane = out.size() / (out.dim(0) * out.dim(1));
    const int64_t tiles = CeilDiv(plane, kColumns);
    pool.ForEach(out.dim(0) * groups_ * tiles, [&](int64_t i, int thread) {
      const int64_t group = i / tiles % groups_;
      const int64_t first = i % tiles * kColumns;
      const int64_t columns = std::min(kColumns, plane - first);
      T* patches = patches_ + thread * depth_ * kColumns;
      T* packed = packed_ + thread * depth_ * kColumns;
      if (depth_ > 0) fill({i / tiles / groups_, group, {first, first + columns}, patches, thread});
      kernels::PackRows({patches, depth_, columns, kColumns}, false, packed);
      T* result = out.data<T>() + i / tiles * filters * plane + first;
      kernels::MultiplyRows({w_.data<T>() + group * filters * depth_, filters, depth_, depth_},
                            packed, nullptr, {result, filters, columns, plane}, pool);
      for (int64_t filter = 0; bias && filter < filters; ++filter) {
        const T addend = bias[group * filters + filter];
        for (T& sum : std::span(result + filter * plane, columns)) sum += addend;
      }
    });
  }

 private:
  const Tensor& w_;
  int64_t groups_;
  int64_t depth_;
  T* patches_;
  T* packed_;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_NN_FILTERS_H_
