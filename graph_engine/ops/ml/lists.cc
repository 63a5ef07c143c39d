#include "graph_engine/ops/ml/lists.h"

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "runtime/base/status.h"

namespace sluice::ml {
namespace {

template <typename Numbers>
Tensor Adopt(Numbers numbers) {
  auto owner = std::make_shared<Numbers>(std::move(numbers));
  return {DTypeOf<typename Numbers::value_type>(), {std::ssize(*owner)}, owner->data(), owner};
}

Tensor Adopt(std::vector<std::string> texts) {
  const int64_t count = std::ssize(texts);
  return *Tensor::FromStrings({count}, std::move(texts));
}

template <typename List>
Tensor Read(AttributeReader& attributes, std::string_view name, DType dtype) {
  // A copy of the reader takes the failure if the attribute is no tensor.
  const std::optional<Tensor> tensor = AttributeReader(attributes).Find<Tensor>(name);
  if (tensor && tensor->dtype() == dtype) return ReadTensor(attributes, name);
  return Adopt(attributes.Find<List>(name).value_or(List()));
}

}  // namespace

Tensor ReadInts(AttributeReader& attributes, std::string_view name) {
  return Read<Shape>(attributes, name, DType::kInt64);
}

Tensor ReadFloats(AttributeReader& attributes, std::string_view name) {
  return Read<std::vector<float>>(attributes, name, DType::kFloat32);
}

Tensor ReadStrings(AttributeReader& attributes, std::string_view name) {
  return Read<std::vector<std::string>>(attributes, name, DType::kString);
}

Tensor ReadTensor(AttributeReader& attributes, std::string_view name) {
  const std::optional<Tensor> tensor = attributes.Find<Tensor>(name);
  return tensor ? tensor->Reshaped({tensor->size()}) : Tensor(DType::kFloat32, {0}, nullptr);
}

Tensor ReadNumbers(AttributeReader& attributes, std::string_view name) {
  Tensor list = ReadTensor(attributes, name);
  if (IsIndirect(list.dtype())) {
    attributes.Fail(InvalidArgument(name, ": expected numbers, found ", list.dtype()));
  }
  return list;
}

Tensor ReadIntsOrStrings(AttributeReader& attributes, std::string_view ints,
                         std::string_view strings) {
  const Tensor numbers = ReadInts(attributes, ints);
  const Tensor texts = ReadStrings(attributes, strings);
  if ((numbers.size() > 0) == (texts.size() > 0)) {
    attributes.Fail(InvalidArgument("expected either ", ints, " or ", strings, ", found ",
                                    texts.size() > 0 ? "both" : "neither"));
  }
  return texts.size() > 0 ? texts : numbers;
}

absl::Status CheckLength(std::string_view name, const Tensor& list, int64_t expected) {
  if (list.size() == expected) return absl::OkStatus();
  return InvalidArgument(name, ": expected a length of ", expected, ", found ", list.size());
}

absl::Status CheckLengthIfGiven(std::string_view name, const Tensor& list, int64_t expected) {
  return list.size() == 0 ? absl::OkStatus() : CheckLength(name, list, expected);
}

absl::Status CheckIndex(std::string_view what, int64_t index, int64_t count) {
  if (index >= 0 && index < count) return absl::OkStatus();
  return InvalidArgument(what, ": expected a number in [0, ", count, "), found ", index);
}

}  // namespace sluice::ml
