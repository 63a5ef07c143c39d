// Operators that draw random numbers. With a seed, every run draws the same ones.
#include <algorithm>
#include <bit>
#include <cmath>

#include "absl/functional/function_ref.h"
#include "graph_engine/ops/array/random_source.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/scalar.h"
#include "graph_engine/ops/shapes.h"
#include "graph_engine/ops/work/work.h"
#include "runtime/tensor/convert.h"

namespace sluice {
namespace {

// Sets the elements of a tensor of any type of number, in order.
void Generate(const Tensor& out, absl::FunctionRef<double(int64_t)> element) {
  constexpr int64_t kChunk = 256;
  double chunk[kChunk];
  for (int64_t first = 0; first < out.size(); first += kChunk) {
    const int64_t count = std::min(kChunk, out.size() - first);
    for (int64_t i = 0; i < count; ++i) chunk[i] = element(first + i);
    ConvertElements(Tensor(DType::kFloat64, {count}, chunk),
                    Tensor(out.dtype(), {count}, out.bytes() + first * SizeOf(out.dtype())),
                    {0, count});
  }
}

// A whole number stands for itself. Any other seed is taken as its bits, so that all differ.
std::optional<uint32_t> ReadFloatSeed(AttributeReader& attributes) {
  const std::optional<float> seed = attributes.Find<float>("seed");
  if (!seed) return std::nullopt;
  const auto whole = Convert<uint32_t>(*seed);
  return static_cast<double>(whole) == *seed ? whole : std::bit_cast<uint32_t>(*seed);
}

// The output has the type in the attribute "dtype", or else `fallback`, or else the input's.
class Random : public Operator {
 public:
  bool is_random() const override { return true; }

  DType ChosenType(InputTypes in, size_t /*output*/) const override {
    return dtype_ ? *dtype_ : in[0].dtype;
  }

  absl::Status Run(const RunContext& c) const override {
    SLUICE_ASSIGN_OR_RETURN(RandomSource source, RandomSource::Create(seed_));
    return Draw(c, source);
  }

 protected:
  Random(AttributeReader& attributes, std::optional<DType> fallback)
      : dtype_(attributes.ElementType("dtype")), seed_(ReadFloatSeed(attributes)) {
    if (!dtype_) dtype_ = fallback;
  }

 private:
  virtual absl::Status Draw(const RunContext& c, RandomSource& source) const = 0;

  std::optional<DType> dtype_;
  std::optional<uint32_t> seed_;
};

enum class Distribution : uint8_t { kNormal, kUniform };

class RandomFloats : public Random {
 public:
  // With `like`, the shape is that of the input.
  RandomFloats(AttributeReader& attributes, Distribution distribution, bool like)
      : Random(attributes, like ? std::nullopt : std::optional(DType::kFloat32)),
        shape_(like ? Shape() : attributes.Require<Shape>("shape")),
        normal_(distribution == Distribution::kNormal),
        offset_(attributes.Float(normal_ ? "mean" : "low", 0)),
        scale_(normal_ ? attributes.Float("scale", 1) : attributes.Float("high", 1) - offset_) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    if (!IsFloat(out[0].dtype))
      return InvalidArgument("dtype: expected a float, found ", out[0].dtype);
    out[0].dims = in.has(0) ? *in[0].dims : Dims(shape_.begin(), shape_.end());
    return absl::OkStatus();
  }

  Work WorkOf(Tensors /*in*/, Tensors out, PackedInputs /*packed*/) const override {
    return {.bytes = out[0].byte_size()};
  }

 private:
  absl::Status Draw(const RunContext& c, RandomSource& source) const override {
    Generate(c.out[0], [&](int64_t /*i*/) {
      return offset_ + scale_ * (normal_ ? source.Normal() : source.Uniform());
    });
    return absl::OkStatus();
  }

  Shape shape_;
  bool normal_;
  double offset_;
  double scale_;
};

class Bernoulli : public Random {
 public:
  explicit Bernoulli(AttributeReader& attributes) : Random(attributes, std::nullopt) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    if (out[0].dtype == DType::kString)
      return InvalidArgument("dtype: expected a number, found string");
    out[0].dims = in[0].dims;
    return absl::OkStatus();
  }

 private:
  absl::Status Draw(const RunContext& c, RandomSource& source) const override {
    Generate(c.out[0], [&](int64_t i) { return source.Uniform() < c.in[0].At<double>(i); });
    return absl::OkStatus();
  }
};

// Each row has the logarithms of the weights of its classes.
class Multinomial : public Random {
 public:
  explicit Multinomial(AttributeReader& attributes)
      : Random(attributes, DType::kInt32), samples_(attributes.Int("sample_size", 1)) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    if (out[0].dtype != DType::kInt32 && out[0].dtype != DType::kInt64) {
      return InvalidArgument("dtype: expected int32 or int64, found ", out[0].dtype);
    }
    SLUICE_RETURN_IF_ERROR(CheckRank("input", in[0], 2, 2));
    out[0].dims = {in[0].dim(0), samples_};
    return absl::OkStatus();
  }

  absl::StatusOr<int64_t> ScratchBytes(Tensors in, int /*threads*/) const override {
    return ByteSize(DType::kFloat64, Shape{in[0].size() == 0 ? 0 : in[0].dim(1)});
  }

 private:
  absl::Status Draw(const RunContext& c, RandomSource& source) const override {
    const int64_t classes = c.in[0].dim(1);
    const std::span bounds(reinterpret_cast<double*>(c.scratch), classes);
    const Tensor& out = c.out[0];
    for (int64_t row = 0; row < out.dim(0); ++row) {
      double greatest = -INFINITY;
      for (int64_t i = 0; i < classes; ++i) {
        bounds[i] = c.in[0].At<double>(row * classes + i);
        greatest = kMax(greatest, bounds[i]);
      }
      if (!std::isfinite(greatest)) {
        return InvalidArgument("row ", row, ": expected a finite maximum, found ", greatest);
      }
      double total = 0;
      for (double& bound : bounds) bound = total += std::exp(bound - greatest);
      // Uniform() is far enough below 1 that the product stays below the total.
      Generate(Tensor(out.dtype(), {samples_}, out.bytes() + row * samples_ * SizeOf(out.dtype())),
               [&](int64_t /*i*/) {
                 return std::ranges::upper_bound(bounds, source.Uniform() * total) - bounds.begin();
               });
    }
    return absl::OkStatus();
  }

  int64_t samples_;
};

// Outside training, nothing is dropped, and simplify_shapes removes the node.
class Dropout : public Operator {
 public:
  explicit Dropout(AttributeReader& attributes) : seed_(attributes.Find<int64_t>("seed")) {
    attributes.Ignore("ratio");  // Operator sets that have it have no training.
  }

  bool is_random() const override { return true; }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    if (in.has(1)) SLUICE_RETURN_IF_ERROR(CheckOneElement("ratio", in[1]));
    if (in.has(2)) SLUICE_RETURN_IF_ERROR(CheckOneElement("training_mode", in[2]));
    for (size_t i = 0; i < out.size(); ++i) out[i].dims = in[0].dims;
    return absl::OkStatus();
  }

  absl::Status Run(const RunContext& c) const override {
    const bool training = c.in.has(2) && *c.in[2].data<bool>();
    const double ratio = c.in.has(1) ? c.in[1].At<double>(0) : 0.5;
    if (!training || ratio == 0) {
      std::copy_n(c.in[0].bytes(), c.in[0].byte_size(), c.out[0].bytes());
      if (c.out.has(1)) std::ranges::fill(c.out[1].values<bool>(), true);
      return absl::OkStatus();
    }
    if (std::isnan(ratio) || ratio < 0 || ratio >= 1) {
      return InvalidArgument("ratio: expected at least 0 and less than 1, found ", ratio);
    }
    SLUICE_ASSIGN_OR_RETURN(RandomSource source, RandomSource::Create(seed_));
    Generate(c.out[0], [&](int64_t i) {
      const bool kept = source.Uniform() >= ratio;
      if (c.out.has(1)) c.out[1].data<bool>()[i] = kept;
      return kept ? c.in[0].At<double>(i) / (1 - ratio) : 0;
    });
    return absl::OkStatus();
  }

 private:
  std::optional<uint32_t> seed_;
};

using enum Distribution;

const Registration kOperators[] = {
    Register<RandomFloats>("RandomNormal", " -> chosen", kNormal, false),
    Register<RandomFloats>("RandomUniform", " -> chosen", kUniform, false),
    Register<RandomFloats>("RandomNormalLike", "any -> chosen", kNormal, true),
    Register<RandomFloats>("RandomUniformLike", "any -> chosen", kUniform, true),
    Register<Bernoulli>("Bernoulli", "real|float16|bfloat16 -> chosen"),
    Register<Multinomial>("Multinomial", "real -> chosen"),
    Register<Dropout>("Dropout", "real|narrow, real|narrow'?, bool? -> real|narrow, bool?"),
};

}  // namespace
}  // namespace sluice
