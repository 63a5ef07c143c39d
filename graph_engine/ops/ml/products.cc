#include "graph_engine/ops/ml/products.h"

#include <algorithm>

#include "graph_engine/ops/ml/lists.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/base/arithmetic.h"
#include "runtime/base/status.h"
#include "runtime/kernels/gemm.h"
#include "runtime/tensor/convert.h"

namespace sluice::ml {

const float* AsFloats(const Tensor& x, std::byte* scratch) {
  if (x.dtype() == DType::kFloat32) return x.data<float>();
  const Tensor copy(DType::kFloat32, x.shape(), scratch);
  ConvertElements(x, copy, {0, x.size()});
  return copy.data<float>();
}

int64_t FloatCopyBytes(const Tensor& x) {
  return x.dtype() == DType::kFloat32 ? 0 : RoundUp(x.size() * SizeOf(DType::kFloat32), 64);
}

Vectors::Vectors(AttributeReader& attributes, std::string_view name, int64_t count)
    : list_(ReadFloats(attributes, name)), count_(count) {
  if (count < 1 || list_.size() == 0 || list_.size() % count != 0) {
    attributes.Fail(InvalidArgument(name, ": expected ", count, " vectors of one length, found ",
                                    list_.size(), " numbers"));
    return;
  }
  features_ = list_.size() / count;
}

Work Vectors::WorkOf(Tensors in, Tensors out) const {
  Work work = Computing(GemmKernel(true), DType::kFloat32, {2, in[0].size(), count_});
  work.bytes = BytesOf(in) + BytesOf(out) + list_.byte_size();
  return work;
}

void Vectors::Multiply(const float* x, int64_t rows, const float* bias, float* out, int64_t stride,
                       ThreadPool& pool) const {
  const std::vector<float>& packed = packed_.Get([&] {
    std::vector<float> storage(kernels::PackedSize(features_, count_));
    kernels::PackMatrix({list_.data<float>(), features_, count_, 1, features_}, storage.data());
    return storage;
  });
  kernels::Gemm({.a = kernels::RowSource::Matrix(x, rows, features_, features_),
                 .b = {packed.data(), features_, count_},
                 .out = out,
                 .out_stride = stride,
                 .epilogue = {.bias = bias}},
                pool);
}

// From the differences: the expansion into products loses its digits on features far from zero.
void Vectors::SquaredDistances(const float* x, float* out) const {
  const std::vector<float>& transposed = transposed_.Get([&] {
    std::vector<float> by_feature(list_.size());
    for (int64_t i = 0; i < list_.size(); ++i) {
      by_feature[i % features_ * count_ + i / features_] = list_.data<float>()[i];
    }
    return by_feature;
  });
  std::fill_n(out, count_, 0);
  for (int64_t feature = 0; feature < features_; ++feature) {
    const float value = x[feature];
    const float* others = &transposed[feature * count_];
    for (int64_t i = 0; i < count_; ++i) out[i] += (value - others[i]) * (value - others[i]);
  }
}

}  // namespace sluice::ml
