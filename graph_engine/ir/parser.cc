#include "graph_engine/ir/parser.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "runtime/base/status.h"
#include "runtime/tensor/convert.h"

namespace sluice {
namespace {

bool IsWordCharacter(char c) {
  return absl::ascii_isalnum(c) || std::string_view("_./-+").find(c) != std::string_view::npos;
}

class Parser {
 public:
  Parser(std::string_view text, const std::function<void(const Tensor&)>& fill)
      : text_(text), rest_(text), fill_(fill) {
    Advance();
  }

  absl::StatusOr<Graph> ParseAll() {
    absl::StatusOr<Graph> graph = ParseGraph();
    if (graph.ok() && !token_.empty()) graph = Expected("the end");
    return Annotate(std::move(graph), "line ", 1 + std::count(text_.begin(), token_.begin(), '\n'));
  }

 private:
  // Returns the current token, and moves to the next: a word, a quoted string or one character.
  std::string_view Advance() {
    while ((rest_ = absl::StripLeadingAsciiWhitespace(rest_)).starts_with('#')) {
      rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
    }
    size_t length = std::ranges::find_if_not(rest_, IsWordCharacter) - rest_.begin();
    if (rest_.starts_with('"')) {
      for (length = 1; length < rest_.size() && rest_[length] != '"';) {
        length += rest_[length] == '\\' ? 2 : 1;
      }
      ++length;
    }
    const std::string_view next = rest_.substr(0, std::max<size_t>(length, 1));
    rest_.remove_prefix(next.size());
    return std::exchange(token_, next);
  }

  absl::Status Expected(std::string_view what) const {
    return InvalidArgument("expected ", what, ", found '", token_, "'");
  }

  bool Accept(std::string_view token) { return token_ == token && (Advance(), true); }

  absl::Status Expect(std::string_view token) {
    return Accept(token) ? absl::OkStatus() : Expected(absl::StrCat("'", token, "'"));
  }

  // Items between commas, up to `closer`.
  absl::Status ParseList(std::string_view closer, absl::FunctionRef<absl::Status()> parse_item) {
    if (Accept(closer)) return absl::OkStatus();
    do {
      SLUICE_RETURN_IF_ERROR(parse_item());
    } while (Accept(","));
    return Expect(closer);
  }

  absl::StatusOr<std::string> ParseName() {
    if (!token_.empty() && IsWordCharacter(token_[0])) return std::string(Advance());
    std::string name;
    if (token_.size() < 2 || token_[0] != '"' ||
        !absl::CUnescape(token_.substr(1, token_.size() - 2), &name)) {
      return Expected("a name");
    }
    Advance();
    return name;
  }

  template <typename T>
  absl::StatusOr<T> ParseNumber() {
    using Wide = std::conditional_t<std::is_same_v<T, uint64_t>, uint64_t, int64_t>;
    if constexpr (std::is_floating_point_v<T>) {
      double number = 0;
      if (absl::SimpleAtod(token_, &number)) return Advance(), static_cast<T>(number);
    } else if (Wide number = 0; absl::SimpleAtoi(token_, &number)) {
      return Advance(), static_cast<T>(number);
    }
    return Expected("a number");
  }

  absl::StatusOr<TensorType> ParseType() {
    const std::optional<DType> dtype =
        DTypeFromName(absl::StripSuffix(absl::StripPrefix(token_, "\""), "\""));
    if (!dtype) return Expected("a type");
    Advance();
    SLUICE_RETURN_IF_ERROR(Expect("["));
    TensorType type = {*dtype};
    if (!Accept("...")) type.dims.emplace();
    SLUICE_RETURN_IF_ERROR(!type.dims ? Expect("]") : ParseList("]", [&]() -> absl::Status {
      if (absl::StatusOr<int64_t> size = ParseNumber<int64_t>(); size.ok()) {
        type.dims->push_back(*size);
      } else if (Accept("?")) {
        type.dims->push_back(Dim::Unknown());
      } else {
        SLUICE_ASSIGN_OR_RETURN(const std::string name, ParseName());
        type.dims->push_back(Dim::Symbol(name));
      }
      return absl::OkStatus();
    }));
    return type;
  }

  // Quoted strings, up to `closer`.
  absl::StatusOr<std::vector<std::string>> ParseStrings(std::string_view closer) {
    std::vector<std::string> texts;
    SLUICE_RETURN_IF_ERROR(ParseList(closer, [&]() -> absl::Status {
      SLUICE_ASSIGN_OR_RETURN(texts.emplace_back(), ParseName());
      return absl::OkStatus();
    }));
    return texts;
  }

  absl::StatusOr<Tensor> ParseTensor() {
    SLUICE_ASSIGN_OR_RETURN(const TensorType type, ParseType());
    if (!type.StaticShape() || IsContainer(type.dtype)) {
      return InvalidArgument("a constant cannot be ", type.ToString());
    }
    SLUICE_RETURN_IF_ERROR(Expect("{"));
    if (type.dtype == DType::kString) {
      SLUICE_ASSIGN_OR_RETURN(std::vector<std::string> texts, ParseStrings("}"));
      return Tensor::FromStrings(*type.StaticShape(), std::move(texts));
    }
    const DType plain = IsPlain(type.dtype) ? type.dtype : DType::kFloat32;
    SLUICE_ASSIGN_OR_RETURN(const Tensor tensor, Tensor::Allocate(plain, *type.StaticShape()));
    if (fill_ && Accept("...")) {
      fill_(tensor);
    } else {
      for (int64_t i = 0; i < tensor.size(); ++i) {
        if (i > 0) SLUICE_RETURN_IF_ERROR(Expect(","));
        SLUICE_RETURN_IF_ERROR(VisitDType(plain, [&]<typename T>() -> absl::Status {
          SLUICE_ASSIGN_OR_RETURN(tensor.data<T>()[i], ParseNumber<T>());
          return absl::OkStatus();
        }));
      }
    }
    SLUICE_RETURN_IF_ERROR(Expect("}"));
    return ConvertTensor(tensor, type.dtype);
  }

  absl::StatusOr<Attribute> ParseNumberList() {
    Shape integers;
    std::vector<float> floats;
    SLUICE_RETURN_IF_ERROR(ParseList("]", [&]() -> absl::Status {
      if (int64_t integer = 0; absl::SimpleAtoi(token_, &integer)) integers.push_back(integer);
      SLUICE_ASSIGN_OR_RETURN(floats.emplace_back(), ParseNumber<float>());
      return absl::OkStatus();
    }));
    return integers.size() == floats.size() ? Attribute(integers) : Attribute(floats);
  }

  absl::StatusOr<Attribute> ParseAttribute() {
    if (token_.starts_with('"')) return ParseName();
    if (DTypeFromName(token_)) return ParseTensor();
    if (Accept("[")) {
      if (token_.starts_with('"')) return ParseStrings("]");
      return ParseNumberList();
    }
    if (token_ == "graph") {
      SLUICE_ASSIGN_OR_RETURN(Graph graph, ParseGraph());
      return std::make_shared<Graph>(std::move(graph));
    }
    if (absl::StatusOr<int64_t> integer = ParseNumber<int64_t>(); integer.ok()) return *integer;
    return ParseNumber<float>();
  }

  absl::StatusOr<Value*> ParseUse(const Graph& graph) {
    SLUICE_ASSIGN_OR_RETURN(const std::string name, ParseName());
    if (Value* value = graph.Find(name)) return value;
    return InvalidArgument("'", name, "' is not defined");
  }

  absl::StatusOr<std::string> ParseNewName(const Graph& graph) {
    SLUICE_ASSIGN_OR_RETURN(std::string name, ParseName());
    if (graph.Find(name)) return InvalidArgument("'", name, "' is defined twice");
    return name;
  }

  absl::Status ParseStatement(Graph& graph) {
    std::vector<std::string> names;
    do {
      SLUICE_ASSIGN_OR_RETURN(names.emplace_back(), ParseNewName(graph));
    } while (Accept(","));
    SLUICE_RETURN_IF_ERROR(Expect("="));
    if (names.size() == 1 && DTypeFromName(token_)) {
      SLUICE_ASSIGN_OR_RETURN(const Tensor tensor, ParseTensor());
      graph.AddConstant(names[0], tensor);
      return absl::OkStatus();
    }
    Node node = {.name = names[0], .origins = {names[0]}};
    SLUICE_ASSIGN_OR_RETURN(node.op, ParseName());
    SLUICE_RETURN_IF_ERROR(Expect("("));
    SLUICE_RETURN_IF_ERROR(ParseList(")", [&]() -> absl::Status {
      SLUICE_ASSIGN_OR_RETURN(node.inputs.emplace_back(), Accept("_") ? nullptr : ParseUse(graph));
      return absl::OkStatus();
    }));
    if (Accept("{")) {
      SLUICE_RETURN_IF_ERROR(ParseList("}", [&]() -> absl::Status {
        SLUICE_ASSIGN_OR_RETURN(const std::string name, ParseName());
        SLUICE_RETURN_IF_ERROR(Expect("="));
        SLUICE_ASSIGN_OR_RETURN(node.attributes[name], ParseAttribute());
        return absl::OkStatus();
      }));
    }
    graph.AddNode(std::move(node), names);
    return absl::OkStatus();
  }

  absl::StatusOr<Graph> ParseGraph() {
    Graph graph;
    SLUICE_RETURN_IF_ERROR(Expect("graph"));
    SLUICE_RETURN_IF_ERROR(Expect("("));
    SLUICE_RETURN_IF_ERROR(ParseList(")", [&]() -> absl::Status {
      SLUICE_ASSIGN_OR_RETURN(const std::string name, ParseNewName(graph));
      SLUICE_RETURN_IF_ERROR(Expect(":"));
      SLUICE_ASSIGN_OR_RETURN(TensorType type, ParseType());
      graph.AddInput(name, std::move(type));
      return absl::OkStatus();
    }));
    SLUICE_RETURN_IF_ERROR(Expect("{"));
    while (!Accept("return")) SLUICE_RETURN_IF_ERROR(ParseStatement(graph));
    SLUICE_RETURN_IF_ERROR(ParseList("}", [&]() -> absl::Status {
      SLUICE_ASSIGN_OR_RETURN(Value * value, ParseUse(graph));
      graph.AddOutput(value->name(), value);
      return absl::OkStatus();
    }));
    return graph;
  }

  std::string_view text_;
  std::string_view rest_;
  std::string_view token_;
  const std::function<void(const Tensor&)>& fill_;
};

}  // namespace

absl::StatusOr<Graph> ParseGraph(std::string_view text,
                                 const std::function<void(const Tensor&)>& fill) {
  return Parser(text, fill).ParseAll();
}

}  // namespace sluice
