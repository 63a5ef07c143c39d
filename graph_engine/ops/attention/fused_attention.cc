// The fused attention that a pass makes. runtime/kernels/attention.h gives the layouts.
#include "runtime/kernels/attention.h"

#include <algorithm>

#include "graph_engine/ops/attention/core.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/kernels/loop_nest.h"

namespace sluice {
namespace {

class Attention : public Operator {
 public:
  explicit Attention(AttributeReader& attributes)
      : scale_(attributes.Float("scale", 1)), zero_nan_(attributes.Flag("zero_nan")) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    const TensorType& q = in[0];
    const TensorType& k = in[1];
    const TensorType& v = in[2];
    for (size_t i = 0; i < 3; ++i) SLUICE_RETURN_IF_ERROR(CheckRank("an input", in[i], 4, 4));
    SLUICE_RETURN_IF_ERROR(CheckDims("keys", k, {q.dim(0), k.dim(1), q.dim(2), q.dim(3)}));
    SLUICE_RETURN_IF_ERROR(CheckDims("values", v, {q.dim(0), k.dim(1), q.dim(2), v.dim(3)}));
    out[0].dims = {q.dim(0), q.dim(1), q.dim(2), v.dim(3)};
    if (!in.has(3)) return absl::OkStatus();
    return CheckBroadcastsTo("mask", in[3], Dims{q.dim(0), q.dim(2), q.dim(1), k.dim(1)});
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    return kernels::AttentionScratchBytes(Sizes(in), threads);
  }

  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    return AttentionWork(Sizes(in), "attention");
  }

  absl::Status Run(const RunContext& c) const override {
    kernels::AttentionProblem problem = {.shape = Sizes(c.in),
                                         .query = c.in[0].data<float>(),
                                         .key = c.in[1].data<float>(),
                                         .value = c.in[2].data<float>(),
                                         .out = c.out[0].data<float>(),
                                         .scale = scale_,
                                         .mask = c.OptionalFloats(3),
                                         .zero_nan = zero_nan_};
    if (problem.mask) {
      std::ranges::copy(kernels::BroadcastStrides(c.in[3].shape(), 4),
                        problem.mask_strides.begin());
    }
    kernels::Attention(problem, reinterpret_cast<float*>(c.scratch), c.pool);
    return absl::OkStatus();
  }

 private:
  static kernels::AttentionShape Sizes(Tensors in) {
    return {.batch = in[0].dim(0),
            .heads = in[0].dim(2),
            .queries = in[0].dim(1),
            .keys = in[1].dim(1),
            .key_size = in[0].dim(3),
            .value_size = in[2].dim(3)};
  }

  float scale_;
  bool zero_nan_;
};

const Registration kOperators[] = {
    Register<Attention>("sluice.Attention", "float32, float32, float32, float32? -> float32"),
};

}  // namespace
}  // namespace sluice
