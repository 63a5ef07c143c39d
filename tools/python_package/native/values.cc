#include "tools/python_package/native/values.h"

#include <vector>

#include "runtime/base/status.h"

namespace sluice::python {

absl::StatusOr<Tensor> ReadValue(nb::handle value, DType dtype, Owners& owners) {
  if (dtype == DType::kString) return ReadStrings(value);
  if (!IsContainer(dtype)) return ReadArray(value, dtype, owners);

  std::vector<Tensor> items;
  const auto add = [&](nb::handle item, DType type, const auto&... place) {
    SLUICE_ASSIGN_OR_RETURN(items.emplace_back(),
                            Annotate(ReadValue(item, type, owners), place...));
    return absl::OkStatus();
  };
  const Container container = OuterContainer(dtype);
  if (container == Container::kOptional) {
    if (!value.is_none()) SLUICE_RETURN_IF_ERROR(add(value, ItemType(dtype), "value"));
  } else if (container == Container::kSequence) {
    if (!PyList_Check(value.ptr()) && !PyTuple_Check(value.ptr()))
      return WrongKind("a list", value);
    // A tuple, which cannot change while its items are read.
    for (const nb::handle item : nb::tuple(value)) {
      SLUICE_RETURN_IF_ERROR(add(item, ItemType(dtype), "item ", items.size()));
    }
  } else {
    if (!PyDict_Check(value.ptr())) return WrongKind("a dict", value);
    const DType key = container == Container::kIntMap ? DType::kInt64 : DType::kString;
    const auto dict = nb::borrow<nb::dict>(value);
    SLUICE_RETURN_IF_ERROR(add(dict.keys(), key, "keys"));
    SLUICE_RETURN_IF_ERROR(add(dict.values(), ItemType(dtype), "values"));
  }
  return Tensor::FromItems(dtype, std::move(items));
}

nb::object MakeValue(const Tensor& tensor) {
  const Container container = OuterContainer(tensor.dtype());
  if (container == Container::kNone) return MakeArray(tensor);
  const std::span<const Tensor*> items = tensor.items();
  if (container == Container::kOptional) return items.empty() ? nb::none() : MakeValue(*items[0]);
  if (container == Container::kSequence) {
    nb::list list;
    for (const Tensor* item : items) list.append(MakeValue(*item));
    return list;
  }
  const nb::list keys(MakeArray(*items[0]).attr("tolist")());
  const nb::list values(MakeArray(*items[1]).attr("tolist")());
  nb::dict dict;
  for (size_t i = 0; i < keys.size(); ++i) dict[keys[i]] = values[i];
  return dict;
}

}  // namespace sluice::python
