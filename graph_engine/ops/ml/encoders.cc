// Operators that look each element up in a list of categories.
#include <algorithm>
#include <memory>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "graph_engine/ops/ml/key_index.h"
#include "graph_engine/ops/ml/lists.h"
#include "graph_engine/ops/registry.h"
#include "runtime/base/text.h"
#include "runtime/tensor/convert.h"

namespace sluice::ml {
namespace {

using Repeats = KeyIndex::Repeats;

// Of one search, in elements of an array.
constexpr int64_t kSearchCost = 64;

// Turns keys into values.
struct Mapping {
  absl::Status Run(const RunContext& c) const {
    VisitOpaque(values.dtype(), [&]<typename T>() {
      c.pool.ForRanges(c.in[0].size(), kSearchCost, [&](Range range, int /*thread*/) {
        for (int64_t i = range.begin; i < range.end; ++i) {
          const int64_t place = index.Find(c.in[0], i);
          c.out[0].data<T>()[i] =
              place == KeyIndex::kAbsent ? *fallback.data<T>() : values.data<T>()[place];
        }
      });
    });
    return absl::OkStatus();
  }

  KeyIndex index;
  Tensor values;
  Tensor fallback;  // One element, of the values' type.
};

// Reads the defaults of all types, since a node may have any of them, and gives that of `dtype`.
Tensor ReadDefault(AttributeReader& attributes, DType dtype) {
  const Tensor text = *Tensor::FromStrings({1}, {attributes.String("default_string", "_Unused")});
  const Tensor integer = Tensor::From<int64_t>({1}, {attributes.Int("default_int64", -1)});
  const Tensor real = Tensor::From<float>({1}, {attributes.Float("default_float", -0.0F)});
  Tensor given = ReadTensor(attributes, "default_tensor");
  if (given.size() > 0) {
    if (given.dtype() != dtype || given.size() != 1) {
      attributes.Fail(
          InvalidArgument("default_tensor: expected ", dtype, "[1], found ", given.TypeString()));
    }
    return given;
  }
  if (dtype == DType::kString) return text;
  const absl::StatusOr<Tensor> number = ConvertTensor(IsFloat(dtype) ? real : integer, dtype);
  attributes.Fail(number.status());
  return number.value_or(Tensor());
}

// LabelEncoder and CategoryMapper. It has one mapping, or one for strings and one for numbers.
class Encoder : public Operator {
 public:
  Encoder(AttributeReader& attributes, bool is_category_mapper) {
    if (is_category_mapper) {
      const Tensor texts = ReadStrings(attributes, "cats_strings");
      const Tensor numbers = ReadInts(attributes, "cats_int64s");
      attributes.Fail(CheckLength("cats_int64s", numbers, texts.size()));
      AddBothWays(attributes, texts, numbers);
      return;
    }
    const std::optional<Tensor> keys = ReadAnyType(attributes, "keys");
    const std::optional<Tensor> values = ReadAnyType(attributes, "values");
    if (keys && values) {
      attributes.Fail(CheckLength("values", *values, keys->size()));
      Add(attributes, *keys, *values, Repeats::kFirst);
      return;
    }
    // The first version numbers a list of strings.
    const Tensor classes = ReadStrings(attributes, "classes_strings");
    if (keys || values || classes.size() == 0) {
      attributes.Fail(
          InvalidArgument("expected keys and values, found no ", keys ? "values" : "keys"));
    }
    std::vector<int64_t> numbers(classes.size());
    std::iota(numbers.begin(), numbers.end(), 0);
    AddBothWays(attributes, classes, Tensor::From({classes.size()}, numbers));
  }

  DType ChosenType(InputTypes in, size_t /*output*/) const override {
    return MappingFor(in[0].dtype).values.dtype();
  }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    out[0].dims = in[0].dims;
    const DType keys = MappingFor(in[0].dtype).index.keys().dtype();
    if (keys == in[0].dtype || (IsHalf(in[0].dtype) && keys == DType::kFloat32)) {
      return absl::OkStatus();
    }
    return InvalidArgument("X: expected ", keys, " like the keys, found ", in[0].dtype);
  }

  absl::Status Run(const RunContext& c) const override {
    return MappingFor(c.in[0].dtype()).Run(c);
  }

 private:
  static std::optional<Tensor> ReadAnyType(AttributeReader& attributes, const std::string& name) {
    std::optional<Tensor> found;
    for (const Tensor& list :
         {ReadInts(attributes, name + "_int64s"), ReadFloats(attributes, name + "_floats"),
          ReadStrings(attributes, name + "_strings"), ReadTensor(attributes, name + "_tensor")}) {
      if (list.size() == 0) continue;
      if (found) attributes.Fail(InvalidArgument("expected one list of ", name, ", found several"));
      found = list;
    }
    return found;
  }

  void Add(AttributeReader& attributes, const Tensor& keys, const Tensor& values, Repeats repeats) {
    mappings_.emplace_back(
        new Mapping{{keys, repeats}, values, ReadDefault(attributes, values.dtype())});
  }

  void AddBothWays(AttributeReader& attributes, const Tensor& texts, const Tensor& numbers) {
    Add(attributes, texts, numbers, Repeats::kLast);
    Add(attributes, numbers, texts, Repeats::kLast);
  }

  const Mapping& MappingFor(DType input) const {
    return input == DType::kString ? *mappings_.front() : *mappings_.back();
  }

  std::vector<std::unique_ptr<Mapping>> mappings_;
};

class OneHotEncoder : public Operator {
 public:
  explicit OneHotEncoder(AttributeReader& attributes)
      : categories_(ReadIntsOrStrings(attributes, "cats_int64s", "cats_strings"), Repeats::kLast),
        allows_unknown_(attributes.Flag("zeros", true)) {}

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    out[0].dims = in[0].dims;
    out[0].dims->push_back(categories_.keys().size());
    return categories_.CheckComparable(IsHalf(in[0].dtype) ? DType::kFloat32 : in[0].dtype);
  }

  absl::Status Run(const RunContext& c) const override {
    const Tensor& x = c.in[0];
    const std::span<float> out = c.out[0].values<float>();
    const int64_t width = categories_.keys().size();
    std::ranges::fill(out, 0);
    for (int64_t i = 0, count = x.size(); i < count; ++i) {
      const int64_t place = categories_.Find(x, i);
      if (place != KeyIndex::kAbsent) {
        out[i * width + place] = 1;
      } else if (!allows_unknown_) {
        return InvalidArgument("X: expected a known category, found '",
                               x.dtype() == DType::kString
                                   ? Printable(x.data<std::string_view>()[i])
                                   : absl::StrCat(x.At<double>(i)),
                               "'");
      }
    }
    return absl::OkStatus();
  }

 private:
  KeyIndex categories_;
  bool allows_unknown_;
};

const Registration kOperators[] = {
    Register<Encoder>("ai.onnx.ml::CategoryMapper", "string|int64 -> chosen", true),
    Register<Encoder>("ai.onnx.ml::LabelEncoder", "string|number -> chosen", false),
    Register<OneHotEncoder>("ai.onnx.ml::OneHotEncoder", "string|number -> float32"),
};

}  // namespace
}  // namespace sluice::ml
