#include "graph_engine/ops/math/broadcast.h"

#include <algorithm>
#include <numeric>

#include "graph_engine/ops/shapes.h"
#include "runtime/kernels/loop_nest.h"

namespace sluice {
namespace {

// A short constant mask counts too, though its type does not list its elements.
bool IsTracked(const TensorType& type) {
  const bool is_mask = type.dtype == DType::kBool && type.value.has_data() &&
                       type.value.size() <= TensorType::kMaxTrackedElements;
  return type.rank() <= 1 && (type.elements || is_mask);
}

Dim BroadcastElement(const TensorType& type, size_t index) {
  if (type.elements) return (*type.elements)[index % type.elements->size()];
  return type.value.At<int64_t>(index % type.value.size());
}

}  // namespace

absl::Status InferBroadcast(InputTypes in, TensorType& out) {
  out.dims = in[0].dims;
  for (size_t i = 1; i < in.size(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(out.dims, BroadcastDims(*out.dims, *in[i].dims));
  }
  return absl::OkStatus();
}

void TrackElements(InputTypes in, TensorType& out,
                   absl::FunctionRef<Dim(std::span<const Dim>)> element) {
  for (size_t n = 0; n < in.size(); ++n) {
    if (!IsTracked(in[n])) return;
  }
  out.elements.emplace(Product(*out.dims).value());
  Dims operands(in.size());
  for (size_t i = 0; i < out.elements->size(); ++i) {
    for (size_t n = 0; n < in.size(); ++n) operands[n] = BroadcastElement(in[n], i);
    (*out.elements)[i] = element(operands);
  }
}

absl::Status Binary::Infer(InputTypes in, OutputTypes out) const {
  SLUICE_RETURN_IF_ERROR(InferBroadcast(in, out[0]));
  if (rule_ && in[0].dtype == DType::kInt64) {
    TrackElements(in, out[0], [&](std::span<const Dim> operands) {
      return std::accumulate(operands.begin() + 1, operands.end(), operands[0], rule_);
    });
  }
  return absl::OkStatus();
}

Work Binary::WorkOf(Tensors in, Tensors out, PackedInputs /*packed*/) const {
  return Computing(IsVectorised(in[0].dtype()) ? "vector" : "plain", in[0].dtype(),
                   {std::ssize(in) - 1, out[0].size()});
}

absl::Status Binary::Run(const RunContext& c) const {
  if (c.in.size() == 1) std::copy_n(c.in[0].bytes(), c.in[0].byte_size(), c.out[0].bytes());
  for (size_t i = 1; i < c.in.size(); ++i) {
    Combine(i == 1 ? c.in[0] : c.out[0], c.in[i], c.out[0], c.pool);
  }
  return absl::OkStatus();
}

void Binary::Combine(const Tensor& a, const Tensor& b, const Tensor& out, ThreadPool& pool) const {
  const kernels::LoopNest<3> nest(out.shape(), {kernels::BroadcastStrides(a.shape(), out.rank()),
                                                kernels::BroadcastStrides(b.shape(), out.rank()),
                                                kernels::DenseStrides(out.shape())});
  const auto at = [](const Tensor& t, int64_t i) { return t.bytes() + i * SizeOf(t.dtype()); };
  nest.ForEachRun(pool, [&](auto offsets, int64_t count) {
    const auto& steps = nest.inner_steps();
    if (IsVectorised(a.dtype())) {
      kernels::Calculate(*kernel_, a.data<float>() + offsets[0], steps[0],
                         b.data<float>() + offsets[1], steps[1], out.data<float>() + offsets[2],
                         count);
    } else {
      loop_({a.dtype(), b.dtype(), at(a, offsets[0]), steps[0], at(b, offsets[1]), steps[1],
             at(out, offsets[2]), count});
    }
  });
}

}  // namespace sluice
