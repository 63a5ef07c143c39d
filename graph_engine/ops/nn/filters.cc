#include "graph_engine/ops/nn/filters.h"

#include "graph_engine/ops/shapes.h"

namespace sluice {

Filters::Filters(AttributeReader& attributes)
    : groups_(attributes.Int("group", 1)), kernel_shape_(attributes.Find<Shape>("kernel_shape")) {
  if (groups_ < 1) attributes.Fail(InvalidArgument("group: expected 1 or more, found ", groups_));
  if (attributes.Flag("ceil_mode")) attributes.Fail(InvalidArgument("ceil_mode is for pools"));
}

absl::Status Filters::Check(const TensorType& x, const TensorType& w, Layout layout) const {
  SLUICE_RETURN_IF_ERROR(CheckImageRank(x, layout));
  SLUICE_RETURN_IF_ERROR(CheckRank("W", w, x.rank(), x.rank()));
  if (kernel_shape_) {
    Dims expected = {w.dim(0), w.dim(1)};
    expected.insert(expected.end(), kernel_shape_->begin(), kernel_shape_->end());
    SLUICE_RETURN_IF_ERROR(CheckDims("W", w, expected));
  }
  if (w.dim(0).is_constant() && (w.dim(0).value() % groups_ != 0 || w.dim(0) == 0)) {
    return InvalidArgument("W: ", w.dim(0), " filters do not make ", groups_, " groups");
  }
  return absl::OkStatus();
}

absl::StatusOr<Dims> Filters::ConvolvedDims(const TensorType& x, const TensorType& w,
                                            const Window& window, Layout layout) const {
  SLUICE_RETURN_IF_ERROR(Check(x, w, layout));
  const Dim& channels = x.dim(ChannelAxis(layout));
  const Dim expected = w.dim(1) * groups_;
  if (ProvablyDifferent(channels, expected) ||
      (w.dim(1).is_constant() && !expected.is_constant())) {
    return InvalidArgument("X: expected ", expected, " channels, found ", channels);
  }
  return window.OutputDims(*x.dims, layout, std::span(*w.dims).subspan(2), w.dim(0));
}

}  // namespace sluice
