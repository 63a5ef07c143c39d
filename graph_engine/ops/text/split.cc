// Operators that cut each string into pieces, which make a new last axis. A piece points into its
// string.
#include <algorithm>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "graph_engine/ops/ml/lists.h"
#include "graph_engine/ops/registry.h"
#include "graph_engine/ops/text/pattern.h"
#include "graph_engine/ops/text/unicode.h"
#include "runtime/base/fork_delay.h"
#include "runtime/base/text.h"

namespace sluice::text {
namespace {

using Pieces = std::vector<std::string_view>;

class Splitter : public Operator {
 public:
  bool sizes_own_outputs() const override { return true; }

  absl::Status Infer(InputTypes in, OutputTypes out) const override {
    for (size_t i = 0; i < out.size(); ++i) out[i].dims = in[0].dims;
    out[0].dims->push_back(Dim::Unknown());
    return absl::OkStatus();
  }

 protected:
  // Makes the first output, of one row for each string.
  static absl::Status Store(const RunContext& c, std::span<const Pieces> rows,
                            std::string_view padding) {
    size_t width = 0;
    for (const Pieces& row : rows) width = std::max(width, row.size());
    Shape shape = c.in[0].shape();
    shape.push_back(static_cast<int64_t>(width));
    SLUICE_RETURN_IF_ERROR(c.services->AllocateOutput(0, shape));
    auto* out = c.out[0].data<std::string_view>();
    for (const Pieces& row : rows) {
      out = std::fill_n(std::ranges::copy(row, out).out, width - row.size(), padding);
    }
    return absl::OkStatus();
  }
};

class StringSplit : public Splitter {
 public:
  explicit StringSplit(AttributeReader& attributes)
      : delimiter_(attributes.String("delimiter", "")),
        max_splits_(attributes.Int("maxsplit", -1)) {}

  absl::Status Run(const RunContext& c) const override {
    std::vector<Pieces> rows;
    for (const std::string_view text : c.in[0].values<std::string_view>()) {
      rows.push_back(Split(text));
    }
    SLUICE_RETURN_IF_ERROR(c.services->AllocateOutput(1, c.in[0].shape()));
    std::ranges::transform(rows, c.out[1].data<int64_t>(), std::ranges::ssize);
    return Store(c, rows, "");
  }

 private:
  Pieces Split(std::string_view text) const {
    const bool at_spaces = delimiter_.empty();
    if (at_spaces) text = absl::StripAsciiWhitespace(text);
    if (text.empty()) return {};
    Pieces pieces;
    while (std::ssize(pieces) != max_splits_) {
      const size_t end = at_spaces ? text.find_first_of(" \t\n\v\f\r") : text.find(delimiter_);
      if (end == std::string_view::npos) break;
      pieces.push_back(text.substr(0, end));
      text.remove_prefix(end + delimiter_.size());
      if (at_spaces) text = absl::StripLeadingAsciiWhitespace(text);
    }
    pieces.push_back(text);
    return pieces;
  }

  std::string delimiter_;
  int64_t max_splits_;  // Negative for no limit.
};

// A token is a match of one pattern, or what lies between the matches of others, or with no pattern
// a character.
class Tokenizer : public Splitter {
 public:
  explicit Tokenizer(AttributeReader& attributes)
      : padding_(attributes.Require<std::string>("pad_value")),
        min_characters_(attributes.Require<int64_t>("mincharnum")),
        marks_ends_(attributes.Require<int64_t>("mark") != 0) {
    if (min_characters_ < 1) {
      attributes.Fail(InvalidArgument("mincharnum: expected at least 1, found ", min_characters_));
    }
    const Tensor list = ml::ReadStrings(attributes, "separators");
    const std::span<std::string_view> separators = list.values<std::string_view>();
    const std::string token = attributes.String("tokenexp", "");
    if (separators.empty()) {
      if (token.empty()) attributes.Fail(InvalidArgument("expected separators or tokenexp"));
      if (token != ".") token_ = CompilePattern(attributes, "tokenexp", token);
    } else if (separators.size() > 1 || !separators[0].empty()) {
      for (const std::string_view separator : separators) {
        separators_.push_back(CompilePattern(attributes, "separators", separator));
      }
    }
  }

  absl::Status Run(const RunContext& c) const override {
    std::vector<Pieces> rows;
    for (const std::string_view text : c.in[0].values<std::string_view>()) {
      SLUICE_RETURN_IF_ERROR(CheckUtf8(text, std::ssize(rows)));
      const ForkDelay delay;
      rows.push_back(separators_.empty() ? FindTokens(text) : SplitAtSeparators(text));
    }
    if (marks_ends_ && !std::ranges::all_of(rows, &Pieces::empty)) {
      for (Pieces& row : rows) {
        row.insert(row.begin(), "\x02");
        row.emplace_back("\x03");
      }
    }
    return Store(c, rows, padding_);
  }

 private:
  // The bytes of the first match at or after `from`.
  static std::optional<Range> Search(const RE2& pattern, std::string_view text, int64_t from) {
    std::string_view match;
    if (!pattern.Match(text, from, text.size(), RE2::UNANCHORED, &match, 1)) return std::nullopt;
    const int64_t begin = match.data() - text.data();
    return Range{begin, begin + std::ssize(match)};
  }

  static int64_t AfterCharacter(std::string_view text, int64_t at) {
    return at + static_cast<int64_t>(at < std::ssize(text) ? CharacterSize(text[at]) : 1);
  }

  bool AddIfLongEnough(std::string_view text, Range bytes, Pieces& tokens) const {
    const std::string_view token = text.substr(bytes.begin, bytes.size());
    if (CountCharacters(token) < min_characters_) return false;
    tokens.push_back(token);
    return true;
  }

  Pieces FindTokens(std::string_view text) const {
    Pieces tokens;
    for (int64_t at = 0; at < std::ssize(text);) {
      const std::optional<Range> match =
          token_ ? Search(*token_, text, at) : Range{at, AfterCharacter(text, at)};
      if (!match) break;
      at = AddIfLongEnough(text, *match, tokens) ? match->end : AfterCharacter(text, match->begin);
    }
    return tokens;
  }

  // An empty match takes the character after it for the separator.
  Pieces SplitAtSeparators(std::string_view whole) const {
    Pieces tokens = {whole};
    for (const std::unique_ptr<RE2>& separator : separators_) {
      for (const std::string_view text : std::exchange(tokens, {})) {
        for (int64_t at = 0; at < std::ssize(text);) {
          const std::optional<Range> match = Search(*separator, text, at);
          AddIfLongEnough(text, {at, match ? match->begin : std::ssize(text)}, tokens);
          if (!match) break;
          at = match->size() > 0 ? match->end : AfterCharacter(text, match->begin);
        }
      }
    }
    return tokens;
  }

  std::string padding_;
  int64_t min_characters_;
  bool marks_ends_;
  std::unique_ptr<RE2> token_;
  std::vector<std::unique_ptr<RE2>> separators_;
};

const Registration kOperators[] = {
    Register<StringSplit>("StringSplit", "string -> string, int64"),
    Register<Tokenizer>("com.microsoft::Tokenizer", "string -> string"),
};

}  // namespace
}  // namespace sluice::text
