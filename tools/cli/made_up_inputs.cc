#include "tools/cli/made_up_inputs.h"

#include <algorithm>
#include <map>
#include <random>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "graph_engine/ir/tensor_type.h"
#include "runtime/base/status.h"
#include "runtime/tensor/convert.h"
#include "tools/cli/output.h"

namespace sluice::cli {
namespace {

using SymbolSizes = std::map<std::string_view, int64_t>;

SymbolSizes SizesOfGivenInputs(std::span<const Port> ports, std::span<const Tensor> inputs) {
  SymbolSizes sizes;
  for (size_t i = 0; i < ports.size(); ++i) {
    const TensorType& type = ports[i].type;
    if (!inputs[i].has_data() || !type.has_rank()) continue;
    for (int64_t axis = 0; axis < std::min(type.rank(), inputs[i].rank()); ++axis) {
      if (const auto symbol = type.dim(axis).symbol()) sizes[*symbol] = inputs[i].dim(axis);
    }
  }
  return sizes;
}

absl::StatusOr<Shape> ChooseShape(const Port& port, const SymbolSizes& sizes) {
  if (!port.type.has_rank()) {
    return InvalidArgument("the model does not give its rank; set --shape=", port.name, ":DIMS");
  }
  Shape shape;
  bool guessed = false;
  for (const Dim& dim : *port.type.dims) {
    if (dim.is_constant()) {
      shape.push_back(dim.value());
    } else if (const auto symbol = dim.symbol(); symbol && sizes.contains(*symbol)) {
      shape.push_back(sizes.at(*symbol));
    } else {
      guessed |= !shape.empty();
      shape.push_back(1);
    }
  }
  if (guessed) {
    PrintNote(absl::StrCat("taking ", port.name, " ", port.type.ToString(), " as ",
                           ShapeToString(shape), "; --shape=", port.name, ":DIMS sets another"));
  }
  return shape;
}

absl::StatusOr<Tensor> MakeUpTensor(DType dtype, const Shape& shape, std::minstd_rand& random) {
  const DType plain = IsFloat(dtype) ? DType::kFloat32 : DType::kInt8;
  SLUICE_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(IsNarrow(dtype) ? plain : dtype, shape));
  if (dtype == DType::kString) {
    std::ranges::fill(tensor.values<std::string_view>(), "1");
    return tensor;
  }
  VisitDType(tensor.dtype(), [&]<typename T>() {
    if constexpr (std::is_floating_point_v<T>) {
      for (T& value : tensor.values<T>()) value = std::uniform_real_distribution<T>()(random);
    } else {
      std::ranges::fill(tensor.values<T>(), T{1});
    }
  });
  return ConvertTensor(tensor, dtype);
}

// One item, or one key and its value, of one element.
absl::StatusOr<Tensor> MakeUpSmallest(DType dtype, std::minstd_rand& random) {
  const Container container = OuterContainer(dtype);
  if (container == Container::kNone) return MakeUpTensor(dtype, {1}, random);
  std::vector<DType> types = {ItemType(dtype)};
  if (container == Container::kIntMap) types.insert(types.begin(), DType::kInt64);
  if (container == Container::kStringMap) types.insert(types.begin(), DType::kString);
  std::vector<Tensor> items;
  for (const DType type : types) {
    SLUICE_ASSIGN_OR_RETURN(items.emplace_back(), MakeUpSmallest(type, random));
  }
  return Tensor::FromItems(dtype, std::move(items));
}

absl::StatusOr<Tensor> MakeUp(const Port& port, const SymbolSizes& sizes,
                              std::minstd_rand& random) {
  if (IsContainer(port.type.dtype)) {
    PrintNote(absl::StrCat("taking ", port.name, " as a ", port.type.dtype, " of one element"));
    return MakeUpSmallest(port.type.dtype, random);
  }
  SLUICE_ASSIGN_OR_RETURN(const Shape shape, ChooseShape(port, sizes));
  return MakeUpTensor(port.type.dtype, shape, random);
}

}  // namespace

absl::Status MakeUpInputs(const Model& model, std::span<Tensor> inputs) {
  const std::span<const Port> ports = model.inputs();
  const SymbolSizes sizes = SizesOfGivenInputs(ports, inputs);
  std::minstd_rand random;
  for (size_t i = 0; i < ports.size(); ++i) {
    if (inputs[i].has_data()) continue;
    SLUICE_ASSIGN_OR_RETURN(inputs[i], Annotate(MakeUp(ports[i], sizes, random), model.name(),
                                                ": input \"", ports[i].name, "\""));
  }
  return absl::OkStatus();
}

}  // namespace sluice::cli
