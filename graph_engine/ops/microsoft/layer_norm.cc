// Layer normalisation of a sum, and the simplified kind, which takes no mean away.
#include <algorithm>

#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/kernels/arithmetic.h"
#include "runtime/kernels/normalize.h"
#include "runtime/kernels/rms_norm.h"

namespace sluice {
namespace {

// Normalises x + skip + bias. The further outputs are the mean, 1 / deviation, and that sum.
class SkipLayerNormalization : public Operator {
 public:
  SkipLayerNormalization(AttributeReader& attributes, bool simplified)
      : epsilon_(attributes.Float("epsilon", 1e-12F)), simplified_(simplified) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    const TensorType& x = in[0];
    SLUICE_RETURN_IF_ERROR(CheckRank("input", x, 2, 3));
    SLUICE_RETURN_IF_ERROR(CheckRank("skip", in[1], 2, x.rank()));
    // All items of a batch may share one skip.
    Dims skip(x.dims->end() - in[1].rank(), x.dims->end());
    if (in[1].rank() == 3 && !ProvablyDifferent(in[1].dim(0), 1)) skip[0] = 1;
    SLUICE_RETURN_IF_ERROR(CheckDims("skip", in[1], skip));
    for (size_t i = 2; i < in.size(); ++i) {
      if (!in.has(i)) continue;
      const char* name = i == 2 ? "gamma" : i == bias() ? "bias" : "beta";
      SLUICE_RETURN_IF_ERROR(CheckDims(name, in[i], {x.dim(-1)}));
    }
    for (size_t i = 0; i < out.size(); ++i) {
      out[i].dims = x.dims;
      if (i == 1 || i == 2) out[i].dims->back() = 1;
    }
    return absl::OkStatus();
  }

  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    const int64_t norm = simplified_ ? kRmsNormOperations : kLayerNormOperations;
    return Computing("vector", DType::kFloat32, {1 + in.has(bias()) + norm, in[0].size()});
  }

  absl::Status Run(const RunContext& c) const override {
    const int64_t size = c.in[0].dim(-1);
    const int64_t rows = AxisSplit(c.in[0].shape(), c.in[0].rank() - 1).outer;
    c.pool.ForRanges(rows, 3 * size, [&](Range range, int /*thread*/) {
      for (int64_t row = range.begin; row < range.end; ++row) Normalize(c, row, size);
    });
    return absl::OkStatus();
  }

 private:
  size_t bias() const { return simplified_ ? 3 : 4; }

  void Normalize(const RunContext& c, int64_t row, int64_t size) const {
    using enum kernels::Arithmetic;
    const int64_t first = row * size;
    float* y = c.out[0].data<float>() + first;
    float* sum = c.out.has(3) ? c.out[3].data<float>() + first : y;
    const float* skip = c.in[1].data<float>() + first % std::max<int64_t>(c.in[1].size(), 1);
    kernels::Calculate(kAdd, c.in[0].data<float>() + first, 1, skip, 1, sum, size);
    if (c.in.has(bias())) kernels::Calculate(kAdd, sum, 1, c.OptionalFloats(bias()), 1, sum, size);
    const float* gamma = c.in[2].data<float>();
    const kernels::RowStatistics statistics =
        simplified_ ? kernels::RowStatistics{0, kernels::RmsNorm(sum, gamma, epsilon_, y, size)}
                    : kernels::LayerNorm(sum, gamma, c.OptionalFloats(3), epsilon_, y, size);
    if (c.out.has(1)) c.out[1].data<float>()[row] = statistics.mean;
    if (c.out.has(2)) c.out[2].data<float>()[row] = statistics.inverse_deviation;
  }

  float epsilon_;
  bool simplified_;
};

const Registration kOperators[] = {
    Register<SkipLayerNormalization>("com.microsoft::SkipLayerNormalization",
                                     "float32, float32, float32, float32?, float32? -> "
                                     "float32, float32'?, float32'?, float32?",
                                     false),
    Register<SkipLayerNormalization>(
        "com.microsoft::SkipSimplifiedLayerNormalization",
        "float32, float32, float32, float32? -> float32, float32'?, float32'?, float32?", true),
};

}  // namespace
}  // namespace sluice
