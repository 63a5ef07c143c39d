#include "tools/python_package/native/session.h"

#include <numeric>
#include <utility>

#include "absl/strings/str_join.h"
#include "runtime/base/status.h"
#include "tools/python_package/native/gil.h"
#include "tools/python_package/native/values.h"

namespace sluice::python {
namespace {

// Null if the dict lacks the key.
nb::object Find(nb::handle dict, nb::handle key) {
  PyObject* value = PyDict_GetItemWithError(dict.ptr(), key.ptr());
  if (value == nullptr && PyErr_Occurred()) nb::raise_python_error();
  return nb::borrow(value);
}

void ListNames(std::span<const Port> ports, std::vector<nb::object>& names, nb::dict& indices) {
  for (size_t i = 0; i < ports.size(); ++i) indices[names.emplace_back(ToStr(ports[i].name))] = i;
}

absl::StatusOr<size_t> IndexOf(nb::handle name, const nb::dict& indices, std::string_view kind,
                               std::span<const Port> ports) {
  if (const nb::object index = Find(indices, name)) return nb::cast<size_t>(index);
  const auto append = [](std::string* out, const Port& port) { out->append(port.name); };
  return InvalidArgument("expected the name of an ", kind, " (", absl::StrJoin(ports, ", ", append),
                         "), found ", nb::repr(name).c_str());
}

}  // namespace

Session::Session(Model model, int threads)
    : threads_(threads), runners_(std::move(model), threads_) {
  ListNames(this->model().inputs(), input_names_, input_indices_);
  ListNames(this->model().outputs(), output_names_, output_indices_);
}

absl::StatusOr<Session::Indices> Session::SelectOutputs(nb::handle names) const {
  if (PyUnicode_Check(names.ptr())) return WrongKind("a list of output names", names);
  Indices selected;
  if (!names.is_none()) {
    for (const nb::handle name : nb::tuple(names)) {
      SLUICE_ASSIGN_OR_RETURN(selected.emplace_back(),
                              IndexOf(name, output_indices_, "output", model().outputs()));
    }
  }
  if (selected.empty()) {
    selected.resize(output_names_.size());
    std::iota(selected.begin(), selected.end(), 0);
  }
  return selected;
}

absl::Status Session::ReadInputs(nb::handle feed, Tensors& inputs, Owners& owners) const {
  const std::span<const Port> ports = model().inputs();
  absl::InlinedVector<nb::object, 8> values;
  Py_ssize_t known = 0;
  for (const nb::object& name : input_names_)
    known += values.emplace_back(Find(feed, name)).is_valid();
  if (known != PyDict_Size(feed.ptr())) {
    for (const nb::handle name : nb::tuple(feed)) {
      SLUICE_RETURN_IF_ERROR(IndexOf(name, input_indices_, "input", ports).status());
    }
  }
  for (size_t i = 0; i < ports.size(); ++i) {
    const DType dtype = ports[i].type.dtype;
    if (!values[i].is_valid()) {
      if (OuterContainer(dtype) != Container::kOptional) {
        return InvalidArgument("input '", ports[i].name, "' is missing");
      }
      values[i] = nb::none();
    }
    SLUICE_ASSIGN_OR_RETURN(inputs.emplace_back(), Annotate(ReadValue(values[i], dtype, owners),
                                                            "input '", ports[i].name, "'"));
  }
  return absl::OkStatus();
}

absl::Status Session::BorrowBuffers(nb::handle buffers, Tensors& tensors, Owners& owners) const {
  const std::span<const Port> ports = model().outputs();
  tensors.resize(ports.size());
  for (const auto [name, array] : nb::cast<nb::dict>(buffers)) {
    SLUICE_ASSIGN_OR_RETURN(const size_t i, IndexOf(name, output_indices_, "output", ports));
    SLUICE_ASSIGN_OR_RETURN(tensors[i], Annotate(BorrowBuffer(array, ports[i].type.dtype, owners),
                                                 "the buffer of output '", ports[i].name, "'"));
  }
  return absl::OkStatus();
}

nb::list Session::Run(nb::handle names, nb::handle feed, nb::handle buffers) {
  const std::string& place = model().name();
  const Indices selected = ValueOrThrow(Annotate(SelectOutputs(names), place));
  Owners owners;
  Tensors inputs;
  Tensors targets;
  const nb::dict dict = PyDict_Check(feed.ptr()) ? nb::borrow<nb::dict>(feed) : [&] {
    nb::dict copy;
    if (!nb::hasattr(feed, "keys")) ThrowIfError(WrongKind("a dict of inputs", feed));
    copy.update(feed);
    return copy;
  }();
  ThrowIfError(Annotate(ReadInputs(dict, inputs, owners), place));
  if (!buffers.is_none()) ThrowIfError(Annotate(BorrowBuffers(buffers, targets, owners), place));

  const RunnerPool::Lease runner = runners_.Take();
  // Strings and containers become Python's objects, so owning them would only add a copy.
  const bool owned = std::ranges::none_of(
      model().outputs(), [](const Port& port) { return IsIndirect(port.type.dtype); });
  const std::span<const Tensor> results =
      ValueOrThrow(WithoutGil([&]() -> absl::StatusOr<std::span<const Tensor>> {
        if (owned) return runner->RunOwned(inputs, targets);
        return runner->Run(inputs, targets);
      }));

  for (const Tensor& target : targets) FinishBuffer(target);
  nb::list list;
  for (const size_t i : selected) {
    const bool buffered = !targets.empty() && targets[i].has_data();
    if (buffered) {
      list.append(buffers[output_names_[i]]);
    } else {
      list.append(owned ? TakeArray(results[i]) : MakeValue(results[i]));
    }
  }
  return list;
}

}  // namespace sluice::python
