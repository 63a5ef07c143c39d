// Operators that pick columns of features, or put them side by side.
#include <limits>
#include <span>

#include "graph_engine/ops/ml/lists.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"

namespace sluice::ml {
namespace {

class ArrayFeatureExtractor : public Operator {
 public:
  explicit ArrayFeatureExtractor(AttributeReader& /*attributes*/) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(CheckRank("X", in[0], 1, std::numeric_limits<int64_t>::max()));
    out[0].dims = in[0].rank() == 1 ? Dims{1, 0} : *in[0].dims;
    out[0].dims->back() = Product(*in[1].dims);
    return absl::OkStatus();
  }

  Work WorkOf(Tensors in, Tensors out, PackedInputs /*packed*/) const override {
    return Reading(out[0].size(), in, out);
  }

  absl::Status Run(const RunContext& c) const override {
    const std::span<int64_t> indices = c.in[1].values<int64_t>();
    const int64_t width = c.in[0].dim(-1);
    for (const int64_t index : indices) SLUICE_RETURN_IF_ERROR(CheckIndex("Y", index, width));
    VisitOpaque(c.in[0].dtype(), [&]<typename T>() {
      c.pool.ForRanges(c.in[0].size() / width, std::ssize(indices),
                       [&](Range rows, int /*thread*/) {
                         T* out = c.out[0].data<T>() + rows.begin * indices.size();
                         for (int64_t row = rows.begin; row < rows.end; ++row) {
                           const T* in = c.in[0].data<T>() + row * width;
                           for (const int64_t index : indices) *out++ = in[index];
                         }
                       });
    });
    return absl::OkStatus();
  }
};

// Puts its inputs side by side, each cut or padded with zeros to its stated width.
class FeatureVectorizer : public Operator {
 public:
  explicit FeatureVectorizer(AttributeReader& attributes)
      : widths_(ReadInts(attributes, "inputdimensions")) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    SLUICE_RETURN_IF_ERROR(CheckLength("inputdimensions", widths_, std::ssize(in)));
    Dim rows = Dim::Unknown();
    Dim total = 0;
    for (size_t i = 0; i < in.size(); ++i) {
      if (!IsPlain(in[i].dtype) && !IsNarrow(in[i].dtype)) {
        return InvalidArgument("input ", i, ": expected numbers, found ", in[i].dtype);
      }
      SLUICE_RETURN_IF_ERROR(CheckRank("X", in[i], 1, std::numeric_limits<int64_t>::max()));
      const Dim count = in[i].rank() == 1 ? 1 : in[i].dim(0);
      if (ProvablyDifferent(rows, count)) {
        return InvalidArgument("input ", i, ": expected ", rows, " rows, found ", in[i].ToString());
      }
      if (!rows.is_constant()) rows = count;
      SLUICE_RETURN_IF_ERROR(CheckIndex("inputdimensions", widths_.At<int64_t>(i), kMaxWidth));
      total = total + widths_.At<int64_t>(i);
    }
    out[0].dims = {rows, total};
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    const int64_t rows = c.out[0].dim(0);
    auto* out = c.out[0].data<float>();
    for (int64_t row = 0; row < rows; ++row) {
      for (size_t i = 0; i < c.in.size(); ++i) {
        const int64_t given = c.in[i].size() / rows;
        const int64_t width = widths_.data<int64_t>()[i];
        for (int64_t k = 0; k < width; ++k) {
          *out++ = k < given ? c.in[i].At<float>(row * given + k) : 0;
        }
      }
    }
    return absl::OkStatus();
  }

 private:
  static constexpr int64_t kMaxWidth = int64_t{1} << 32;

  Tensor widths_;
};

const Registration kOperators[] = {
    Register<ArrayFeatureExtractor>("ai.onnx.ml::ArrayFeatureExtractor", "any, int64 -> any"),
    Register<FeatureVectorizer>("ai.onnx.ml::FeatureVectorizer", "each... -> float32"),
};

}  // namespace
}  // namespace sluice::ml
