#include "tests/conformance/onnx_case.h"

#include <cmath>
#include <string>
#include <vector>

#include "graph_engine/model.h"
#include "graph_engine/onnx/tensor_proto.h"
#include "graph_engine/testing/graphs.h"
#include "nlohmann/json.hpp"
#include "onnx/onnx-data.pb.h"
#include "runtime/base/file.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;

struct Tolerance {
  double relative = 1e-3;
  double absolute = 1e-7;
};

template <typename Proto>
absl::StatusOr<Proto> ReadProto(const fs::path& path) {
  SLUICE_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
  if (Proto proto; proto.ParseFromString(bytes)) return proto;
  return DataLoss(path.native(), " does not parse");
}

absl::StatusOr<Tensor> TakeSequence(onnx::SequenceProto& proto, DType dtype) {
  std::vector<Tensor> items;
  for (onnx::TensorProto& item : *proto.mutable_tensor_values()) {
    SLUICE_ASSIGN_OR_RETURN(items.emplace_back(), TakeTensor(item, {}));
  }
  return Tensor::FromItems(dtype, std::move(items));
}

// A file does not say which kind of value it holds.
absl::StatusOr<Tensor> ReadValue(const fs::path& path, DType dtype) {
  if (!IsContainer(dtype)) return ReadOnnxTensor(path);
  if (OuterContainer(dtype) == Container::kSequence) {
    SLUICE_ASSIGN_OR_RETURN(auto proto, ReadProto<onnx::SequenceProto>(path));
    return TakeSequence(proto, dtype);
  }
  SLUICE_ASSIGN_OR_RETURN(auto proto, ReadProto<onnx::OptionalProto>(path));
  if (!proto.has_tensor_value() && !proto.has_sequence_value()) return Tensor::FromItems(dtype, {});
  SLUICE_ASSIGN_OR_RETURN(Tensor item,
                          proto.has_tensor_value()
                              ? TakeTensor(*proto.mutable_tensor_value(), {})
                              : TakeSequence(*proto.mutable_sequence_value(), ItemType(dtype)));
  return Tensor::FromItems(dtype, {std::move(item)});
}

template <typename Expected, typename Found>
absl::Status Wrong(const Expected& expected, const Found& found) {
  return absl::FailedPreconditionError(absl::StrCat("expected ", expected, ", found ", found));
}

absl::Status CompareElement(const Tensor& actual, const Tensor& expected, int64_t i,
                            Tolerance tolerance) {
  if (expected.dtype() == DType::kString) {
    const std::string_view a = actual.data<std::string_view>()[i];
    const std::string_view e = expected.data<std::string_view>()[i];
    return a == e ? absl::OkStatus() : Wrong(e, a);
  }
  if (expected.dtype() == DType::kBFloat16) tolerance.relative = 0x1p-6;
  const auto a = actual.At<long double>(i);
  const auto e = expected.At<long double>(i);
  const bool close = IsFloat(expected.dtype()) && std::isfinite(e) &&
                     std::abs(a - e) <= tolerance.absolute + tolerance.relative * std::abs(e);
  if (close || a == e || (std::isnan(a) && std::isnan(e))) return absl::OkStatus();
  return Wrong(expected.At<double>(i), actual.At<double>(i));
}

absl::Status Compare(const Tensor& actual, const Tensor& expected, Tolerance tolerance) {
  if (!SameType(actual, expected)) return Wrong(expected.TypeString(), actual.TypeString());
  for (int64_t i = 0; i < expected.size(); ++i) {
    const absl::Status status = IsContainer(expected.dtype())
                                    ? Compare(*actual.items()[i], *expected.items()[i], tolerance)
                                    : CompareElement(actual, expected, i, tolerance);
    if (!status.ok()) return Annotate(status, "element ", i);
  }
  return absl::OkStatus();
}

// The files of the outputs are `prefix` and a number.
absl::Status Check(const Model& model, const std::vector<Tensor>& inputs, const std::string& prefix,
                   Tolerance tolerance = {}) {
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> results, RunOnce(model, inputs));
  for (size_t i = 0; i < results.size(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(const Tensor expected,
                            ReadValue(absl::StrCat(prefix, i, ".pb"), results[i].dtype()));
    SLUICE_RETURN_IF_ERROR(Annotate(Compare(results[i], expected, tolerance), "output ", i));
  }
  return absl::OkStatus();
}

absl::Status RunDataSet(onnx::ModelProto proto, const fs::path& data, bool as_weights) {
  onnx::GraphProto& graph = *proto.mutable_graph();
  std::vector<fs::path> files;
  for (int i = 0; fs::exists(data / absl::StrCat("input_", i, ".pb")); ++i) {
    files.push_back(data / absl::StrCat("input_", i, ".pb"));
    if (!as_weights || i == 0 || !graph.input(i).type().has_tensor_type()) continue;
    SLUICE_ASSIGN_OR_RETURN(*graph.add_initializer(), ReadProto<onnx::TensorProto>(files.back()));
    graph.mutable_initializer()->rbegin()->set_name(graph.input(i).name());
    files.pop_back();
  }
  SLUICE_ASSIGN_OR_RETURN(const Model model, Model::Parse(proto.SerializeAsString(), "model"));
  std::vector<Tensor> inputs(files.size());
  for (size_t i = 0; i < inputs.size() && i < model.inputs().size(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(inputs[i], ReadValue(files[i], model.inputs()[i].type.dtype));
  }
  return Check(model, inputs, data / "output_");
}

}  // namespace

absl::Status RunCase(const fs::path& folder, bool as_weights) {
  SLUICE_ASSIGN_OR_RETURN(const auto proto, ReadProto<onnx::ModelProto>(folder / "model.onnx"));
  absl::Status status = Internal("there is no data set");
  for (const fs::path& data : fs::directory_iterator(folder)) {
    if (fs::is_directory(data))
      SLUICE_RETURN_IF_ERROR(status = RunDataSet(proto, data, as_weights));
  }
  return status;
}

absl::Status RunLightCase(const fs::path& description) {
  SLUICE_ASSIGN_OR_RETURN(const std::string text, ReadFile(description));
  const auto json = nlohmann::json::parse(text);
  const std::string stem = description.parent_path().parent_path().parent_path() / "light" /
                           ("light_" + json["model_name"].get<std::string>());
  SLUICE_ASSIGN_OR_RETURN(const Model model, Model::Load(stem + ".onnx"));
  SLUICE_ASSIGN_OR_RETURN(const Tensor ramp,
                          Tensor::Allocate(DType::kFloat32, *model.inputs()[0].type.StaticShape()));
  for (int64_t i = 0; i < ramp.size(); ++i) ramp.data<float>()[i] = 1.0 * i / ramp.size();
  return Check(model, {ramp}, stem + "_output_", {json["rtol"], json["atol"]});
}

}  // namespace sluice
