#include "graph_engine/ir/printer.h"

#include <algorithm>
#include <format>
#include <string_view>
#include <vector>

#include "absl/functional/overload.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "runtime/tensor/convert.h"

namespace sluice {
namespace {

constexpr int64_t kMaxPrintedElements = 16;

std::string Quoted(std::string_view text) { return absl::StrCat("\"", absl::CEscape(text), "\""); }

std::string PrintName(std::string_view name) {
  const bool plain =
      !name.empty() && name != "_" && name != "return" && std::ranges::all_of(name, [](char c) {
        return absl::ascii_isalnum(c) || c == '_' || c == '.' || c == '/';
      });
  return plain ? std::string(name) : Quoted(name);
}

// Always with a point or a letter, which tells it from an integer.
std::string PrintFloat(float value) {
  const std::string text = std::format("{}", value);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

template <typename Items, typename Print>
std::string List(const Items& items, Print print, std::string_view separator = ", ") {
  return absl::StrJoin(items, separator,
                       [&](std::string* out, auto& item) { *out += print(item); });
}

std::string PrintInput(const Value* input) {
  const auto print_dim = [](const Dim& dim) {
    return dim.is_constant() || dim.is_unknown() ? dim.ToString() : PrintName(dim.ToString());
  };
  const TensorType& type = input->type;
  return absl::StrCat(PrintName(input->name()), ": ", PrintName(DTypeName(type.dtype)), "[",
                      type.dims ? List(*type.dims, print_dim, ",") : "...", "]");
}

std::string PrintAttribute(const Attribute& attribute) {
  return std::visit(absl::Overload{
                        [](int64_t number) { return absl::StrCat(number); },
                        [](float number) { return PrintFloat(number); },
                        [](const std::string& text) { return Quoted(text); },
                        [](const Shape& numbers) { return ShapeToString(numbers); },
                        [](const std::vector<float>& numbers) {
                          return absl::StrCat("[", List(numbers, PrintFloat, ","), "]");
                        },
                        [](const std::vector<std::string>& texts) {
                          return absl::StrCat("[", List(texts, Quoted, ","), "]");
                        },
                        [](const Tensor& tensor) { return PrintTensor(tensor); },
                        [](const std::shared_ptr<Graph>& graph) {
                          const std::string text = PrintGraph(*graph);
                          return absl::StrReplaceAll(text.substr(0, text.size() - 1),
                                                     {{"\n", "\n  "}});
                        },
                    },
                    attribute);
}

std::string PrintValue(const Value* value) { return value ? PrintName(value->name()) : "_"; }

}  // namespace

std::string PrintTensor(const Tensor& tensor) {
  if (tensor.size() > kMaxPrintedElements) return tensor.TypeString() + " {...}";
  if (IsContainer(tensor.dtype())) {
    return absl::StrCat(tensor.TypeString(), " {",
                        List(tensor.items(), [](const Tensor* item) { return PrintTensor(*item); }),
                        "}");
  }
  if (tensor.dtype() == DType::kString) {
    return absl::StrCat(tensor.TypeString(), " {", List(tensor.values<std::string_view>(), Quoted),
                        "}");
  }
  const Tensor plain = IsPlain(tensor.dtype()) ? tensor : *ConvertTensor(tensor, DType::kFloat32);
  return VisitDType(plain.dtype(), [&]<typename T>() {
    return absl::StrCat(tensor.TypeString(), " {",
                        List(plain.values<T>(), [](T x) { return std::format("{}", +x); }), "}");
  });
}

std::string PrintAttributes(const Attributes& attributes) {
  if (attributes.empty()) return "";
  const auto print = [](const auto& named) {
    return absl::StrCat(PrintName(named.first), "=", PrintAttribute(named.second));
  };
  return absl::StrCat("{", List(attributes, print), "}");
}

std::string PrintGraph(const Graph& graph) {
  std::string text = absl::StrCat("graph(", List(graph.inputs(), PrintInput), ") {\n");
  absl::flat_hash_set<const Value*> printed;
  const auto define = [&](const Value* value) {
    if (value && value->is_constant() && printed.insert(value).second) {
      absl::StrAppend(&text, "  ", PrintValue(value), " = ", PrintTensor(value->constant()), "\n");
    }
  };
  for (const Node& node : graph.nodes()) {
    std::ranges::for_each(node.inputs, define);
    const std::string types = List(node.outputs, [](Value* v) { return v->type.ToString(); });
    absl::StrAppend(&text, "  ", List(node.outputs, PrintValue), " = ", PrintName(node.op), "(",
                    List(node.inputs, PrintValue), ")", node.attributes.empty() ? "" : " ",
                    PrintAttributes(node.attributes), "  # ", absl::CEscape(types),
                    node.origins.empty() ? "" : " from ", List(node.origins, PrintName), "\n");
  }
  for (const Graph::Output& output : graph.outputs()) define(output.value);
  const auto print_output = [](const Graph::Output& output) { return PrintValue(output.value); };
  return absl::StrCat(text, "  return ", List(graph.outputs(), print_output), "\n}\n");
}

}  // namespace sluice
