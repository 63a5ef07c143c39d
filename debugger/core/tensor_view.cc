#include "debugger/core/tensor_view.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "runtime/base/status.h"
#include "runtime/tensor/convert.h"

namespace sluice::debugger {
namespace {

constexpr int64_t kGatheredAtOnce = 1 << 16;

absl::StatusOr<Tensor> Subtract(const Tensor& tensor, const Tensor& reference) {
  SLUICE_ASSIGN_OR_RETURN(const Tensor a, ConvertTensor(tensor, DType::kFloat64));
  SLUICE_ASSIGN_OR_RETURN(const Tensor b, ConvertTensor(reference, DType::kFloat64));
  SLUICE_ASSIGN_OR_RETURN(Tensor result, Tensor::Allocate(DType::kFloat64, a.shape()));
  for (int64_t i = 0, size = result.size(); i < size; ++i) {
    const double x = a.data<double>()[i], y = b.data<double>()[i];
    result.data<double>()[i] = x == y || (std::isnan(x) && std::isnan(y)) ? 0 : x - y;
  }
  return result;
}

}  // namespace

absl::StatusOr<TensorView> TensorView::Difference(TensorData tensor, TensorData reference) {
  if (tensor.shape() != reference.shape()) {
    return InvalidArgument("the shapes differ: ", ShapeToString(tensor.shape()), " and ",
                           ShapeToString(reference.shape()));
  }
  TensorView view(std::move(tensor));
  view.reference_ = std::move(reference);
  return view;
}

absl::StatusOr<Tensor> TensorView::Gather(std::span<const int64_t> places) const {
  SLUICE_ASSIGN_OR_RETURN(Tensor own, tensor_.Gather(places, {std::ssize(places)}));
  if (!reference_) return own;
  SLUICE_ASSIGN_OR_RETURN(const Tensor other, reference_->Gather(places, own.shape()));
  return Subtract(own, other);
}

absl::Status TensorView::ForEachPiece(absl::FunctionRef<void(Range, const Tensor&)> visit) const {
  return tensor_.ForEachPiece([&](Range elements, const Tensor& piece) -> absl::Status {
    SLUICE_ASSIGN_OR_RETURN(Tensor values, ConvertTensor(piece, DType::kFloat64));
    if (reference_) {
      SLUICE_ASSIGN_OR_RETURN(const Tensor other, reference_->Read(elements));
      SLUICE_ASSIGN_OR_RETURN(values, Subtract(values, other));
    }
    visit(elements, values);
    return absl::OkStatus();
  });
}

absl::StatusOr<TensorView::Summary> TensorView::Summarize(int bins) const {
  Summary summary = {.histogram = std::vector<int64_t>(bins)};
  if (!reference_ && tensor_.statistics()) {
    summary.statistics = *tensor_.statistics();
  } else {
    SLUICE_RETURN_IF_ERROR(
        ForEachPiece([&](Range, const Tensor& piece) { summary.statistics.Add(piece); }));
  }
  // Halves, since the whole span may be beyond a double.
  const double least = summary.statistics.least() / 2;
  const double span = summary.statistics.greatest() / 2 - least;
  SLUICE_RETURN_IF_ERROR(ForEachPiece([&](Range elements, const Tensor& piece) {
    for (int64_t i = 0; i < elements.size(); ++i) {
      if (const double x = piece.data<double>()[i]; std::isfinite(x)) {
        const double share = span > 0 ? (x / 2 - least) / span : 0;
        ++summary.histogram[static_cast<int>(std::clamp(share * bins, 0.0, bins - 1.0))];
      } else if (!summary.first_not_finite) {
        summary.first_not_finite = elements.begin + i;
      }
    }
  }));
  return summary;
}

absl::StatusOr<TensorView::HeatMap> TensorView::Map(const Plane& plane, int64_t most_rows,
                                                    int64_t most_columns) const {
  const int64_t width = plane.columns.count, size = plane.rows.count * width;
  if (size == 0) return HeatMap();
  HeatMap map = {std::min(plane.rows.count, most_rows), std::min(width, most_columns)};
  map.cells.resize(map.rows * map.columns);
  std::vector<int64_t> places;
  for (int64_t first = 0; first < size; first += kGatheredAtOnce) {
    places.clear();
    for (int64_t i = first; i < std::min(first + kGatheredAtOnce, size); ++i)
      places.push_back(plane.PlaceOf(i / width, i % width));
    SLUICE_ASSIGN_OR_RETURN(Tensor values, Gather(places));
    SLUICE_ASSIGN_OR_RETURN(values, ConvertTensor(values, DType::kFloat64));
    for (int64_t i = 0; i < std::ssize(places); ++i) {
      const int64_t row = (first + i) / width * map.rows / plane.rows.count;
      double& cell = map.cells[row * map.columns + (first + i) % width * map.columns / width];
      if (const double x = values.data<double>()[i]; std::isnan(x) || std::abs(x) > std::abs(cell))
        cell = x;
    }
  }
  return map;
}

}  // namespace sluice::debugger
