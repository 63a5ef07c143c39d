#include "mindrecord/tables/json_cells.h"

#include <algorithm>
#include <limits>

#include "absl/strings/match.h"
#include "mindrecord/tables/table_limits.h"
#include "mindrecord/tables/text_cell.h"
#include "nlohmann/json.hpp"
#include "runtime/base/status.h"
#include "runtime/base/text.h"
#include "runtime/tensor/json.h"

namespace sluice::mindrecord {
namespace {

using Json = nlohmann::json;
using Kind = Cell::Kind;

constexpr std::string_view kFloatWords[] = {"NaN", "Infinity", "-Infinity"};

// Collects a list both as an array, for as long as it can be one, and as text.
class ListBuilder {
 public:
  bool open() const { return !lengths_.empty(); }
  size_t depth() const { return lengths_.size(); }

  void Open(char bracket) {
    BeginItem();
    text_ += bracket;
    lengths_.push_back(0);
    if (bracket == '{' || (rank_ > 0 && depth() > rank_)) is_array_ = false;
    if (shape_.size() < depth()) shape_.push_back(-1);
  }

  void Close(char bracket) {
    text_ += bracket;
    int64_t& dim = shape_[depth() - 1];
    if (dim >= 0 && dim != lengths_.back()) is_array_ = false;
    dim = lengths_.back();
    lengths_.pop_back();
  }

  void Key(std::string_view key) {
    BeginItem();
    AppendJsonString(key, text_);
    text_ += ':';
  }

  void Add(const Cell& cell, bool quoted) {
    BeginItem();
    if (quoted) {
      AppendJsonString(cell.text, text_);
    } else {
      text_ += cell.kind == Kind::kMissing ? "null" : cell.ToText();
    }
    if (rank_ == 0) rank_ = shape_.size();
    if (depth() != rank_ || cell.kind == Kind::kString || cell.kind == Kind::kDigits) {
      is_array_ = false;
    }
    if (!is_array_) return;
    if (cell.kind == Kind::kInteger || cell.kind == Kind::kBool) {
      integers_.push_back(cell.integer);
      reals_.push_back(static_cast<double>(cell.integer));
    } else {
      reals_.push_back(cell.kind == Kind::kFloat ? cell.real
                                                 : std::numeric_limits<double>::quiet_NaN());
    }
  }

  Cell Finish() && {
    const bool whole = integers_.size() == reals_.size();
    if (!is_array_ || !(whole || std::ranges::all_of(integers_, IsExactAsDouble))) {
      return {.kind = Kind::kJson, .text = std::move(text_)};
    }
    return {.kind = Kind::kArray,
            .text = std::move(text_),
            .array = whole ? Tensor::From(shape_, integers_) : Tensor::From(shape_, reals_)};
  }

 private:
  void BeginItem() {
    if (!open() || text_.back() == ':') return;
    if (lengths_.back()++ > 0) text_ += ',';
  }

  std::string text_;
  Shape lengths_;    // Of the lists and objects that are open.
  Shape shape_;      // The length at each depth, or -1 until a list there has closed.
  size_t rank_ = 0;  // The depth of the numbers, once there is one.
  bool is_array_ = true;
  std::vector<int64_t> integers_;
  std::vector<double> reals_;
};

// Events, unlike a parsed document, keep the digits of numbers past 64 bits.
class Flattener final : public Json::json_sax_t {
 public:
  NamedCells cells;
  absl::Status error;

  bool null() override { return Add({}); }
  bool boolean(bool value) override { return Add({.kind = Kind::kBool, .integer = value}); }
  bool number_integer(int64_t value) override {
    return Add({.kind = Kind::kInteger, .integer = value});
  }
  bool number_unsigned(uint64_t value) override {
    return Add(NumberCell(Tensor(DType::kUint64, {}, &value), 0));
  }
  bool number_float(double value, const std::string& text) override {
    const bool whole = text.find_first_of(".eE") == text.npos;
    return Add({.kind = whole ? Kind::kDigits : Kind::kFloat, .real = value, .text = text});
  }
  bool string(std::string& text) override {
    Cell cell = std::ranges::count(kFloatWords, text) > 0 ? ParseScalar(text, '.')
                                                          : Cell{.kind = Kind::kString};
    cell.text = std::move(text);
    return Add(std::move(cell), /*quoted=*/true);
  }
  bool binary(Json::binary_t&) override { return false; }

  bool start_object(size_t) override {
    if (list_.open()) {
      list_.Open('{');
    } else {
      if (!prefix_sizes_.empty()) name_ += '.';
      prefix_sizes_.push_back(name_.size());
    }
    return CheckDepth();
  }
  bool key(std::string& key) override {
    if (list_.open()) {
      list_.Key(key);
      return true;
    }
    name_.replace(prefix_sizes_.back(), name_.npos, key);
    error = CheckColumnName(name_);
    return error.ok();
  }
  bool end_object() override {
    list_.open() ? list_.Close('}') : prefix_sizes_.pop_back();
    return true;
  }
  bool start_array(size_t) override {
    list_.Open('[');
    return CheckDepth();
  }
  bool end_array() override {
    list_.Close(']');
    return list_.open() || Add(std::exchange(list_, {}).Finish());
  }

  bool parse_error(size_t, const std::string&, const Json::exception& cause) override {
    // "[json.exception.parse_error.101] parse error at line 1, column 9: syntax error ..."
    std::string_view what = cause.what();
    what.remove_prefix(what.find(absl::StrContains(what, ": ") ? ": " : "] ") + 2);
    error = InvalidArgument("expected valid JSON", name_.empty() ? "" : " at or after ",
                            name_.empty() ? "" : Quote(name_), ", found a ",
                            Printable(what.substr(0, 200)));
    return false;
  }

 private:
  bool Add(Cell cell, bool quoted = false) {
    if (list_.open()) {
      list_.Add(cell, quoted);
    } else {
      cells.emplace_back(name_, std::move(cell));
      error = CheckColumnCount(cells.size());
    }
    return error.ok();
  }

  bool CheckDepth() {
    if (prefix_sizes_.size() + list_.depth() <= kMaxNesting) return true;
    error = InvalidArgument("expected at most ", kMaxNesting, " levels of nesting, found more");
    return false;
  }

  std::string name_;
  std::vector<size_t> prefix_sizes_;  // For each open object, how much of `name_` names it.
  ListBuilder list_;
};

std::string QuoteFloatWords(std::string_view text) {
  std::string out;
  for (bool in_string = false; !text.empty();) {
    const auto* word =
        std::ranges::find_if(kFloatWords, [&](std::string_view w) { return text.starts_with(w); });
    if (!in_string && word != std::end(kFloatWords)) {
      absl::StrAppend(&out, "\"", *word, "\"");
      text.remove_prefix(word->size());
      continue;
    }
    if (text.front() == '"') in_string = !in_string;
    const std::string_view next = text.substr(0, text.front() == '\\' ? 2 : 1);
    out += next;
    text.remove_prefix(next.size());
  }
  return out;
}

absl::StatusOr<NamedCells> Flatten(std::string_view text) {
  // The parser would take it for the end.
  if (absl::StrContains(text, '\0'))
    return InvalidArgument("expected valid JSON, found a zero byte");
  std::string quoted;
  if (absl::StrContains(text, "NaN") || absl::StrContains(text, "Infinity")) {
    text = quoted = QuoteFloatWords(text);
  }
  Flattener flattener;
  if (!Json::sax_parse(text, &flattener)) return flattener.error;
  return std::move(flattener.cells);
}

}  // namespace

absl::StatusOr<NamedCells> ParseJsonObject(std::string_view text) {
  if (!text.starts_with('{')) return InvalidArgument("expected a JSON object, found ", Quote(text));
  return Flatten(text);
}

std::optional<Tensor> ParseJsonArray(std::string_view text) {
  if (!text.starts_with('[') || !text.ends_with(']')) return std::nullopt;
  const absl::StatusOr<NamedCells> cells = Flatten(text);
  if (!cells.ok() || cells->front().second.kind != Kind::kArray) return std::nullopt;
  return cells->front().second.array;
}

}  // namespace sluice::mindrecord
