#include "graph_engine/ops/math/contraction.h"

#include <algorithm>
#include <numeric>

#include "graph_engine/ops/math/matrix_product.h"
#include "graph_engine/ops/scalar.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/base/status.h"
#include "runtime/kernels/copy.h"
#include "runtime/kernels/loop_nest.h"

namespace sluice {
namespace {

struct Axis {
  int64_t label;
  int64_t size;
  int64_t stride;
};
using Axes = absl::InlinedVector<Axis, kInlineRank>;

// A strided array with one axis for each of its labels.
struct Factor {
  // A repeated label reads a diagonal. Axes of size one are left out, which broadcasts them.
  static Factor Of(const Tensor& tensor, const Subscripts& subscripts) {
    const Shape labels = subscripts.Labels(tensor.rank());
    const Shape strides = kernels::DenseStrides(tensor.shape());
    Factor factor = {tensor.bytes()};
    for (int64_t i = 0; i < tensor.rank(); ++i) {
      auto* same = std::ranges::find(factor.axes, labels[i], &Axis::label);
      if (same != factor.axes.end()) {
        same->stride += strides[i];
      } else if (tensor.dim(i) != 1) {
        factor.axes.push_back({labels[i], tensor.dim(i), strides[i]});
      }
    }
    return factor;
  }

  static Factor Dense(std::byte* data, Axes axes) {
    int64_t stride = 1;
    for (size_t i = axes.size(); i-- > 0; stride *= axes[i].size) axes[i].stride = stride;
    return {data, std::move(axes)};
  }

  bool Has(int64_t label) const { return std::ranges::count(axes, label, &Axis::label) > 0; }

  // `order` has the same labels.
  Shape Strides(const Axes& order) const {
    Shape strides;
    for (const Axis& axis : order) {
      strides.push_back(std::ranges::find(axes, axis.label, &Axis::label)->stride);
    }
    return strides;
  }
  bool IsDense(const Axes& order) const {
    return Strides(order) == Dense(nullptr, order).Strides(order);
  }

  std::byte* data;
  Axes axes;
};

Axes Join(Axes axes, const Axes& second, const Axes& third = {}) {
  axes.insert(axes.end(), second.begin(), second.end());
  axes.insert(axes.end(), third.begin(), third.end());
  return axes;
}

Shape Sizes(const Axes& axes) {
  Shape sizes;
  for (const Axis& axis : axes) sizes.push_back(axis.size);
  return sizes;
}

int64_t Volume(const Axes& axes) { return NumElements(Sizes(axes)); }

// The steps for inputs that are not empty. Without a `run`, it only adds up what they take.
class Contraction {
 public:
  Contraction(const Equation& equation, Tensors in, int threads, const RunContext* run)
      : equation_(equation), in_(in), dtype_(in[0].dtype()), threads_(threads), run_(run) {
    if (run) result_ = Factor::Of(run->out[0], equation.output);
  }

  // Returns the bytes of scratch memory used.
  absl::StatusOr<int64_t> Evaluate() {
    SLUICE_ASSIGN_OR_RETURN(Factor product, SumOut(Input(0), {}, 1));
    for (size_t i = 1; i < in_.size(); ++i) {
      SLUICE_ASSIGN_OR_RETURN(const Factor factor, SumOut(Input(i), product, i + 1));
      SLUICE_ASSIGN_OR_RETURN(product, Multiply(product, factor, i + 1));
    }
    if (run_ && product.data != result_.data) Copy(product, result_);
    return used_;
  }

  // That of the steps so far.
  const Work& work() const { return work_; }

 private:
  Factor Input(size_t i) const { return Factor::Of(in_[i], equation_.inputs[i]); }

  // Whether the output, or an input from `next` on, has this label.
  bool IsNeeded(int64_t label, size_t next) const {
    for (size_t i = next; i < in_.size(); ++i) {
      if (Input(i).Has(label)) return true;
    }
    const Subscripts& output = equation_.output;
    if (label < 0) return output.has_ellipsis();
    return std::ranges::count(output.Labels(output.letter_count()), label) > 0;
  }

  absl::StatusOr<std::byte*> Take(DType dtype, const Shape& shape) {
    SLUICE_ASSIGN_OR_RETURN(const int64_t bytes, ByteSize(dtype, shape));
    std::byte* data = run_ ? run_->scratch + used_ : nullptr;
    SLUICE_ASSIGN_OR_RETURN(used_, ByteSize(DType::kUint8, Shape{used_ + RoundUp(bytes, 64)}));
    return data;
  }

  void Count(const Work& step) {
    work_ = {step.kernel, std::min(work_.operations, INT64_MAX - step.operations) + step.operations,
             step.arithmetic};
  }

  void Copy(const Factor& from, const Factor& to) const {
    kernels::CopyStrided(dtype_, Sizes(to.axes), from.data, from.Strides(to.axes), to.data,
                         to.Strides(to.axes), run_->pool);
  }

  // `x` as a dense array with its axes in this order.
  absl::StatusOr<std::byte*> Arrange(const Factor& x, const Axes& order) {
    if (x.IsDense(order)) return x.data;
    SLUICE_ASSIGN_OR_RETURN(std::byte * data, Take(dtype_, Sizes(order)));
    if (run_) Copy(x, Factor::Dense(data, order));
    return data;
  }

  // Adds up the axes that are neither in `partner` nor needed later.
  absl::StatusOr<Factor> SumOut(const Factor& x, const Factor& partner, size_t next) {
    Axes kept;
    Axes summed;
    for (const Axis& axis : x.axes) {
      (partner.Has(axis.label) || IsNeeded(axis.label, next) ? kept : summed).push_back(axis);
    }
    if (summed.empty()) return x;
    SLUICE_ASSIGN_OR_RETURN(const std::byte* rows, Arrange(x, Join(kept, summed)));
    SLUICE_ASSIGN_OR_RETURN(std::byte * sums, Take(dtype_, Sizes(kept)));
    Count(Computing(work_.kernel, dtype_, {Volume(x.axes)}));
    if (run_) SumRows(rows, Volume(kept), Volume(summed), sums);
    return Factor::Dense(sums, kept);
  }

  void SumRows(const std::byte* rows, int64_t count, int64_t length, std::byte* sums) const {
    run_->pool.ForRanges(count, length, [&](Range range, int /*thread*/) {
      VisitDType(dtype_, [&]<typename T>() {
        using Wide = std::conditional_t<std::is_floating_point_v<T>, double, T>;
        for (int64_t i = range.begin; i < range.end; ++i) {
          const T* row = reinterpret_cast<const T*>(rows) + i * length;
          reinterpret_cast<T*>(sums)[i] = std::accumulate(
              row, row + length, Wide{0}, [](Wide a, Wide b) { return kPlus(a, b); });
        }
      });
    });
  }

  // [batch, rows, depth] times [batch, depth, columns].
  absl::StatusOr<Factor> Multiply(const Factor& a, const Factor& b, size_t next) {
    Axes batch;
    Axes rows;
    Axes depth;
    Axes columns;
    for (const Axis& axis : a.axes) {
      (!b.Has(axis.label) ? rows : IsNeeded(axis.label, next) ? batch : depth).push_back(axis);
    }
    for (const Axis& axis : b.axes) {
      if (!a.Has(axis.label)) columns.push_back(axis);
    }
    const bool transposed = Volume(depth) > 1 && b.IsDense(Join(batch, columns, depth));
    const Axes& b_rows = transposed ? columns : depth;
    const Axes& b_columns = transposed ? depth : columns;
    SLUICE_ASSIGN_OR_RETURN(std::byte * a_data, Arrange(a, Join(batch, rows, depth)));
    SLUICE_ASSIGN_OR_RETURN(std::byte * b_data, Arrange(b, Join(batch, b_rows, b_columns)));
    const Tensor left(dtype_, {Volume(batch), Volume(rows), Volume(depth)}, a_data);
    const Tensor right(dtype_, {Volume(batch), Volume(b_rows), Volume(b_columns)}, b_data);
    const MatrixProduct product(left, right, transposed);
    SLUICE_ASSIGN_OR_RETURN(const int64_t scratch_bytes, product.ScratchBytes(threads_));
    SLUICE_ASSIGN_OR_RETURN(std::byte * scratch, Take(DType::kUint8, {scratch_bytes}));

    const Axes axes = Join(batch, rows, columns);
    const Shape shape = {Volume(batch), Volume(rows), Volume(columns)};
    SLUICE_ASSIGN_OR_RETURN(std::byte * data, Take(dtype_, shape));
    Count(product.WorkOf(Tensor(dtype_, shape, nullptr)));
    if (run_) {
      if (next == in_.size() && result_.IsDense(axes)) data = result_.data;
      product.Run(Tensor(dtype_, shape, data), scratch, run_->pool);
    }
    return Factor::Dense(data, axes);
  }

  const Equation& equation_;
  Tensors in_;
  DType dtype_;
  int threads_;
  const RunContext* run_;
  Factor result_ = {};
  int64_t used_ = 0;
  Work work_;
};

bool HasEmpty(Tensors in) {
  for (size_t i = 0; i < in.size(); ++i) {
    if (in[i].size() == 0) return true;
  }
  return false;
}

}  // namespace

absl::StatusOr<int64_t> ContractionScratchBytes(const Equation& equation, Tensors in, int threads) {
  if (HasEmpty(in)) return 0;
  return Contraction(equation, in, threads, nullptr).Evaluate();
}

Work ContractionWork(const Equation& equation, Tensors in) {
  Contraction contraction(equation, in, 1, nullptr);
  return !HasEmpty(in) && contraction.Evaluate().ok() ? contraction.work() : Work();
}

absl::Status Contract(const Equation& equation, const RunContext& c) {
  if (!HasEmpty(c.in)) return Contraction(equation, c.in, c.pool.threads(), &c).Evaluate().status();
  std::fill_n(c.out[0].bytes(), c.out[0].byte_size(), std::byte{0});
  return absl::OkStatus();
}

}  // namespace sluice
