// Weights are packed as [panel][point][input][column], in the order in which a task reads them. A
// task takes some tiles and some panels. It turns a block of patches into [tile][point][input], and
// then for each panel makes the products [tile][point][column] and interpolates them. Compact
// weights have panels of one vector, and their own layouts.
#include "runtime/kernels/winograd.h"

#include <algorithm>
#include <type_traits>
#include <utility>

#include "runtime/base/status.h"
#include "runtime/kernels/copy.h"
#include "runtime/kernels/grid.h"
#include "runtime/tensor/buffer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "runtime/kernels/winograd.cc"
#include "hwy/foreach_target.h"  // IWYU pragma: keep
#include "hwy/highway.h"
#include "runtime/kernels/gemm_tile-inl.h"
#include "runtime/kernels/winograd_compact-inl.h"
#include "runtime/kernels/winograd_transforms-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sluice::kernels::HWY_NAMESPACE {

constexpr int64_t kLineFloats = kAlignment / sizeof(float);

// In tiles: the most that are transformed at once, and the fewest that make a task worth its while.
struct Blocking {
  int64_t block, least;
};

// Weights that stay in the cache want short blocks, which stay there with them. Any others are
// fetched once for each block, and it takes about 24 tiles to hide that, or 4 if they are compact.
constexpr Blocking kCachedBlocking = {2 * kMaxTileRows, 2 * kMaxTileRows};
constexpr Blocking kFetchedBlocking = {10 * kMaxTileRows, 4 * kMaxTileRows};
constexpr Blocking kCompactBlocking = {4, 4};

Blocking BlockingOf(const WinogradConvolution& conv) {
  if (conv.compact) return kCompactBlocking;
  const bool cached = conv.points() * conv.inputs * conv.outputs <= kCacheFloats * 3 / 4;
  return cached ? kCachedBlocking : kFetchedBlocking;
}

Panels PanelsOf(const WinogradConvolution& conv) {
  return Panels(conv.outputs, conv.compact ? 1 : kMaxTileVectors);
}

HWY_INLINE void Fetch(const float* first, int64_t count) {
  for (int64_t i = 0; i < count; i += kLineFloats) __builtin_prefetch(first + i, 0, 2);
}

// One thread's scratch, in floats. The extra line keeps tiles off each other's sets in the cache.
struct Workspace {
  Workspace(const WinogradConvolution& conv, const ImageWindow& window)
      : depth(RoundUp(conv.inputs, kLineFloats)),
        width(PanelsOf(conv).width),
        patch(conv.points() * depth + kLineFloats),
        product(RoundUp(conv.points() * width, kLineFloats) + kLineFloats),
        block(std::min(conv.Tiles(window), BlockingOf(conv).block)) {}

  // A line for Held, a block of patches, one of products, and a pixel of zeros.
  int64_t size() const { return kLineFloats + block * (patch + product) + depth; }

  // The first tile of the patches that it holds. A thread's next task often needs the same.
  static int64_t& Held(float* scratch) { return *reinterpret_cast<int64_t*>(scratch); }

  int64_t depth, width, patch, product, block;
};

struct WinogradProblem {
  const WinogradConvolution& conv;
  const ImageWindow& window;
  const float* in;
  const float* weights;
  const Epilogue& epilogue;
  float* out;
};

template <typename Method>
class WinogradTask {
 public:
  WinogradTask(const WinogradProblem& problem, const Workspace& space, float* scratch)
      : problem_(problem),
        window_(problem.window),
        space_(space),
        panels_(PanelsOf(problem.conv)),
        held_(Workspace::Held(scratch)),
        patches_(scratch + kLineFloats),
        products_(patches_ + space.block * space.patch),
        zeros_(products_ + space.block * space.product) {}

  void Run(Range tiles, Range panels) {
    std::fill_n(zeros_, space_.depth, 0.F);
    const int64_t blocks = CeilDiv(tiles.size(), space_.block);
    for (int64_t i = 0; i < blocks; ++i) {
      const Range block = EvenPart(tiles.size(), blocks, i);
      const int64_t first = tiles.begin + block.begin;
      for (int64_t t = 0; t < 2 * block.size(); ++t) corners_[t] = CornerOf(first + t);
      if (std::exchange(held_, first) != first) {
        for (int64_t t = 0; t < block.size(); ++t)
          MapPatch(corners_[t], patches_ + t * space_.patch);
      }
      for (int64_t panel = panels.begin; panel < panels.end; ++panel) {
        if constexpr (kCompact) {
          MultiplyByTaps(block.size(), panel);
        } else {
          Multiply(block.size(), panel, panel + 1 < panels.end ? panel + 1 : panels.begin,
                   panel + 1 == panels.end && i + 1 < blocks);
        }
        for (int64_t t = 0; t < block.size(); ++t) {
          Interpolate(products_ + t * space_.product, corners_[t], panel);
        }
      }
    }
  }

 private:
  static constexpr bool kCompact = std::is_same_v<Method, CompactTile>;
  static constexpr int kSide = Method::kSide;
  static constexpr int kSpan = kSide + 2;
  static constexpr int kPoints = kSpan * kSpan;

  // Of a tile, in the output.
  struct Corner {
    int64_t image, y, x;
  };

  Corner CornerOf(int64_t tile) const {
    const int64_t across = CeilDiv(window_.x.output, kSide);
    const int64_t down = CeilDiv(window_.y.output, kSide);
    return {tile / across / down, tile / across % down * kSide, tile % across * kSide};
  }

  void MapPatch(const Corner& corner, float* patch) const {
    const float* pixels[kSpan][kSpan];
    for (int i = 0; i < kSpan; ++i) {
      const int64_t y = window_.y.Source(corner.y, i);
      const int64_t line = (corner.image * window_.y.input + y) * window_.x.input;
      for (int j = 0; j < kSpan; ++j) {
        const int64_t x = window_.x.Source(corner.x, j);
        const bool inside = y >= 0 && y < window_.y.input && x >= 0 && x < window_.x.input;
        pixels[i][j] = inside ? problem_.in + (line + x) * window_.channels : zeros_;
      }
    }
    const int64_t step = kCompact ? kLanes : space_.depth;
    ForEachVector(window_.channels, [&](int64_t c, auto access) {
      float* const first = patch + (kCompact ? c * kPoints : c);
      MapSquare<kSpan, kSpan, Method::Input>(
          [&](int y, int x) { return access.Load(pixels[y][x] + c); },
          [&](int y, int x, Vector v) { Whole().Store(v, first + (y * kSpan + x) * step); });
    });
  }

  const float* Weights(int64_t panel, int64_t point) const {
    return problem_.weights +
           (panel * panels_.width * kPoints + point * panels_.PaddedColumns(panel)) *
               window_.channels;
  }

  int64_t OutputPixel(const Corner& corner) const {
    return (corner.image * window_.y.output + corner.y) * window_.x.output + corner.x;
  }

  // The transforms do little else than miss the cache, so the products fetch for them, one pixel of
  // each tile at each point: first the results, and then what is new in the next block's patches.
  void FetchPixels(int64_t point, Range tiles, int64_t panel, const Corner* next_block) const {
    const int64_t y = point / kSide % kSide;
    const int64_t x = point % kSide;
    if (point < kSide * kSide) {
      for (int64_t t = tiles.begin; t < tiles.end; ++t) {
        const int64_t pixel = OutputPixel(corners_[t]) + y * window_.x.output + x;
        const int64_t at = pixel * problem_.conv.outputs + panel * panels_.width;
        Fetch(problem_.out + at, panels_.width);
        if (problem_.epilogue.residual) Fetch(problem_.epilogue.residual + at, panels_.width);
      }
    } else if (point < 2 * kSide * kSide && next_block) {
      for (int64_t t = tiles.begin; t < tiles.end; ++t) {
        const Corner& corner = next_block[t];
        const int64_t line = corner.image * window_.y.input + window_.y.Source(corner.y, y + 2);
        const int64_t pixel = line * window_.x.input + window_.x.Source(corner.x, x + 2);
        Fetch(problem_.in + pixel * window_.channels, window_.channels);
      }
    }
  }

  void Multiply(int64_t rows, int64_t panel, int64_t next_panel, bool precedes_block) const {
    const int64_t padded = panels_.PaddedColumns(panel);
    const int64_t parts = CeilDiv(rows, kMaxTileRows);
    const RowSource source = {.run_length = window_.channels};
    const float* pointers[kMaxTileRows];
    Tile tile = {
        .source = &source,
        .rows = pointers,
        .depth = window_.channels,
        .prefetch_step = FetchStep(parts, padded * sizeof(float)),
        .columns = padded,
        .out_stride = space_.product,
    };
    for (int64_t point = 0; point < kPoints; ++point) {
      tile.weights = Weights(panel, point);
      tile.prefetch = reinterpret_cast<const char*>(point + 1 < kPoints ? Weights(panel, point + 1)
                                                                        : Weights(next_panel, 0));
      for (int64_t part = 0, row = 0; part < parts; ++part) {
        const int64_t count = rows / parts + (part < rows % parts);
        for (int64_t r = 0; r < count; ++r) {
          pointers[r] = patches_ + (row + r) * space_.patch + point * space_.depth;
        }
        tile.out = products_ + row * space_.product + point * space_.width;
        FetchPixels(point, {row, row + count}, panel, precedes_block ? corners_ + rows : nullptr);
        kTileKernels[count - 1][padded / kLanes - 1](tile);
        tile.prefetch += tile.prefetch_step * tile.depth;
        row += count;
      }
    }
  }

  void MultiplyByTaps(int64_t tiles, int64_t panel) const {
    const int64_t inputs = window_.channels;
    for (int64_t input = 0; input < inputs; input += kCompactDepth) {
      MultiplyCompact({.filters = problem_.weights + (panel * inputs + input) * kFilterFloats,
                       .inputs = std::min(kCompactDepth, inputs - input),
                       .patches = patches_ + input * kPoints,
                       .patch_stride = space_.patch,
                       .out = products_,
                       .out_stride = space_.product,
                       .resume = input > 0},
                      tiles);
    }
  }

  void Interpolate(const float* product, const Corner& corner, int64_t panel) const {
    const Epilogue& epilogue = problem_.epilogue;
    const int64_t height = std::min<int64_t>(kSide, window_.y.output - corner.y);
    const int64_t width = std::min<int64_t>(kSide, window_.x.output - corner.x);
    const int64_t pixel = problem_.conv.outputs;
    const int64_t line = window_.x.output * pixel;
    const int64_t column = panel * panels_.width;
    const int64_t offset = OutputPixel(corner) * pixel + column;
    float* const out = problem_.out + offset;
    const float* const residual = epilogue.residual ? epilogue.residual + offset : nullptr;
    const Activation clamp = epilogue.activation.ClampPart();
    const Vector low = Splat(clamp.alpha);
    const Vector high = Splat(clamp.beta);
    const int64_t stride = space_.width;
    ForEachVector(panels_.Columns(panel), [&](int64_t c, auto access) {
      const Vector bias = epilogue.bias ? access.Load(epilogue.bias + column + c) : Splat(0);
      MapSquare<kSpan, kSide, Method::Output>(
          [&](int y, int x) { return Whole().Load(product + (y * kSpan + x) * stride + c); },
          [&](int y, int x, Vector v) {
            if (y >= height || x >= width) return;
            const int64_t at = y * line + x * pixel + c;
            v = hn::Add(v, bias);
            if (residual) v = hn::Add(v, access.Load(residual + at));
            access.Store(Clamp(v, low, high), out + at);
          });
    });
    if (epilogue.activation.kind == Activation::Kind::kClamp) return;
    for (int64_t y = 0; y < height; ++y) {
      Activate(epilogue.activation, out + y * line, out + y * line, panels_.Columns(panel), width,
               pixel);
    }
  }

  const WinogradProblem& problem_;
  const ImageWindow& window_;
  const Workspace space_;
  const Panels panels_;
  int64_t& held_;
  float* const patches_;
  float* const products_;
  float* const zeros_;
  Corner corners_[2 * kFetchedBlocking.block];  // Of this block, and of the next.
};

// `taps` has room for the filters of one panel.
template <typename Method>
void PackFilters(const WinogradConvolution& conv, const float* weights, float* taps, float* to) {
  constexpr int kSpan = Method::kSide + 2;
  const Panels panels(conv.outputs);
  const int64_t depth = 9 * conv.inputs;
  for (int64_t panel = 0; panel < panels.count; ++panel) {
    const int64_t padded = panels.PaddedColumns(panel);
    Transpose(weights + panel * panels.width * depth, depth, taps, padded, panels.Columns(panel),
              depth);
    for (int64_t input = 0; input < conv.inputs; ++input) {
      ForEachVector(panels.Columns(panel), [&](int64_t c, auto access) {
        MapSquare<3, kSpan, Method::Filter>(
            [&](int y, int x) { return access.Load(taps + (input * 9 + y * 3 + x) * padded + c); },
            [&](int y, int x, Vector v) {
              Whole().Store(v, to + ((y * kSpan + x) * conv.inputs + input) * padded + c);
            });
      });
    }
    to += conv.points() * conv.inputs * padded;
  }
}

absl::StatusOr<Tensor> PackWinograd(const WinogradConvolution& conv, const float* weights) {
  SLUICE_ASSIGN_OR_RETURN(
      Tensor packed, Tensor::Allocate(DType::kFloat32, {conv.compact ? 9 : conv.points(),
                                                        PackedSize(conv.inputs, conv.outputs)}));
  if (conv.compact) {
    PackCompactFilters(weights, conv.outputs, conv.inputs, packed.data<float>());
    return packed;
  }
  SLUICE_ASSIGN_OR_RETURN(
      const Tensor taps,
      Tensor::Allocate(DType::kFloat32, {9, conv.inputs, Panels(conv.outputs).width}));
  (conv.side == 2 ? PackFilters<TileOfTwo> : PackFilters<TileOfFour>)(conv, weights,
                                                                      taps.data<float>(),
                                                                      packed.data<float>());
  return packed;
}

int64_t WorkspaceFloats(const WinogradConvolution& conv, const ImageWindow& window) {
  return Workspace(conv, window).size();
}

void RunWinograd(const WinogradConvolution& conv, const ImageWindow& window, const float* in,
                 const float* weights, const Epilogue& epilogue, float* out, float* scratch,
                 ThreadPool& pool) {
  const WinogradProblem problem = {conv, window, in, weights, epilogue, out};
  const Workspace space(conv, window);
  const int64_t tiles = conv.Tiles(window);
  if (tiles == 0) return;
  const int64_t cost = tiles * conv.points() * conv.inputs * conv.outputs / kLanes;
  const int64_t units = std::max<int64_t>(tiles / BlockingOf(conv).least, 1);
  const Grid grid = Grid::Split(units, PanelsOf(conv).count, pool.TaskCount(cost), pool.threads());
  for (int thread = 0; thread < pool.threads(); ++thread) {
    Workspace::Held(scratch + thread * space.size()) = -1;
  }
  pool.ForEach(grid.tasks(), [&](int64_t task, int thread) {
    const Range rows = grid.Rows(task);
    const Range part = {tiles * rows.begin / grid.rows, tiles * rows.end / grid.rows};
    float* const own = scratch + thread * space.size();
    if (conv.compact) {
      WinogradTask<CompactTile>(problem, space, own).Run(part, grid.Columns(task));
    } else if (conv.side == 2) {
      WinogradTask<TileOfTwo>(problem, space, own).Run(part, grid.Columns(task));
    } else {
      WinogradTask<TileOfFour>(problem, space, own).Run(part, grid.Columns(task));
    }
  });
}

}  // namespace sluice::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sluice::kernels {

HWY_EXPORT(PackWinograd);
HWY_EXPORT(WorkspaceFloats);
HWY_EXPORT(RunWinograd);

absl::StatusOr<Tensor> WinogradConvolution::Pack(const float* weights) const {
  return HWY_DYNAMIC_DISPATCH(PackWinograd)(*this, weights);
}

int64_t WinogradConvolution::ScratchBytes(const ImageWindow& window, int threads) const {
  return HWY_DYNAMIC_DISPATCH(WorkspaceFloats)(*this, window) * threads * int64_t{sizeof(float)};
}

void WinogradConvolution::Run(const ImageWindow& window, const float* in, const float* packed,
                              const Epilogue& epilogue, float* out, float* scratch,
                              ThreadPool& pool) const {
  HWY_DYNAMIC_DISPATCH(RunWinograd)(*this, window, in, packed, epilogue, out, scratch, pool);
}

}  // namespace sluice::kernels
#endif  // HWY_ONCE
