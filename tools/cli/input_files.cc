#include "tools/cli/input_files.h"

#include <algorithm>
#include <memory>
#include <span>
#include <string_view>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "gflags/gflags.h"
#include "graph_engine/ir/tensor_type.h"
#include "graph_engine/onnx/tensor_proto.h"
#include "graph_engine/scoring/cast.h"
#include "runtime/base/status.h"
#include "runtime/tensor/npy.h"

DEFINE_string(input, "", "Takes inputs from .npy or ONNX .pb files");

namespace sluice::cli {
namespace {

absl::Status ParseInputList(std::string_view text, InputFiles& files) {
  std::string* path = nullptr;
  for (const std::string_view item : absl::StrSplit(text, ',')) {
    const size_t equals = item.find('=');
    if (equals == item.npos && path != nullptr && !item.empty()) {
      absl::StrAppend(path, ",", item);  // The comma was part of the path.
      continue;
    }
    if (equals == item.npos || equals == 0 || equals + 1 == item.size()) {
      return UsageError("--input: expected NAME=FILE,..., found \"", text, "\"");
    }
    const auto [file, is_new] = files.emplace(item.substr(0, equals), item.substr(equals + 1));
    if (!is_new) return UsageError("--input: \"", file->first, "\" is given twice");
    path = &file->second;
  }
  return absl::OkStatus();
}

absl::Status NoSuchInput(const Model& model, std::string_view name) {
  const std::string inputs =
      absl::StrJoin(model.inputs(), ", ", [](std::string* out, const Port& port) {
        absl::StrAppend(out, port.name, " ", port.type.ToString());
      });
  return InvalidArgument(model.name(), ": no input \"", name, "\"; found ",
                         inputs.empty() ? "none" : inputs);
}

// Makes of a file's tensor what no .npy file can hold. Any other mismatch is the engine's to
// report.
absl::StatusOr<Tensor> Adapt(const Tensor& tensor, DType dtype) {
  if (IsNarrow(dtype) && dtype != DType::kFloat16) return CastWithoutLoss(tensor, dtype);
  const Container container = OuterContainer(dtype);
  if (container == Container::kNone) return tensor;
  std::vector<Tensor> items;
  if (container == Container::kOptional) {
    items.push_back(tensor);
  } else if (container != Container::kSequence) {
    return Unimplemented("a file cannot give a ", dtype);
  } else if (tensor.rank() == 0 || (tensor.size() == 0 && tensor.dim(0) > 0)) {
    return InvalidArgument("expected the items of a ", dtype, " along a first axis, found ",
                           tensor.TypeString());
  } else {
    const auto owner = std::make_shared<Tensor>(tensor);
    for (int64_t i = 0; i < tensor.dim(0); ++i) {
      items.emplace_back(tensor.dtype(), Shape(tensor.shape().begin() + 1, tensor.shape().end()),
                         tensor.bytes() + tensor.byte_size() / tensor.dim(0) * i, owner);
    }
  }
  for (Tensor& item : items) {
    SLUICE_ASSIGN_OR_RETURN(item, Adapt(item, ItemType(dtype)));
  }
  return Tensor::FromItems(dtype, std::move(items));
}

}  // namespace

absl::StatusOr<InputFiles> ReadInputFlag(const Invocation& invocation) {
  InputFiles files;
  for (const std::string& list : invocation.All(kInputFlag.name)) {
    SLUICE_RETURN_IF_ERROR(ParseInputList(list, files));
  }
  return files;
}

absl::StatusOr<std::vector<Tensor>> ReadInputFiles(const Model& model, const InputFiles& files) {
  const std::span<const Port> ports = model.inputs();
  std::vector<Tensor> tensors(ports.size());
  for (const auto& [name, path] : files) {
    const auto port = std::ranges::find(ports, name, &Port::name);
    if (port == ports.end()) return NoSuchInput(model, name);
    SLUICE_ASSIGN_OR_RETURN(const Tensor tensor,
                            path.ends_with(".pb") ? ReadOnnxTensor(path) : ReadNpy(path));
    SLUICE_ASSIGN_OR_RETURN(tensors[port - ports.begin()],
                            Annotate(Adapt(tensor, port->type.dtype), path));
  }
  for (size_t i = 0; i < ports.size(); ++i) {
    const DType dtype = ports[i].type.dtype;
    if (tensors[i].has_data() || OuterContainer(dtype) != Container::kOptional) continue;
    SLUICE_ASSIGN_OR_RETURN(tensors[i], Tensor::FromItems(dtype, {}));
  }
  return tensors;
}

absl::Status MentionFiles(const absl::Status& error, const InputFiles& files) {
  if (files.empty()) return error;
  return {error.code(), absl::StrCat(error.message(), " (with ",
                                     absl::StrJoin(files, ", ", absl::PairFormatter("=")), ")")};
}

}  // namespace sluice::cli
