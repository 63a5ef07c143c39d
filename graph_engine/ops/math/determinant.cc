// Determinants.
#include <algorithm>
#include <cmath>

#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/tensor/convert.h"

namespace sluice {
namespace {

// By Gaussian elimination with partial pivoting, which overwrites the matrix. The product of the
// pivots keeps its exponent apart, so that it overflows only if the result does.
double Determinant(double* matrix, int64_t size) {
  double fraction = 1;
  int64_t exponent = 0;
  for (int64_t column = 0; column < size; ++column) {
    double* top = matrix + column * size;
    double* pivot = top;
    for (double* row = top + size; row < matrix + size * size; row += size) {
      if (std::abs(row[column]) > std::abs(pivot[column]) || std::isnan(row[column])) pivot = row;
    }
    if (pivot[column] == 0) return 0;
    if (pivot != top) {
      std::swap_ranges(top, top + size, pivot);
      fraction = -fraction;
    }
    int shift = 0;
    fraction = std::frexp(fraction * top[column], &shift);
    exponent += shift;
    for (double* row = top + size; row < matrix + size * size; row += size) {
      const double factor = row[column] / top[column];
      for (int64_t k = column + 1; k < size; ++k) row[k] -= factor * top[k];
    }
  }
  return std::scalbln(fraction, exponent);
}

class Det : public Operator {
 public:
  explicit Det(AttributeReader& /*attributes*/) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(CheckRank("X", in[0], 2, INT64_MAX));
    if (ProvablyDifferent(in[0].dim(-2), in[0].dim(-1))) {
      return InvalidArgument("expected square matrices, found ", in[0].ToString());
    }
    out[0].dims.emplace(in[0].dims->begin(), in[0].dims->end() - 2);
    return absl::OkStatus();
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int threads) const override {
    if (in[0].size() == 0) return 0;
    return ByteSize(DType::kFloat64, Shape{threads, in[0].dim(-1), in[0].dim(-1)});
  }

  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    Work work = Computing("plain", DType::kFloat64, {2, in[0].size(), in[0].dim(-1)});
    work.operations /= 3;
    return work;
  }

  absl::Status Run(const RunContext& c) const override {
    const int64_t size = c.in[0].dim(-1);
    const int64_t area = size * size;
    c.pool.ForRanges(c.out[0].size(), area * size, [&](Range range, int thread) {
      double* matrix = reinterpret_cast<double*>(c.scratch) + thread * area;
      for (int64_t i = range.begin; i < range.end; ++i) {
        for (int64_t k = 0; k < area; ++k) matrix[k] = c.in[0].At<double>(i * area + k);
        const double result = Determinant(matrix, size);
        VisitDType(c.out[0].dtype(),
                   [&]<typename T>() { c.out[0].data<T>()[i] = Convert<T>(result); });
      }
    });
    return absl::OkStatus();
  }
};

const Registration kOperators[] = {Register<Det>("Det", "real -> real")};

}  // namespace
}  // namespace sluice
