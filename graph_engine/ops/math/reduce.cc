// Operators that fold some axes of a tensor. Each result takes its elements in row-major order.
#include <algorithm>
#include <cmath>
#include <utility>

#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/scalar.h"
#include "graph_engine/ops/shapes.h"
#include "runtime/kernels/loop_nest.h"

namespace sluice {
namespace {

Dims ReducedDims(const Dims& dims, const AxisSet& reduced, bool keep) {
  Dims result;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (!reduced[axis] || keep) result.push_back(reduced[axis] ? 1 : dims[axis]);
  }
  return result;
}

enum class Fold : uint8_t {
  kSum,
  kMean,
  kProduct,
  kMax,
  kMin,
  kL1,
  kL2,
  kSumSquare,
  kLogSum,
  kLogSumExp
};

// `for_each(visit)` visits the `count` elements. Floats are folded as doubles.
template <typename T, typename ForEach>
T FoldElements(Fold fold, int64_t count, const ForEach& for_each) {
  using Wide = std::conditional_t<std::is_floating_point_v<T>, double, T>;
  const auto run = [&](Wide total, auto combine) {
    for_each([&](Wide x) { total = combine(total, x); });
    return total;
  };
  const auto add_square = [](Wide total, Wide x) { return kPlus(total, kTimes(x, x)); };
  switch (fold) {
    case Fold::kSum:
      return run(0, kPlus);
    case Fold::kMean:
      return Convert<T>(static_cast<double>(run(0, kPlus)) / count);
    case Fold::kProduct:
      return run(1, kTimes);
    case Fold::kMax:
      return run(std::is_same_v<T, bool> ? Wide{0} : Convert<Wide>(-INFINITY), kMax);
    case Fold::kMin:
      return run(Convert<Wide>(INFINITY), kMin);
    case Fold::kL1:
      return run(0, [](Wide total, Wide x) { return kPlus(total, kAbs(x)); });
    case Fold::kL2:
      return Convert<T>(std::sqrt(static_cast<double>(run(0, add_square))));
    case Fold::kSumSquare:
      return run(0, add_square);
    case Fold::kLogSum:
      return Convert<T>(std::log(static_cast<double>(run(0, kPlus))));
    case Fold::kLogSumExp: {
      // With the greatest taken out, no power overflows and not all underflow.
      double greatest = -INFINITY;
      for_each([&](double x) { greatest = kMax(greatest, x); });
      if (!std::isfinite(greatest)) return Convert<T>(greatest);
      double sum = 0;
      for_each([&](double x) { sum += std::exp(x - greatest); });
      return Convert<T>(greatest + std::log(sum));
    }
  }
}

class Reduce : public Operator {
 public:
  Reduce(AttributeReader& attributes, Fold fold)
      : fold_(fold),
        keep_(attributes.Flag("keepdims", true)),
        empty_means_none_(attributes.Flag("noop_with_empty_axes")) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    const std::optional<Shape> axes = in.has(1) ? in[1].StaticIntegers() : Shape();
    if (axes) {
      SLUICE_ASSIGN_OR_RETURN(const AxisSet reduced, Axes(*axes, in[0].rank()));
      out[0].dims = ReducedDims(*in[0].dims, reduced, keep_);
      if (fold_ == Fold::kProduct && in[0].dtype == DType::kInt64 && in[0].elements &&
          Product(*out[0].dims) == 1) {
        out[0].elements = {Product(*in[0].elements)};
      }
    } else if (keep_) {
      out[0].dims = UnknownDims(in[0].rank());
    }
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    const Tensor& x = c.in[0];
    SLUICE_ASSIGN_OR_RETURN(
        const AxisSet reduced,
        Axes(c.in.has(1) ? c.in[1].values<int64_t>() : std::span<int64_t>(), x.rank()));
    Shape kept_dims = x.shape();
    Shape folded_dims = x.shape();
    for (int64_t axis = 0; axis < x.rank(); ++axis)
      (reduced[axis] ? kept_dims : folded_dims)[axis] = 1;
    const kernels::LoopNest<1> kept(kept_dims, {kernels::DenseStrides(x.shape())});
    const kernels::LoopNest<1> folded(folded_dims, {kernels::DenseStrides(x.shape())});
    const int64_t count = NumElements(folded_dims);
    const int64_t length = folded.dims().back();
    const int64_t step = folded.inner_steps()[0];

    c.pool.ForRanges(c.out[0].size(), 4 * count, [&](Range range, int /*thread*/) {
      VisitDType(x.dtype(), [&]<typename T>() {
        for (int64_t i = range.begin; i < range.end; ++i) {
          const int64_t first = count > 0 ? kept.Locate(i)[0] : 0;
          c.out[0].data<T>()[i] = FoldElements<T>(fold_, count, [&](auto visit) {
            for (int64_t done = 0; done < count; done += length) {
              const T* run = x.data<T>() + first + folded.Locate(done)[0];
              for (int64_t k = 0; k < length; ++k) visit(run[k * step]);
            }
          });
        }
      });
    });
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<AxisSet> Axes(std::span<const int64_t> axes, int64_t rank) const {
    if (axes.empty()) return AxisSet(rank, !empty_means_none_);
    return ResolveAxes(axes, rank);
  }

  Fold fold_;
  bool keep_;
  bool empty_means_none_;
};

// Where line `i` along the axis begins.
int64_t LineStart(const AxisSplit& split, int64_t i) {
  return i / split.inner * split.size * split.inner + i % split.inner;
}

// The position of the first or the last extreme among `count` elements that are `step` apart.
template <typename T>
int64_t FindExtreme(const T* x, int64_t count, int64_t step, bool greatest, bool last) {
  int64_t best = 0;
  for (int64_t k = 1; k < count; ++k) {
    const T value = x[k * step];
    const T record = x[best * step];
    if ((greatest ? value > record : value < record) || (last && value == record)) best = k;
  }
  return best;
}

class ArgExtreme : public Operator {
 public:
  ArgExtreme(AttributeReader& attributes, Fold fold)
      : greatest_(fold == Fold::kMax),
        axis_(attributes.Int("axis", 0)),
        keep_(attributes.Flag("keepdims", true)),
        last_(attributes.Flag("select_last_index")) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_ASSIGN_OR_RETURN(const AxisSet reduced, ResolveAxes({&axis_, 1}, in[0].rank()));
    if (in[0].dim(axis_) == 0) return InvalidArgument("axis ", axis_, " has no elements");
    out[0].dims = ReducedDims(*in[0].dims, reduced, keep_);
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    const AxisSplit split(c.in[0].shape(), FromFront(axis_, c.in[0].rank()));
    c.pool.ForRanges(c.out[0].size(), split.size, [&](Range range, int /*thread*/) {
      VisitDType(c.in[0].dtype(), [&]<typename T>() {
        for (int64_t i = range.begin; i < range.end; ++i) {
          c.out[0].data<int64_t>()[i] = FindExtreme(c.in[0].data<T>() + LineStart(split, i),
                                                    split.size, split.inner, greatest_, last_);
        }
      });
    });
    return absl::OkStatus();
  }

 private:
  bool greatest_;
  int64_t axis_;
  bool keep_;
  bool last_;
};

class Hardmax : public Operator {
 public:
  explicit Hardmax(AttributeReader& attributes)
      : axis_(attributes.Int("axis", -1)), flatten_(attributes.Flag("flatten")) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    out[0].dims = in[0].dims;
    return ResolveAxis(axis_, in[0].rank()).status();
  }

  absl::Status Run(const RunContext& c) const override {
    AxisSplit split(c.in[0].shape(), FromFront(axis_, c.in[0].rank()));
    if (flatten_) split.size *= std::exchange(split.inner, 1);
    VisitDType(c.in[0].dtype(), [&]<typename T>() {
      std::ranges::fill(c.out[0].values<T>(), T{0});
      for (int64_t i = 0; i < split.outer * split.inner; ++i) {
        const int64_t start = LineStart(split, i);
        const int64_t best = FindExtreme(c.in[0].data<T>() + start, split.size, split.inner,
                                         /*greatest=*/true, /*last=*/false);
        c.out[0].data<T>()[start + best * split.inner] = T{1};
      }
    });
    return absl::OkStatus();
  }

 private:
  int64_t axis_;
  bool flatten_;  // The meaning before operator set 13: over `axis` and all after it.
};

constexpr std::string_view kNumbers = "number, int64? -> number";

const Registration kOperators[] = {
    Register<Reduce>("ReduceSum", kNumbers, Fold::kSum),
    Register<Reduce>("ReduceMean", kNumbers, Fold::kMean),
    Register<Reduce>("ReduceProd", kNumbers, Fold::kProduct),
    Register<Reduce>("ReduceL1", kNumbers, Fold::kL1),
    Register<Reduce>("ReduceL2", kNumbers, Fold::kL2),
    Register<Reduce>("ReduceSumSquare", kNumbers, Fold::kSumSquare),
    Register<Reduce>("ReduceLogSum", kNumbers, Fold::kLogSum),
    Register<Reduce>("ReduceLogSumExp", kNumbers, Fold::kLogSumExp),
    Register<Reduce>("ReduceMax", "plain, int64? -> plain", Fold::kMax),
    Register<Reduce>("ReduceMin", "plain, int64? -> plain", Fold::kMin),
    Register<ArgExtreme>("ArgMax", "number -> int64", Fold::kMax),
    Register<ArgExtreme>("ArgMin", "number -> int64", Fold::kMin),
    Register<Hardmax>("Hardmax", "real -> real"),
};

}  // namespace
}  // namespace sluice
