#include "runtime/tensor/json.h"

#include <charconv>
#include <cmath>

#include "nlohmann/json.hpp"
#include "runtime/base/text.h"

namespace sluice {
namespace {

template <typename T>
void AppendElement(T value, std::string& out) {
  if constexpr (std::is_same_v<T, bool>) {
    out += value ? "true" : "false";
  } else if (std::isnan(value)) {
    out += "\"NaN\"";
  } else if (std::isinf(value)) {
    out += value > 0 ? "\"Infinity\"" : "\"-Infinity\"";
  } else {
    char buffer[32];  // The longest is -2.2250738585072014e-308, at 24.
    const std::string_view digits(buffer, std::to_chars(buffer, std::end(buffer), value).ptr);
    out += digits;
    // Otherwise readers would take it for an integer, and -0 would lose its sign.
    if (std::is_floating_point_v<T> && digits.find_first_of(".e") == digits.npos) out += ".0";
  }
}

// Calls `append` with the index of each element from `index` on, and returns the next.
template <typename Append>
int64_t AppendLists(int64_t index, std::span<const int64_t> dims, const Append& append,
                    std::string& out) {
  if (dims.empty()) {
    append(index);
    return index + 1;
  }
  out += '[';
  for (int64_t i = 0; i < dims.front(); ++i) {
    if (i > 0) out += ',';
    index = AppendLists(index, dims.subspan(1), append, out);
  }
  out += ']';
  return index;
}

void AppendElementAt(const Tensor& tensor, int64_t index, std::string& out) {
  const DType dtype = tensor.dtype();
  if (IsContainer(dtype)) return AppendJsonTensor(*tensor.items()[index], out);
  if (dtype == DType::kString) return AppendJsonString(tensor.data<std::string_view>()[index], out);
  if (IsPlain(dtype)) {
    return VisitDType(dtype, [&]<typename T>() { AppendElement(tensor.data<T>()[index], out); });
  }
  IsFloat(dtype) ? AppendElement(tensor.At<float>(index), out)
                 : AppendElement(tensor.At<int32_t>(index), out);
}

void AppendMap(const Tensor& keys, const Tensor& values, std::string& out) {
  const std::string_view quote = keys.dtype() == DType::kString ? "" : "\"";
  out += '{';
  for (int64_t i = 0; i < keys.size(); ++i) {
    if (i > 0) out += ',';
    out += quote;
    AppendElementAt(keys, i, out);
    out += quote;
    out += ':';
    AppendElementAt(values, i, out);
  }
  out += '}';
}

}  // namespace

void AppendJsonNumber(float value, std::string& out) { AppendElement(value, out); }
void AppendJsonNumber(double value, std::string& out) { AppendElement(value, out); }

void AppendJsonString(std::string_view text, std::string& out) {
  const nlohmann::json json = text;
  const auto dump = [&](bool only_ascii) {
    return json.dump(-1, ' ', only_ascii, nlohmann::json::error_handler_t::replace);
  };
  // JSON itself lets C1 controls and Unicode's line separators through, which would reach a
  // terminal or split a row of JSON Lines.
  const std::string readable = dump(false);
  out += IsPrintable(readable) ? readable : dump(true);
}

void AppendJsonTensor(const Tensor& tensor, std::string& out) {
  const Container container = OuterContainer(tensor.dtype());
  if (tensor.size() == 0) {
    out += container == Container::kOptional ? "null" : "[]";
  } else if (container == Container::kOptional) {
    AppendElementAt(tensor, 0, out);
  } else if (container == Container::kIntMap || container == Container::kStringMap) {
    AppendMap(*tensor.items()[0], *tensor.items()[1], out);
  } else {
    AppendLists(0, tensor.shape(), [&](int64_t i) { AppendElementAt(tensor, i, out); }, out);
  }
}

}  // namespace sluice
