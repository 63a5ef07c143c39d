#include "debugger/core/value_text.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/str_join.h"
#include "google/protobuf/text_format.h"
#include "graph_engine/trace/ms_graph.h"
#include "runtime/base/status.h"
#include "runtime/tensor/json.h"

namespace sluice::debugger {
namespace {

using google::protobuf::TextFormat;

struct PythonFloats final : TextFormat::FastFieldValuePrinter {
  template <typename T>
  static void Print(T value, TextFormat::BaseTextGenerator* out) {
    std::string text = std::isfinite(value) ? "" : absl::StrCat(value);
    if (text.empty()) AppendJsonNumber(value, text);
    out->PrintString(text);
  }
  void PrintFloat(float value, TextFormat::BaseTextGenerator* out) const override {
    Print(value, out);
  }
  void PrintDouble(double value, TextFormat::BaseTextGenerator* out) const override {
    Print(value, out);
  }
};

}  // namespace

std::string ValueText(const ms::Value& value) {
  static const TextFormat::Printer& printer = *[] {
    auto* made = new TextFormat::Printer;
    made->SetDefaultFieldValuePrinter(new PythonFloats);
    made->SetHideUnknownFields(true);
    return made;
  }();
  std::string text;
  return printer.PrintToString(value, &text) ? text : "";
}

std::string TypeText(const ms::Type& type) {
  const std::string& name = ms::DataType_Name(type.data_type());
  if (type.has_tensor_type())
    return absl::StrCat(name, "[", ms::DataType_Name(type.tensor_type().elem_type()), "]");
  if (!type.has_sequence_type()) return name;
  const auto quoted = [](std::string* out, const ms::Type& item) {
    const std::string text = TypeText(item);
    const char* quote = text.find('\'') == text.npos ? "'" : "\"";
    absl::StrAppend(out, quote, text, quote);
  };
  return absl::StrCat(name, "[", absl::StrJoin(type.sequence_type().elem_types(), ", ", quoted),
                      "]");
}

std::vector<Shape> ShapesOf(const ms::Type& type) {
  std::vector<Shape> shapes;
  for (const ms::Type& item : type.sequence_type().elem_types()) {
    std::ranges::copy(ShapesOf(item), std::back_inserter(shapes));
  }
  if (type.has_sequence_type()) return shapes;
  Shape& shape = shapes.emplace_back();
  for (const auto& size : type.tensor_type().shape().dim()) shape.push_back(size.size());
  return shapes;
}

std::string ShapesText(const std::vector<Shape>& shapes) {
  const auto list = [](std::string* out, const Shape& shape) {
    absl::StrAppend(out, "[", absl::StrJoin(shape, ", "), "]");
  };
  return absl::StrCat("[", absl::StrJoin(shapes, ", ", list), "]");
}

absl::StatusOr<Tensor> TensorOf(const ms::Tensor& message) {
  const std::string& bytes = message.tensor_content();
  const std::optional<DType> dtype = FromMsType(message.data_type());
  if (!dtype) return absl::NotFoundError("the program does not have it");
  Shape shape(message.dims().begin(), message.dims().end());
  if (shape == Shape{0} && !bytes.empty()) shape.clear();
  SLUICE_ASSIGN_OR_RETURN(const int64_t size, ByteSize(*dtype, shape));
  if (size != std::ssize(bytes)) {
    if (bytes.empty()) return absl::NotFoundError("the program does not have it");
    return DataLoss("expected ", size, " bytes for ", *dtype, ShapeToString(shape), ", found ",
                    bytes.size());
  }
  SLUICE_ASSIGN_OR_RETURN(Tensor tensor, Tensor::Allocate(*dtype, shape));
  std::ranges::transform(bytes, tensor.bytes(), [&](char byte) {
    return static_cast<std::byte>(*dtype == DType::kBool ? byte != 0 : byte);
  });
  return tensor;
}

Tensor TensorOf(const ms::Value& value) {
  if (value.has_bool_val()) return Tensor::From<bool>({}, {value.bool_val()});
  if (value.has_int_val()) return Tensor::From<int64_t>({}, {value.int_val()});
  if (value.has_uint_val()) return Tensor::From<uint64_t>({}, {value.uint_val()});
  if (value.has_float_val()) return Tensor::From<float>({}, {value.float_val()});
  if (value.has_double_val()) return Tensor::From<double>({}, {value.double_val()});
  return TensorOf(value.tensor_val()).value_or(Tensor());
}

}  // namespace sluice::debugger
