#include "graph_engine/serving/translate.h"

#include <algorithm>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "graph_engine/scoring/ranking.h"
#include "graph_engine/serving/wire_tensor.h"
#include "runtime/base/status.h"
#include "runtime/tensor/convert.h"

namespace sluice::serving {
namespace {

using Control = wire::SequenceBatching::Control;

bool Fits(const Shape& pattern, const Shape& shape) {
  return std::ranges::equal(pattern, shape, [](int64_t a, int64_t b) { return a == -1 || a == b; });
}

// `tensor` fits `from`.
Tensor Reshape(const Tensor& tensor, const Shape& from, Shape to) {
  auto free = to.begin();
  for (size_t axis = 0; axis < from.size(); ++axis) {
    if (from[axis] == -1) *(free = std::find(free, to.end(), -1)) = tensor.dim(axis);
  }
  return tensor.Reshaped(std::move(to));
}

absl::StatusOr<const WirePort*> FindPort(std::span<const WirePort> ports, std::string_view kind,
                                         const std::string& name) {
  const auto found = std::ranges::find(ports, name, &WirePort::name);
  if (found != ports.end()) return &*found;
  const auto quoted = [](std::string* out, const WirePort& port) { *out += Quote(port.name); };
  return InvalidArgument("the model has no ", kind, " ", Quote(name), ", only ",
                         absl::StrJoin(ports, ", ", quoted));
}

absl::StatusOr<Tensor> ToModel(const WirePort& port, Tensor tensor) {
  // Some clients cannot send a scalar.
  if (port.shape == Shape() && tensor.shape() == Shape{1}) tensor = tensor.Reshaped({});
  if (tensor.dtype() != port.dtype || (port.shape && !Fits(*port.shape, tensor.shape()))) {
    return InvalidArgument("input ", Quote(port.name), ": expected ", WireTypeName(port.dtype),
                           port.shape ? ShapeToString(*port.shape) : "", ", found ",
                           WireTypeName(tensor.dtype()), ShapeToString(tensor.shape()));
  }
  return port.model_shape ? Reshape(tensor, *port.shape, *port.model_shape) : std::move(tensor);
}

absl::StatusOr<Tensor> ControlValue(const ControlInput& control, const InferRequest& request) {
  if (control.kind == Control::CONTROL_SEQUENCE_CORRID) {
    const Tensor& like = control.no;
    if (like.dtype() == DType::kString)
      return Tensor::FromStrings(like.shape(), {request.sequence_id});
    uint64_t number = 0;
    if (!absl::SimpleAtoi(request.sequence_id, &number)) {
      return InvalidArgument("the model needs a sequence_id that is a number");
    }
    return ConvertTensor(Tensor::From(like.shape(), {number}), like.dtype());
  }
  const bool no = (control.kind == Control::CONTROL_SEQUENCE_START && !request.sequence_start) ||
                  (control.kind == Control::CONTROL_SEQUENCE_END && !request.sequence_end);
  return no ? control.no : control.yes;
}

absl::Status CheckWanted(const Contract& contract, std::span<const WantedOutput> wanted) {
  for (size_t i = 0; i < wanted.size(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(const WirePort* port,
                            FindPort(contract.outputs, "output", wanted[i].name));
    if (std::ranges::count(wanted.first(i), port->name, &WantedOutput::name) > 0) {
      return InvalidArgument("output ", Quote(port->name), " is asked for twice");
    }
    if (wanted[i].classes > 0 && port->dtype == DType::kString) {
      return InvalidArgument("output ", Quote(port->name), ": classification needs numbers");
    }
  }
  return absl::OkStatus();
}

// "score:index" or "score:index:label"
absl::StatusOr<Tensor> Classify(const Tensor& scores, int64_t classes, bool is_batched,
                                std::span<const std::string> labels) {
  const int64_t rows = is_batched && scores.rank() > 0 ? scores.dim(0) : 1;
  const int64_t size = rows > 0 ? scores.size() / rows : 0;
  classes = std::min(classes, size);
  std::vector<std::string> texts;
  for (int64_t row = 0; row < rows && classes > 0; ++row) {
    const Tensor one(scores.dtype(), {size}, scores.bytes() + row * size * SizeOf(scores.dtype()));
    SLUICE_ASSIGN_OR_RETURN(const TopScores top, TopK(one, classes));
    for (int64_t i = 0; i < classes; ++i) {
      const auto index = top.indices.At<size_t>(i);
      std::string& text =
          texts.emplace_back(IsFloat(one.dtype()) ? std::to_string(top.values.At<double>(i))
                                                  : std::to_string(top.values.At<int64_t>(i)));
      absl::StrAppend(&text, ":", index);
      if (index < labels.size() && !labels[index].empty())
        absl::StrAppend(&text, ":", labels[index]);
    }
  }
  return Tensor::FromStrings(is_batched ? Shape{rows, classes} : Shape{classes}, std::move(texts));
}

}  // namespace

absl::StatusOr<ModelInputs> TakeInputs(const Contract& contract, InferRequest& request) {
  SLUICE_RETURN_IF_ERROR(CheckWanted(contract, request.outputs));
  if (contract.config.has_sequence_batching() && request.sequence_id.empty()) {
    return InvalidArgument("the model keeps state, so a request needs the parameter sequence_id");
  }
  ModelInputs inputs = {std::vector<Tensor>(contract.signature.inputs.size())};
  std::vector<bool> given(inputs.tensors.size());
  for (NamedTensor& input : request.inputs) {
    SLUICE_ASSIGN_OR_RETURN(const WirePort* port, FindPort(contract.inputs, "input", input.name));
    if (given[port->index]) return InvalidArgument("input ", Quote(input.name), " is there twice");
    given[port->index] = true;
    const int64_t rows = contract.is_batched() && input.tensor.rank() > 0 ? input.tensor.dim(0) : 1;
    SLUICE_ASSIGN_OR_RETURN(inputs.tensors[port->index], ToModel(*port, std::move(input.tensor)));
    if (contract.most_rows && &input != &request.inputs[0] && rows != inputs.rows) {
      return InvalidArgument("input ", Quote(input.name), " has ", rows, " rows, but ",
                             Quote(request.inputs[0].name), " has ", inputs.rows);
    }
    inputs.rows = rows;
  }
  for (const WirePort& port : contract.inputs) {
    if (!given[port.index]) return InvalidArgument("input ", Quote(port.name), " is missing");
  }
  if (contract.most_rows && inputs.rows > *contract.most_rows) {
    return InvalidArgument("the request has ", inputs.rows, " rows, but max_batch_size is ",
                           *contract.most_rows);
  }
  for (const ControlInput& control : contract.controls) {
    SLUICE_ASSIGN_OR_RETURN(inputs.tensors[control.index], ControlValue(control, request));
  }
  return inputs;
}

absl::StatusOr<std::vector<NamedTensor>> ChooseOutputs(const Contract& contract,
                                                       const InferRequest& request,
                                                       std::span<const Tensor> outputs) {
  const bool all = request.outputs.empty();
  std::vector<NamedTensor> chosen;
  for (size_t i = 0; i < (all ? contract.outputs.size() : request.outputs.size()); ++i) {
    const WantedOutput wanted = all ? WantedOutput() : request.outputs[i];
    const WirePort& port =
        all ? contract.outputs[i] : **FindPort(contract.outputs, "", wanted.name);
    Tensor tensor = outputs[port.index];
    if (port.model_shape) {
      if (!Fits(*port.model_shape, tensor.shape())) {
        return Internal("output ", Quote(port.name), ": the config reshapes ",
                        ShapeToString(*port.model_shape), ", but the model gave ",
                        tensor.TypeString());
      }
      tensor = Reshape(tensor, *port.model_shape, *port.shape);
    }
    if (wanted.classes > 0) {
      SLUICE_ASSIGN_OR_RETURN(tensor,
                              Classify(tensor, wanted.classes, contract.is_batched(), port.labels));
    }
    chosen.push_back(
        {port.name, std::move(tensor), wanted.binary.value_or(request.binary_outputs)});
  }
  return chosen;
}

absl::StatusOr<InferRequest> BareRequest(const Contract& contract, std::string_view bytes) {
  const auto unfit = [] {
    return InvalidArgument(
        "a body without JSON needs a model of one input, with at most one free size");
  };
  if (contract.inputs.size() != 1 || !contract.inputs[0].shape) return unfit();
  const WirePort& port = contract.inputs[0];
  Shape shape = *port.shape;
  if (contract.is_batched()) shape[0] = 1;
  if (std::ranges::count(shape, -1) > 1) return unfit();
  const bool is_text = port.dtype == DType::kString;
  if (const auto free = std::ranges::find(shape, -1); free != shape.end()) {
    *free = 1;
    SLUICE_ASSIGN_OR_RETURN(const int64_t unit, ByteSize(port.dtype, shape));
    if (!is_text && unit > 0) *free = std::ssize(bytes) / unit;
  }
  SLUICE_ASSIGN_OR_RETURN(Tensor tensor, is_text ? CopyStrings(shape, {&bytes, 1})
                                                 : DecodeRaw(port.dtype, shape, bytes));
  return InferRequest{.inputs = {{port.name, std::move(tensor)}}, .binary_outputs = true};
}

}  // namespace sluice::serving
