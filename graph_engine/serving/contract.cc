#include "graph_engine/serving/contract.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "graph_engine/serving/infer.h"
#include "graph_engine/serving/wire_tensor.h"
#include "runtime/base/status.h"
#include "runtime/batching/rows.h"
#include "runtime/batching/session_desc.h"
#include "runtime/tensor/convert.h"

namespace sluice::serving {
namespace {

using batching::TensorSpec;
using Control = wire::SequenceBatching::Control;

absl::StatusOr<size_t> IndexOf(std::span<const TensorSpec> specs, const std::string& name) {
  const auto found = std::ranges::find(specs, name, &TensorSpec::name);
  if (found == specs.end()) return InvalidArgument("the model has none of that name");
  return found - specs.begin();
}

// Whether the free sizes of one can be carried over to the other.
bool CanReshape(Shape a, Shape b) {
  if (absl::erase_if(a, [](int64_t size) { return size == -1; }) !=
      absl::erase_if(b, [](int64_t size) { return size == -1; })) {
    return false;
  }
  const absl::StatusOr<int64_t> size = ByteSize(DType::kBool, a);
  return size.ok() && size == ByteSize(DType::kBool, b);
}

template <typename Declared>
absl::StatusOr<WirePort> DeclaredPort(const Declared& declared, std::span<const TensorSpec> specs,
                                      bool is_batched) {
  SLUICE_ASSIGN_OR_RETURN(const size_t index, IndexOf(specs, declared.name()));
  const TensorSpec& spec = specs[index];
  if (declared.data_type() != wire::TYPE_INVALID &&
      FromConfigType(declared.data_type()) != spec.dtype) {
    return InvalidArgument("data_type is ", DataType_Name(declared.data_type()),
                           ", but the model's is ", spec.dtype);
  }
  WirePort port = {spec.name, index, spec.dtype, spec.shape};
  if (declared.dims().empty()) return port;
  const auto whole = [&](const auto& dims) {
    Shape shape(is_batched ? 1 : 0, -1);
    shape.insert(shape.end(), dims.begin(), dims.end());
    return shape;
  };
  port.shape = whole(declared.dims());
  if (declared.has_reshape() || spec.shape == Shape()) {
    port.model_shape = whole(declared.reshape().shape());
    if (!CanReshape(*port.shape, *port.model_shape)) {
      return InvalidArgument("dims ", ShapeToString(*port.shape), " cannot be reshaped to ",
                             ShapeToString(*port.model_shape));
    }
  }
  const Shape& shape = port.model_shape ? *port.model_shape : *port.shape;
  const auto agree = [](int64_t a, int64_t b) { return a == b || a == -1 || b == -1; };
  if (spec.shape &&
      (!std::ranges::equal(shape, *spec.shape, agree) || (is_batched && spec.batch_axis != 0))) {
    return InvalidArgument(is_batched ? "with max_batch_size, " : "", "dims come to ",
                           ShapeToString(shape), ", but the model's are ",
                           ShapeToString(*spec.shape));
  }
  return port;
}

template <typename Declared>
void Declare(const WirePort& port, bool is_batched, Declared& declared) {
  declared.set_name(port.name);
  declared.set_data_type(static_cast<wire::DataType>(ConfigTypeOf(port.dtype)));
  const Shape shape = port.shape.value_or(Shape(is_batched ? 2 : 1, -1));
  declared.mutable_dims()->Assign(shape.begin() + (is_batched && !shape.empty()), shape.end());
}

absl::StatusOr<ControlInput> ReadControl(const wire::SequenceBatching::ControlInput& declared,
                                         std::span<const TensorSpec> specs) {
  SLUICE_ASSIGN_OR_RETURN(const size_t index, IndexOf(specs, declared.name()));
  if (declared.control_size() != 1) return InvalidArgument("expected one control");
  const Control& control = declared.control(0);
  SLUICE_ASSIGN_OR_RETURN(const Tensor zeros, batching::Zeros(specs[index]));
  if (zeros.size() != 1) return InvalidArgument("expected one element, found ", zeros.TypeString());
  ControlInput result = {index, control.kind(), zeros};
  if (control.kind() == Control::CONTROL_SEQUENCE_CORRID) return result;
  std::vector<double> values(control.int32_false_true().begin(), control.int32_false_true().end());
  std::ranges::copy(control.fp32_false_true(), std::back_inserter(values));
  std::ranges::copy(control.bool_false_true(), std::back_inserter(values));
  if (values.size() != 2) return InvalidArgument("expected a value for false and one for true");
  SLUICE_ASSIGN_OR_RETURN(result.no,
                          ConvertTensor(Tensor::From(zeros.shape(), {values[0]}), zeros.dtype()));
  SLUICE_ASSIGN_OR_RETURN(result.yes,
                          ConvertTensor(Tensor::From(zeros.shape(), {values[1]}), zeros.dtype()));
  return result;
}

absl::StatusOr<batching::Carry> ReadState(const wire::SequenceBatching::State& state,
                                          const ModelFolder& folder, Contract& contract) {
  const std::optional<int64_t> rows = contract.is_batched() ? std::optional(1) : std::nullopt;
  Tensor initial;
  if (state.initial_state_size() > 0) {
    const auto& given = state.initial_state(0);
    SLUICE_ASSIGN_OR_RETURN(
        initial,
        TensorFromConfig(given.data_type(), given.dims(), rows, folder,
                         given.has_data_file() ? "initial_state/" + given.data_file() : ""));
  } else if (!state.dims().empty()) {
    SLUICE_ASSIGN_OR_RETURN(initial,
                            TensorFromConfig(state.data_type(), state.dims(), rows, folder, ""));
  }
  return batching::Carry::Find(contract.signature, state.input_name(), state.output_name(),
                               initial);
}

absl::Status AddSequence(const ModelFolder& folder, Contract& contract) {
  const wire::SequenceBatching& sequence = contract.config.sequence_batching();
  for (const auto& control : sequence.control_input()) {
    SLUICE_ASSIGN_OR_RETURN(contract.controls.emplace_back(),
                            Annotate(ReadControl(control, contract.signature.inputs),
                                     "control_input ", Quote(control.name())));
  }
  for (const auto& state : sequence.state()) {
    SLUICE_ASSIGN_OR_RETURN(batching::Carry carry, Annotate(ReadState(state, folder, contract),
                                                            "state ", Quote(state.input_name())));
    contract.carries.push_back(std::move(carry));
  }
  return absl::OkStatus();
}

absl::Status AddInputs(Contract& contract) {
  const std::vector<TensorSpec>& specs = contract.signature.inputs;
  for (const wire::Input& input : contract.config.input()) {
    SLUICE_ASSIGN_OR_RETURN(
        WirePort port,
        Annotate(DeclaredPort(input, specs, contract.is_batched()), "input ", Quote(input.name())));
    contract.inputs.push_back(std::move(port));
  }
  for (size_t i = 0; i < specs.size(); ++i) {
    const auto uses = std::ranges::count(contract.inputs, i, &WirePort::index) +
                      std::ranges::count(contract.controls, i, &ControlInput::index) +
                      std::ranges::count(contract.carries, i, &batching::Carry::input);
    if (uses > 1) return InvalidArgument("input ", Quote(specs[i].name), " is there twice");
    if (WireTypeName(specs[i].dtype).empty()) {
      return Unimplemented("input ", Quote(specs[i].name), " is ", specs[i].dtype,
                           ", which the protocol cannot carry");
    }
    if (uses == 0) contract.inputs.push_back({specs[i].name, i, specs[i].dtype, specs[i].shape});
  }
  return absl::OkStatus();
}

absl::Status AddOutputs(const ModelFolder& folder, Contract& contract) {
  const std::vector<TensorSpec>& specs = contract.signature.outputs;
  for (const wire::Output& output : contract.config.output()) {
    SLUICE_ASSIGN_OR_RETURN(WirePort port,
                            Annotate(DeclaredPort(output, specs, contract.is_batched()), "output ",
                                     Quote(output.name())));
    if (WireTypeName(port.dtype).empty()) {
      return Unimplemented("output ", Quote(port.name), " is ", port.dtype,
                           ", which the protocol cannot carry");
    }
    if (!output.label_filename().empty()) {
      SLUICE_ASSIGN_OR_RETURN(const std::string text, folder.ReadText(output.label_filename()));
      for (const std::string_view line : absl::StrSplit(text, '\n')) {
        port.labels.emplace_back(absl::StripSuffix(line, "\r"));
      }
    }
    contract.outputs.push_back(std::move(port));
  }
  for (size_t i = 0; i < specs.size() && contract.config.output().empty(); ++i) {
    if (WireTypeName(specs[i].dtype).empty()) {
      contract.notes.push_back(absl::StrCat("output ", Quote(specs[i].name),
                                            " is left out, as the protocol cannot carry ",
                                            specs[i].dtype));
    } else if (std::ranges::count(contract.carries, i, &batching::Carry::output) == 0) {
      contract.outputs.push_back({specs[i].name, i, specs[i].dtype, specs[i].shape});
    }
  }
  if (contract.outputs.empty())
    return Unimplemented("it has no output that the protocol can carry");
  return absl::OkStatus();
}

absl::Status ChooseBatching(Contract& contract) {
  wire::Config& config = contract.config;
  const batching::Signature& signature = contract.signature;
  if (config.max_batch_size() > 0) {
    if (std::ranges::none_of(signature.inputs,
                             [](auto& spec) { return spec.batch_axis.has_value(); })) {
      return InvalidArgument("max_batch_size is set, but no input has a free size");
    }
    contract.merged_rows = config.max_batch_size();
  } else if (signature.obstacle_to_merging.empty()) {
    contract.merged_rows = batching::kDefaultBatchSize;
  } else {
    contract.notes.push_back("requests are not merged: " + signature.obstacle_to_merging);
    return absl::OkStatus();
  }
  // A config that gives dims has said whether they include the batch.
  if (config.max_batch_size() == 0 && config.input_size() + config.output_size() > 0) {
    return absl::OkStatus();
  }
  const auto rows_first = [](const std::vector<WirePort>& ports,
                             std::span<const TensorSpec> specs) {
    return std::ranges::all_of(ports,
                               [&](auto& port) { return specs[port.index].batch_axis == 0; });
  };
  const bool can_say = rows_first(contract.inputs, signature.inputs) &&
                       rows_first(contract.outputs, signature.outputs);
  if (can_say && config.max_batch_size() > 0) contract.most_rows = config.max_batch_size();
  config.set_max_batch_size(can_say ? static_cast<int32_t>(contract.merged_rows) : 0);
  return absl::OkStatus();
}

void Complete(Contract& contract) {
  wire::Config& config = contract.config;
  config.set_platform("onnxruntime_onnx");
  config.set_backend("onnxruntime");
  if (!config.has_version_policy())
    config.mutable_version_policy()->mutable_latest()->set_num_versions(1);
  if (contract.is_batched() && !config.has_sequence_batching()) config.mutable_dynamic_batching();
  for (int i = 0; i < std::ssize(contract.inputs); ++i) {
    Declare(contract.inputs[i], contract.is_batched(),
            i < config.input_size() ? *config.mutable_input(i) : *config.add_input());
  }
  for (int i = 0; i < std::ssize(contract.outputs); ++i) {
    Declare(contract.outputs[i], contract.is_batched(),
            i < config.output_size() ? *config.mutable_output(i) : *config.add_output());
  }
}

}  // namespace

absl::StatusOr<Contract> Contract::Make(wire::Config config, batching::Signature signature,
                                        const ModelFolder& folder) {
  Contract contract = {std::move(config), std::move(signature)};
  SLUICE_RETURN_IF_ERROR(AddSequence(folder, contract));
  SLUICE_RETURN_IF_ERROR(AddInputs(contract));
  SLUICE_RETURN_IF_ERROR(AddOutputs(folder, contract));
  SLUICE_RETURN_IF_ERROR(ChooseBatching(contract));
  Complete(contract);
  return contract;
}

absl::StatusOr<Tensor> TensorFromConfig(wire::DataType type, std::span<const int64_t> dims,
                                        std::optional<int64_t> rows, const ModelFolder& folder,
                                        const std::string& file) {
  const std::optional<DType> dtype = FromConfigType(type);
  if (!dtype) return InvalidArgument("it has no data_type");
  Shape shape(dims.begin(), dims.end());
  if (rows) shape.insert(shape.begin(), *rows);
  if (file.empty()) return batching::Zeros({"", *dtype, shape});
  SLUICE_ASSIGN_OR_RETURN(const std::string one_row, folder.Read(file));
  if (rows) shape[0] = 1;
  SLUICE_ASSIGN_OR_RETURN(const Tensor row, Annotate(DecodeRaw(*dtype, shape, one_row), file));
  if (rows.value_or(1) == 1) return row;
  SLUICE_ASSIGN_OR_RETURN(const Tensor all, batching::Concatenate(std::vector(*rows, &row), 0));
  return all.Clone();
}

}  // namespace sluice::serving
