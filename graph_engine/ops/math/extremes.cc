// Operators that find where the greatest or the least element along an axis is.
#include <algorithm>
#include <utility>

#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"

namespace sluice {
namespace {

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
  ArgExtreme(AttributeReader& attributes, bool greatest)
      : greatest_(greatest),
        axis_(attributes.Int("axis", 0)),
        keep_(attributes.Flag("keepdims", true)),
        last_(attributes.Flag("select_last_index")) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_ASSIGN_OR_RETURN(const int64_t axis, ResolveAxis(axis_, in[0].rank()));
    if (in[0].dim(axis_) == 0) return InvalidArgument("axis ", axis_, " has no elements");
    Dims& dims = *(out[0].dims = in[0].dims);
    dims[axis] = 1;
    if (!keep_) dims.erase(dims.begin() + axis);
    return absl::OkStatus();
  }

  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    return Computing("plain", in[0].dtype(), {in[0].size()});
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

  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    return Computing("plain", in[0].dtype(), {in[0].size()});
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

const Registration kOperators[] = {
    Register<ArgExtreme>("ArgMax", "number -> int64", true),
    Register<ArgExtreme>("ArgMin", "number -> int64", false),
    Register<Hardmax>("Hardmax", "real -> real"),
};

}  // namespace
}  // namespace sluice
