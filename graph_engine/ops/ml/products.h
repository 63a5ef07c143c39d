// The products of rows with weights that an attribute holds.
#ifndef SLUICE_GRAPH_ENGINE_OPS_ML_PRODUCTS_H_
#define SLUICE_GRAPH_ENGINE_OPS_ML_PRODUCTS_H_

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "graph_engine/ops/attribute_reader.h"
#include "graph_engine/ops/ml/lazy.h"
#include "graph_engine/ops/operator.h"
#include "runtime/tensor/tensor.h"
#include "runtime/threads/thread_pool.h"

namespace sluice::ml {

// The elements of `x` as floats. Unless they already are, they are put in `scratch`, which needs
// FloatCopyBytes: a whole number of cache lines.
const float* AsFloats(const Tensor& x, std::byte* scratch);
int64_t FloatCopyBytes(const Tensor& x);

// A list of floats that is `count` vectors, each with a number for every feature.
class Vectors {
 public:
  Vectors(AttributeReader& attributes, std::string_view name, int64_t count);

  int64_t count() const { return count_; }
  int64_t features() const { return features_; }
  const Tensor& list() const { return list_; }

  // That of Multiply on the rows of the first input.
  Work WorkOf(Tensors in, Tensors out) const;

  // Sets out[row * stride + i] to the product of a row of `x` and vector i, plus bias[i] if given.
  void Multiply(const float* x, int64_t rows, const float* bias, float* out, int64_t stride,
                ThreadPool& pool) const;

  // Sets out[i] to the squared distance from the row `x` to vector i.
  void SquaredDistances(const float* x, float* out) const;

 private:
  Tensor list_;
  int64_t count_;
  int64_t features_ = 0;
  Lazy<std::vector<float>> packed_;
  Lazy<std::vector<float>> transposed_;
};

}  // namespace sluice::ml

#endif  // SLUICE_GRAPH_ENGINE_OPS_ML_PRODUCTS_H_
