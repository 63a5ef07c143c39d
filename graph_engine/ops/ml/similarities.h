// The kernel function of a support vector machine, for each row with each support vector.
#ifndef SLUICE_GRAPH_ENGINE_OPS_ML_SIMILARITIES_H_
#define SLUICE_GRAPH_ENGINE_OPS_ML_SIMILARITIES_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "graph_engine/ops/attribute_reader.h"
#include "graph_engine/ops/ml/products.h"
#include "graph_engine/ops/operator.h"

namespace sluice::ml {

class Similarities {
 public:
  // `spare` is `spare_floats` of scratch memory for the sink itself.
  using Sink = absl::FunctionRef<void(int64_t row, const float* similarities, float* spare)>;

  // With no support vectors, it gives the products with `linear_count` vectors of coefficients.
  Similarities(AttributeReader& attributes, int64_t support_count, int64_t linear_count);

  int64_t features() const { return vectors_.features(); }

  int64_t ScratchBytes(const Tensor& x, int threads, int64_t spare_floats) const;

  Work WorkOf(Tensors in, Tensors out) const;

  // Calls `sink` once for each row of the first input, on any of the pool's threads.
  void ForEachRow(const RunContext& c, int64_t spare_floats, Sink sink) const;

 private:
  enum class Kind : uint8_t { kLinear, kPolynomial, kRadial, kSigmoid };

  int64_t ThreadFloats(int64_t spare) const;
  void Compute(const float* x, int64_t rows, float* out) const;

  Vectors vectors_;
  Kind kind_;
  float gamma_ = 0;
  float offset_ = 0;
  float degree_ = 0;
};

}  // namespace sluice::ml

#endif  // SLUICE_GRAPH_ENGINE_OPS_ML_SIMILARITIES_H_
