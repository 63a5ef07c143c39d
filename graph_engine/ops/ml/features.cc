// Operators that prepare numeric features.
#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "graph_engine/ops/ml/lists.h"
#include "graph_engine/ops/ml/rows.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/tensor/convert.h"

namespace sluice::ml {
namespace {

// As VisitDType, for the signature word "real|index".
template <typename Visitor>
auto VisitFeatureType(DType dtype, const Visitor& visitor) {
  if (dtype == DType::kFloat32) return visitor.template operator()<float>();
  if (dtype == DType::kFloat64) return visitor.template operator()<double>();
  if (dtype == DType::kInt32) return visitor.template operator()<int32_t>();
  return visitor.template operator()<int64_t>();
}

// For a list that has one number for all features, or one for each.
absl::Status CheckFeatureCount(const TensorType& x, const Tensor& list) {
  return list.size() == 1 ? absl::OkStatus() : CountRows(x, list.size()).status();
}

// Sets each element of the output to `function(element, feature)`.
template <typename From, typename To, typename Function>
void MapFeatures(const RunContext& c, int64_t features, const Function& function) {
  const From* in = c.in[0].data<From>();
  To* out = c.out[0].data<To>();
  c.pool.ForRanges(c.in[0].size() / features, features, [&](Range rows, int /*thread*/) {
    for (int64_t first = rows.begin * features; first < rows.end * features; first += features) {
      for (int64_t i = 0; i < features; ++i) out[first + i] = function(in[first + i], i);
    }
  });
}

class Binarizer : public Operator {
 public:
  explicit Binarizer(AttributeReader& attributes) : threshold_(attributes.Float("threshold", 0)) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    out[0].dims = in[0].dims;
    return absl::OkStatus();
  }

  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    return Computing("plain", in[0].dtype(), {in[0].size()});
  }

  absl::Status Run(const RunContext& c) const override {
    return VisitFeatureType(c.in[0].dtype(), [&]<typename T>() {
      if (std::ranges::any_of(c.in[0].values<T>(), [](T x) { return std::isnan(x); })) {
        return InvalidArgument("X: expected numbers, found NaN");
      }
      MapFeatures<T, T>(c, 1, [&](T x, int64_t) { return static_cast<double>(x) > threshold_; });
      return absl::OkStatus();
    });
  }

 private:
  float threshold_;
};

class Scaler : public Operator {
 public:
  explicit Scaler(AttributeReader& attributes)
      : offsets_(ReadFloats(attributes, "offset")), scales_(ReadFloats(attributes, "scale")) {
    attributes.Fail(CheckLength("scale", scales_, std::max<int64_t>(offsets_.size(), 1)));
    attributes.Fail(CheckLength("offset", offsets_, scales_.size()));
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    out[0].dims = in[0].dims;
    return CheckFeatureCount(in[0], scales_);
  }

  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    return Computing("plain", in[0].dtype(), {2, in[0].size()});
  }

  absl::Status Run(const RunContext& c) const override {
    const float* offsets = offsets_.data<float>();
    const float* scales = scales_.data<float>();
    VisitFeatureType(c.in[0].dtype(), [&]<typename T>() {
      MapFeatures<T, float>(c, scales_.size(),
                            [&](T x, int64_t i) { return (x - offsets[i]) * scales[i]; });
    });
    return absl::OkStatus();
  }

 private:
  Tensor offsets_;
  Tensor scales_;
};

class Imputer : public Operator {
 public:
  explicit Imputer(AttributeReader& attributes)
      : floats_(ReadFloats(attributes, "imputed_value_floats")),
        integers_(ReadInts(attributes, "imputed_value_int64s")),
        missing_float_(attributes.Float("replaced_value_float", 0)),
        missing_integer_(attributes.Int("replaced_value_int64", 0)) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    const bool is_float = IsFloat(in[0].dtype);
    const Tensor& fills = is_float ? floats_ : integers_;
    if (fills.size() == 0) {
      return InvalidArgument("expected imputed_value_", is_float ? "floats" : "int64s", " for ",
                             in[0].dtype, ", found none");
    }
    out[0].dims = in[0].dims;
    return CheckFeatureCount(in[0], fills);
  }

  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    return Computing("plain", in[0].dtype(), {in[0].size()});
  }

  absl::Status Run(const RunContext& c) const override {
    VisitFeatureType(c.in[0].dtype(), [&]<typename T>() {
      if constexpr (std::is_floating_point_v<T>) {
        Replace<T>(c, missing_float_, floats_.values<float>());
      } else {
        Replace<T>(c, missing_integer_, integers_.values<int64_t>());
      }
    });
    return absl::OkStatus();
  }

 private:
  template <typename T, typename U>
  static void Replace(const RunContext& c, U missing, std::span<U> fills) {
    MapFeatures<T, T>(c, std::ssize(fills), [&](T x, int64_t i) {
      return x == missing || (std::isnan(x) && std::isnan(missing)) ? static_cast<T>(fills[i]) : x;
    });
  }

  Tensor floats_;
  Tensor integers_;
  float missing_float_;
  int64_t missing_integer_;
};

// Divides each row by its norm, unless that is zero.
class Normalizer : public Operator {
 public:
  explicit Normalizer(AttributeReader& attributes)
      : norm_(attributes.Choice<Norm>("norm", {"MAX", "L1", "L2"})) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    out[0].dims = in[0].dims;
    return CountRows(in[0]).status();
  }

  Work WorkOf(Tensors in, Tensors /*out*/, PackedInputs /*packed*/) const override {
    return Computing("plain", DType::kFloat32, {3, in[0].size()});
  }

  absl::Status Run(const RunContext& c) const override {
    const int64_t width = c.in[0].dim(-1);
    c.pool.ForRanges(RowCount(c.in[0]), 4 * width, [&](Range rows, int /*thread*/) {
      ConvertElements(c.in[0], c.out[0], {rows.begin * width, rows.end * width});
      for (int64_t i = rows.begin; i < rows.end; ++i) {
        const std::span row(c.out[0].data<float>() + i * width, width);
        const float norm = NormOf(row);
        if (norm == 0) continue;
        for (float& x : row) x /= norm;
      }
    });
    return absl::OkStatus();
  }

 private:
  enum class Norm : uint8_t { kMax, kL1, kL2 };

  float NormOf(std::span<const float> row) const {
    if (norm_ == Norm::kMax) {
      // Of the numbers themselves, and not of their magnitudes.
      float largest = std::numeric_limits<float>::lowest();
      for (const float x : row) largest = std::max(largest, x);
      return largest;
    }
    double sum = 0;
    for (const double x : row) sum += norm_ == Norm::kL1 ? std::abs(x) : x * x;
    return static_cast<float>(norm_ == Norm::kL1 ? sum : std::sqrt(sum));
  }

  Norm norm_;
};

const Registration kOperators[] = {
    Register<Binarizer>("ai.onnx.ml::Binarizer", "real|index -> real|index"),
    Register<Imputer>("ai.onnx.ml::Imputer", "real|index -> real|index"),
    Register<Normalizer>("ai.onnx.ml::Normalizer", "real|index -> float32"),
    Register<Scaler>("ai.onnx.ml::Scaler", "real|index -> float32"),
};

}  // namespace
}  // namespace sluice::ml
