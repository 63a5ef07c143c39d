// Running sums and products along an axis.
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/scalar.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"

namespace sluice {
namespace {

// kCombine(kIdentity, x) is x.
template <auto kCombine, int kIdentity>
class Cumulative : public Operator {
 public:
  explicit Cumulative(AttributeReader& attributes)
      : exclusive_(attributes.Flag("exclusive")), reverse_(attributes.Flag("reverse")) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(CheckOneElement("axis", in[1]));
    out[0].dims = in[0].dims;
    const std::optional<Shape> axis = in[1].StaticIntegers();
    return axis ? ResolveAxes(*axis, in[0].rank()).status() : absl::OkStatus();
  }

  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    return Computing("plain", in[0].dtype(), {in[0].size()});
  }

  absl::Status Run(const RunContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(const int64_t axis,
                            ResolveAxis(c.in[1].At<int64_t>(0), c.in[0].rank()));
    const AxisSplit split(c.in[0].shape(), axis);
    c.pool.ForRanges(split.outer, split.size * split.inner, [&](Range range, int /*thread*/) {
      VisitDType(c.in[0].dtype(), [&]<typename T>() {
        for (int64_t i = range.begin; i < range.end; ++i) {
          const int64_t first = (i * split.size + (reverse_ ? split.size - 1 : 0)) * split.inner;
          Scan(c.in[0].data<T>() + first, c.out[0].data<T>() + first, split.size, split.inner);
        }
      });
    });
    return absl::OkStatus();
  }

 private:
  // Over `rows` rows of `width` elements, from the row given.
  template <typename T>
  void Scan(const T* in, T* out, int64_t rows, int64_t width) const {
    const int64_t step = reverse_ ? -width : width;
    const int64_t lag = exclusive_ ? step : 0;
    for (int64_t i = 0; i < width; ++i) out[i] = exclusive_ ? T{kIdentity} : in[i];
    for (int64_t row = 1; row < rows; ++row) {
      for (int64_t i = row * step; i < row * step + width; ++i) {
        out[i] = kCombine(out[i - step], in[i - lag]);
      }
    }
  }

  bool exclusive_;
  bool reverse_;
};

const Registration kOperators[] = {
    Register<Cumulative<kPlus, 0>>("CumSum", "number, index -> number"),
    Register<Cumulative<kTimes, 1>>("CumProd", "number, index -> number"),
};

}  // namespace
}  // namespace sluice
