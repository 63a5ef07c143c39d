// Operators that fold some axes of a tensor. Each result takes its elements in row-major order.
#include <algorithm>
#include <cmath>
#include <functional>

#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/scalar.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"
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
  // For a mean, a root or a logarithm, which may fit T where the sum does not. A long double holds
  // any int64 exactly.
  using Real = std::conditional_t<std::is_floating_point_v<T>, double, long double>;
  const auto real_sum = [&](auto term) {
    Real total = 0;
    for_each([&](Real x) { total += term(x); });
    return total;
  };
  switch (fold) {
    case Fold::kSum:
      return run(0, kPlus);
    case Fold::kMean:
      return Convert<T>(real_sum(std::identity()) / count);
    case Fold::kProduct:
      return run(1, kTimes);
    case Fold::kMax:
      return run(std::is_same_v<T, bool> ? Wide{0} : Convert<Wide>(-INFINITY), kMax);
    case Fold::kMin:
      return run(Convert<Wide>(INFINITY), kMin);
    case Fold::kL1:
      return run(0, [](Wide total, Wide x) { return kPlus(total, kAbs(x)); });
    case Fold::kL2:
      return Convert<T>(std::sqrt(real_sum([](Real x) { return x * x; })));
    case Fold::kSumSquare:
      return run(0, [](Wide total, Wide x) { return kPlus(total, kTimes(x, x)); });
    case Fold::kLogSum:
      return Convert<T>(std::log(real_sum(std::identity())));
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

// One sum waits for each addition. These take the same terms in the same order, several at a time.
constexpr int64_t kSumsTogether = 8;

bool IsSum(Fold fold) {
  return fold == Fold::kSum || fold == Fold::kMean || fold == Fold::kL2 || fold == Fold::kSumSquare;
}

template <bool kSquares>
void SumTogether(Fold fold, const float* x, const kernels::LoopNest<1>& kept,
                 const kernels::LoopNest<1>& folded, int64_t first, float* out) {
  const int64_t count = NumElements(folded.dims());
  const int64_t length = folded.dims().back();
  const int64_t step = folded.inner_steps()[0];
  const float* starts[kSumsTogether];
  for (int64_t i = 0; i < kSumsTogether; ++i) starts[i] = x + kept.Locate(first + i)[0];
  double sums[kSumsTogether] = {};
  for (int64_t done = 0; done < count; done += length) {
    for (int64_t k = 0, at = folded.Locate(done)[0]; k < length; ++k, at += step) {
      for (int64_t i = 0; i < kSumsTogether; ++i) {
        const double term = starts[i][at];
        sums[i] += kSquares ? term * term : term;
      }
    }
  }
  for (int64_t i = 0; i < kSumsTogether; ++i) {
    out[first + i] = fold == Fold::kMean ? sums[i] / count
                     : fold == Fold::kL2 ? std::sqrt(sums[i])
                                         : sums[i];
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

  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    return Computing("plain", in[0].dtype(), {in[0].size()});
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
      const bool together = x.dtype() == DType::kFloat32 && IsSum(fold_) && count > 0;
      const auto sum =
          fold_ == Fold::kSum || fold_ == Fold::kMean ? SumTogether<false> : SumTogether<true>;
      for (; together && range.size() >= kSumsTogether; range.begin += kSumsTogether) {
        sum(fold_, x.data<float>(), kept, folded, range.begin, c.out[0].data<float>());
      }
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
};

}  // namespace
}  // namespace sluice
