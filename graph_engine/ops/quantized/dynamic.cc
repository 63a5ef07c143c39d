#include "graph_engine/ops/quantized/dynamic.h"

#include <algorithm>
#include <cmath>
#include <mutex>

#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/tensor/convert.h"

namespace sluice {

void Cover(kernels::Extremes extremes, float& scale, uint8_t& zero_point) {
  scale =
      extremes.least == extremes.greatest ? 1 : (extremes.greatest - extremes.least) / UINT8_MAX;
  zero_point = Convert<uint8_t>(std::rint(-extremes.least / scale));
}

void QuantizeDynamically(const Tensor& x, uint8_t* out, float& scale, uint8_t& zero_point,
                         ThreadPool& pool) {
  const float* in = x.data<float>();
  kernels::Extremes all;
  std::mutex mutex;
  pool.ForRanges(x.size(), 1, [&](Range range, int /*thread*/) {
    const kernels::Extremes part = kernels::FindExtremes(in + range.begin, range.size());
    const std::scoped_lock lock(mutex);
    all = {std::min(all.least, part.least), std::max(all.greatest, part.greatest)};
  });
  Cover(all, scale, zero_point);
  const kernels::Quantization quantization = {.scales = &scale, .zero_points = &zero_point};
  pool.ForRanges(x.size(), 1, [&](Range range, int /*thread*/) {
    kernels::Quantize(in + range.begin, quantization, out + range.begin, range.size());
  });
}

namespace {

class DynamicQuantizeLinear : public Operator {
 public:
  explicit DynamicQuantizeLinear(AttributeReader& /*attributes*/) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    out[0].dims = in[0].dims;
    out[1].dims = out[2].dims = Dims();
    return absl::OkStatus();
  }

  // Two comparisons, a quotient and a sum.
  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    return Computing("vector", DType::kFloat32, {4, in[0].size()});
  }

  absl::Status Run(const RunContext& c) const override {
    QuantizeDynamically(c.in[0], c.out[0].data<uint8_t>(), *c.out[1].data<float>(),
                        *c.out[2].data<uint8_t>(), c.pool);
    return absl::OkStatus();
  }
};

const Registration kOperators[] = {
    Register<DynamicQuantizeLinear>("DynamicQuantizeLinear", "float32 -> uint8, float32, uint8"),
};

}  // namespace
}  // namespace sluice
