// The distance from each row of one matrix to each row of another, as nearest neighbours need.
#include <cmath>

#include "graph_engine/ops/real.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"

namespace sluice {
namespace {

class CDist : public Operator {
 public:
  explicit CDist(AttributeReader& attributes) {
    const std::string metric = attributes.String("metric", "sqeuclidean");
    root_ = metric == "euclidean";
    if (!root_ && metric != "sqeuclidean") {
      attributes.Fail(Unimplemented("a metric of '", metric, "' is not supported"));
    }
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(CheckRank("A", in[0], 2, 2));
    SLUICE_RETURN_IF_ERROR(CheckRank("B", in[1], 2, 2));
    out[0].dims = {in[0].dim(0), in[1].dim(0)};
    return CheckDims("B", in[1], {in[1].dim(0), in[0].dim(1)});
  }

  Work WorkOf(Tensors in, Tensors out, PackedInputs /*packed*/) const override {
    return Computing("plain", in[0].dtype(), {3, out[0].size(), in[0].dim(1)});
  }

  absl::Status Run(const RunContext& c) const override {
    VisitReal(c.in[0].dtype(), [&]<typename T>() { Measure<T>(c); });
    return absl::OkStatus();
  }

 private:
  // From the differences, since a^2 - 2ab + b^2 cancels for just the rows that are near.
  template <typename T>
  void Measure(const RunContext& c) const {
    const int64_t size = c.in[0].dim(1);
    const int64_t others = c.in[1].dim(0);
    c.pool.ForRanges(c.out[0].size(), size, [&](Range range, int /*thread*/) {
      for (int64_t i = range.begin; i < range.end; ++i) {
        const T* a = c.in[0].data<T>() + i / others * size;
        const T* b = c.in[1].data<T>() + i % others * size;
        T sum = 0;
        for (int64_t k = 0; k < size; ++k) sum += (a[k] - b[k]) * (a[k] - b[k]);
        c.out[0].data<T>()[i] = root_ ? std::sqrt(sum) : sum;
      }
    });
  }

  bool root_;
};

const Registration kOperators[] = {Register<CDist>("com.microsoft::CDist", "real, real -> real")};

}  // namespace
}  // namespace sluice
