// The forms of GELU, some with the bias that comes before them.
#include <algorithm>

#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/kernels/activation.h"
#include "runtime/kernels/arithmetic.h"

namespace sluice {
namespace {

using kernels::Arithmetic;
using Kind = kernels::Activation::Kind;

// Calls `work(first, count)` on pieces that stay in the first-level cache, and within one row.
void ForEachPiece(int64_t size, int64_t row, ThreadPool& pool,
                  absl::FunctionRef<void(int64_t, int64_t)> work) {
  pool.ForRanges(size, 4, [&](Range range, int /*thread*/) {
    for (int64_t first = range.begin, count = 0; first < range.end; first += count) {
      count = std::min<int64_t>({2048, row - first % row, range.end - first});
      work(first, count);
    }
  });
}

class BiasGelu : public Operator {
 public:
  BiasGelu(AttributeReader& /*attributes*/, Kind kind) : kind_(kind) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    out[0].dims = in[0].dims;
    if (!in.has(1)) return absl::OkStatus();
    SLUICE_RETURN_IF_ERROR(CheckRank("X", in[0], 1, INT64_MAX));
    return CheckDims("bias", in[1], {in[0].dim(-1)});
  }

  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    return Computing("vector", DType::kFloat32, {1 + in.has(1), in[0].size()});
  }

  absl::Status Run(const RunContext& c) const override {
    const float* bias = c.OptionalFloats(1);
    const int64_t row = c.in[bias ? 1 : 0].size();
    ForEachPiece(c.in[0].size(), row, c.pool, [&](int64_t first, int64_t count) {
      const float* x = c.in[0].data<float>() + first;
      float* y = c.out[0].data<float>() + first;
      if (bias) kernels::Calculate(Arithmetic::kAdd, x, 1, bias + first % row, 1, y, count);
      kernels::Activate({kind_}, bias ? y : x, y, count);
    });
    return absl::OkStatus();
  }

 private:
  Kind kind_;
};

// x * Sigmoid(alpha * x)
class QuickGelu : public Operator {
 public:
  explicit QuickGelu(AttributeReader& attributes) : alpha_(attributes.Float("alpha", 1.702F)) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    out[0].dims = in[0].dims;
    return absl::OkStatus();
  }

  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    return Computing("vector", DType::kFloat32, {in[0].size()});
  }

  absl::Status Run(const RunContext& c) const override {
    ForEachPiece(c.in[0].size(), INT64_MAX, c.pool, [&](int64_t first, int64_t count) {
      const float* x = c.in[0].data<float>() + first;
      float* y = c.out[0].data<float>() + first;
      kernels::Calculate(Arithmetic::kMultiply, x, 1, &alpha_, 0, y, count);
      kernels::Activate({Kind::kSigmoid}, y, y, count);
      kernels::Calculate(Arithmetic::kMultiply, x, 1, y, 1, y, count);
    });
    return absl::OkStatus();
  }

 private:
  float alpha_;
};

const Registration kOperators[] = {
    Register<BiasGelu>("com.microsoft::Gelu", "float32 -> float32", Kind::kGelu),
    Register<BiasGelu>("com.microsoft::BiasGelu", "float32, float32 -> float32", Kind::kGelu),
    Register<BiasGelu>("com.microsoft::FastGelu", "float32, float32? -> float32", Kind::kGeluTanh),
    Register<QuickGelu>("com.microsoft::QuickGelu", "float32 -> float32"),
};

}  // namespace
}  // namespace sluice
