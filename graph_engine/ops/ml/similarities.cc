#include "graph_engine/ops/ml/similarities.h"

#include <algorithm>
#include <cmath>
#include <span>

#include "graph_engine/ops/ml/lists.h"
#include "graph_engine/ops/ml/rows.h"
#include "runtime/base/arithmetic.h"
#include "runtime/kernels/activation.h"

namespace sluice::ml {
namespace {

constexpr int64_t kBlockRows = 12;  // Two tiles of the matrix product.

}  // namespace

Similarities::Similarities(AttributeReader& attributes, int64_t support_count, int64_t linear_count)
    : vectors_(attributes, support_count > 0 ? "support_vectors" : "coefficients",
               support_count > 0 ? support_count : linear_count),
      kind_(attributes.Choice<Kind>("kernel_type", {"LINEAR", "POLY", "RBF", "SIGMOID"})) {
  const Tensor parameters = ReadFloats(attributes, "kernel_params");
  attributes.Fail(CheckLengthIfGiven("kernel_params", parameters, 3));
  if (parameters.size() == 3) {
    gamma_ = parameters.At<float>(0);
    offset_ = parameters.At<float>(1);
    degree_ = parameters.At<float>(2);
  }
  if (support_count <= 0) {
    kind_ = Kind::kLinear;
    attributes.Ignore("support_vectors");
  }
}

int64_t Similarities::ScratchBytes(const Tensor& x, int threads, int64_t spare_floats) const {
  return FloatCopyBytes(x) + threads * ThreadFloats(spare_floats) * SizeOf(DType::kFloat32);
}

Work Similarities::WorkOf(Tensors in, Tensors out) const {
  const Work work = vectors_.WorkOf(in, out);
  if (kind_ != Kind::kRadial) return work;
  // A distance has a difference before each multiply-add.
  return {"plain", work.operations / 2 * 3, work.arithmetic, work.bytes};
}

void Similarities::ForEachRow(const RunContext& c, int64_t spare_floats, Sink sink) const {
  const float* x = AsFloats(c.in[0], c.scratch);
  auto* scratch = reinterpret_cast<float*>(c.scratch + FloatCopyBytes(c.in[0]));
  const int64_t count = vectors_.count();
  c.pool.ForRanges(RowCount(c.in[0]), vectors_.list().size(), [&](Range rows, int thread) {
    float* block = scratch + thread * ThreadFloats(spare_floats);
    for (int64_t first = rows.begin; first < rows.end; first += kBlockRows) {
      const int64_t size = std::min(kBlockRows, rows.end - first);
      Compute(x + first * features(), size, block);
      for (int64_t i = 0; i < size; ++i) {
        sink(first + i, block + i * count, block + kBlockRows * count);
      }
    }
  });
}

int64_t Similarities::ThreadFloats(int64_t spare) const {
  return RoundUp(kBlockRows * vectors_.count() + spare, 16);
}

void Similarities::Compute(const float* x, int64_t rows, float* out) const {
  using Function = kernels::Activation::Kind;
  const int64_t count = vectors_.count();
  const std::span values(out, rows * count);
  if (kind_ == Kind::kRadial) {
    for (int64_t i = 0; i < rows; ++i) {
      vectors_.SquaredDistances(x + i * features(), out + i * count);
    }
    for (float& value : values) value *= -gamma_;
    kernels::Activate({Function::kExp}, out, out, rows * count);
    return;
  }
  vectors_.Multiply(x, rows, nullptr, out, count, ThreadPool::Serial());
  if (kind_ == Kind::kLinear) return;
  for (float& value : values) value = gamma_ * value + offset_;
  if (kind_ == Kind::kSigmoid) {
    kernels::Activate({Function::kTanh}, out, out, rows * count);
  } else if (degree_ == 2 || degree_ == 3) {
    for (float& value : values) value *= degree_ == 2 ? value : value * value;
  } else {
    for (float& value : values) value = std::pow(value, degree_);
  }
}

}  // namespace sluice::ml
