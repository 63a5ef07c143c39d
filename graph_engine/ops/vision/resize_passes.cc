#include "graph_engine/ops/vision/resize_passes.h"

#include <algorithm>
#include <cmath>

#include "graph_engine/ops/real.h"
#include "graph_engine/ops/shapes.h"
#include "runtime/tensor/convert.h"

namespace sluice {
namespace {

// Calls `body(outer, indices)` for stretches of the axis that cover `split` once.
template <typename Body>
void ForEachStretch(const AxisSplit& split, int64_t taps, ThreadPool& pool, const Body& body) {
  pool.ForRanges(split.outer * split.size, split.inner * taps, [&](Range range, int /*thread*/) {
    for (int64_t outer = range.begin / split.size; outer * split.size < range.end; ++outer) {
      body(outer, Range{std::max<int64_t>(range.begin - outer * split.size, 0),
                        std::min(range.end - outer * split.size, split.size)});
    }
  });
}

}  // namespace

ResizePasses::ResizePasses(Scratch& scratch, const Resampling& resampling, const ResizeAxes& axes,
                           DType dtype)
    : resampling_(resampling), axes_(axes), working_type_(dtype) {
  // Shrinking comes first, so that no stage is larger than both ends. The last axis is the slow
  // one, and meets the tensor at its smallest.
  for (size_t i = 0; i < axes.size(); ++i) {
    if (axes[i].output < axes[i].input) order_.push_back(i);
  }
  for (size_t i = axes.size(); i-- > 0;) {
    if (axes[i].output >= axes[i].input && !axes[i].is_identity()) order_.push_back(i);
  }
  if (!resampling.is_nearest() && !order_.empty() && !IsFloat(dtype)) {
    working_type_ = DType::kFloat64;
  }

  int64_t size = 1;
  for (const ResizeAxis& axis : axes) size *= axis.input;
  int64_t stage = working_type_ != dtype ? size : 0;
  int64_t outputs = 0;
  int64_t taps = 0;
  Shape table = {0, 0};
  for (const int64_t i : order_) {
    size = size / axes[i].input * axes[i].output;
    if (i != order_.back() || working_type_ != dtype) stage = std::max(stage, size);
    outputs = std::max(outputs, axes[i].output);
    if (resampling.is_nearest()) continue;
    const int64_t most = resampling.MaxTaps(axes[i]);
    taps = std::max(taps, most);
    if (axes[i].output * most > NumElements(table)) table = {axes[i].output, most};
  }
  for (std::byte*& memory : stages_)
    memory = scratch.Take<std::byte>({stage, SizeOf(working_type_)});
  taps_ = scratch.Take<Range>({outputs});
  exact_weights_ = scratch.Take<double>({taps});
  weights_ = scratch.Take<double>(table);
}

void ResizePasses::Run(const Tensor& in, const Tensor& out, float outside, ThreadPool& pool) const {
  if (order_.empty()) std::copy_n(in.bytes(), in.byte_size(), out.bytes());
  const bool converts = working_type_ != in.dtype();
  Tensor from(working_type_, in.shape(), converts ? stages_[1] : in.bytes());
  if (converts) ConvertElements(in, from, {0, in.size()});
  for (size_t pass = 0; pass < order_.size(); ++pass) {
    const size_t axis = order_[pass];
    Shape shape = from.shape();
    shape[axis] = axes_[axis].output;
    const Tensor to(working_type_, shape,
                    pass + 1 == order_.size() && !converts ? out.bytes() : stages_[pass % 2]);
    if (resampling_.is_nearest()) {
      Pick(from, axis, to, pool);
    } else {
      VisitReal(working_type_, [&]<typename T>() { Blend<T>(from, axis, to, pool); });
    }
    from = to;
  }
  if (converts) {
    for (double& value : from.values<double>()) value = std::nearbyint(value);
    ConvertElements(from, out, {0, out.size()});
  }
  if (resampling_.crops()) FillOutside(out, outside);
}

void ResizePasses::Pick(const Tensor& in, size_t axis, const Tensor& out, ThreadPool& pool) const {
  const AxisSplit split(out.shape(), axis);
  Range* const taps = taps_;
  for (int64_t i = 0; i < split.size; ++i) taps[i].begin = resampling_.Nearest(axes_[axis], i);
  VisitOpaque(out.dtype(), [&]<typename T>() {
    ForEachStretch(split, 1, pool, [&](int64_t outer, Range indices) {
      const int64_t inner = split.inner;
      const T* from = in.data<T>() + outer * in.dim(axis) * inner;
      T* to = out.data<T>() + outer * split.size * inner;
      if (inner == 1) {
        for (int64_t i = indices.begin; i < indices.end; ++i) to[i] = from[taps[i].begin];
        return;
      }
      for (int64_t i = indices.begin; i < indices.end; ++i) {
        std::copy_n(from + taps[i].begin * inner, inner, to + i * inner);
      }
    });
  });
}

template <typename T>
void ResizePasses::Blend(const Tensor& in, size_t axis, const Tensor& out, ThreadPool& pool) const {
  const AxisSplit split(out.shape(), axis);
  const int64_t stride = resampling_.MaxTaps(axes_[axis]);
  T* const table = reinterpret_cast<T*>(weights_);
  for (int64_t i = 0; i < split.size; ++i) {
    taps_[i] = resampling_.Taps(axes_[axis], i, exact_weights_);
    std::copy_n(exact_weights_, taps_[i].size(), table + i * stride);
  }
  ForEachStretch(split, stride, pool, [&](int64_t outer, Range indices) {
    const int64_t inner = split.inner;
    const T* source = in.data<T>() + outer * in.dim(axis) * inner;
    T* to = out.data<T>() + (outer * split.size + indices.begin) * inner;
    for (int64_t i = indices.begin; i < indices.end; ++i, to += inner) {
      const T* from = source + taps_[i].begin * inner;
      const T* weights = table + i * stride;
      const int64_t count = taps_[i].size();
      if (inner == 1) {
        T sum = weights[0] * from[0];
#pragma clang loop vectorize(disable) unroll(disable)  // There are seldom more than four.
        for (int64_t k = 1; k < count; ++k) sum += weights[k] * from[k];
        *to = sum;
        continue;
      }
      for (int64_t k = 0; k < count; ++k, from += inner) {
        const T weight = weights[k];
        if (k == 0) {
          for (int64_t j = 0; j < inner; ++j) to[j] = weight * from[j];
        } else {
          for (int64_t j = 0; j < inner; ++j) to[j] += weight * from[j];
        }
      }
    }
  });
}

void ResizePasses::FillOutside(const Tensor& out, float value) const {
  alignas(std::string_view) std::byte element[sizeof(std::string_view)] = {};
  if (out.dtype() != DType::kString) {
    ConvertElements({DType::kFloat32, {}, &value}, {out.dtype(), {}, element}, {0, 1});
  }
  VisitOpaque(out.dtype(), [&]<typename T>() {
    for (const int64_t axis : order_) {
      const AxisSplit split(out.shape(), axis);
      for (int64_t i = 0; i < split.size; ++i) {
        if (!resampling_.IsOutside(axes_[axis], i)) continue;
        for (int64_t outer = 0; outer < split.outer; ++outer) {
          std::fill_n(out.data<T>() + (outer * split.size + i) * split.inner, split.inner,
                      *reinterpret_cast<const T*>(element));
        }
      }
    }
  });
}

}  // namespace sluice
