#include "graph_engine/ops/math/equation.h"

#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

absl::StatusOr<std::string> ParseTerm(std::string_view term) {
  std::string letters(term);
  const size_t ellipsis = letters.find("...");
  if (ellipsis != std::string::npos) letters.erase(ellipsis, 3);
  if (!std::ranges::all_of(letters, absl::ascii_isalpha)) {
    return InvalidArgument("expected letters and at most one '...', found '", term, "'");
  }
  if (ellipsis != std::string::npos) letters.insert(ellipsis, ".");
  return letters;
}

}  // namespace

Shape Subscripts::Labels(int64_t rank) const {
  Shape labels;
  for (const char letter : text_) {
    if (letter != '.') {
      labels.push_back(letter);
    } else {
      for (int64_t label = letter_count() - rank; label < 0; ++label) labels.push_back(label);
    }
  }
  return labels;
}

absl::StatusOr<Equation> Equation::Parse(std::string_view text) {
  const std::string compact = absl::StrReplaceAll(text, {{" ", ""}});
  const size_t arrow = compact.find("->");
  Equation equation;
  std::map<char, int64_t> uses;
  for (const std::string_view term : absl::StrSplit(compact.substr(0, arrow), ',')) {
    SLUICE_ASSIGN_OR_RETURN(std::string letters, ParseTerm(term));
    for (const char letter : letters) ++uses[letter];
    equation.inputs.emplace_back(std::move(letters));
  }
  uses.erase('.');

  std::string output = ".";
  if (arrow == std::string::npos) {
    for (const auto& [letter, count] : uses) {
      if (count == 1) output += letter;
    }
  } else {
    SLUICE_ASSIGN_OR_RETURN(output, ParseTerm(compact.substr(arrow + 2)));
    for (const char letter : output) {
      if (letter != '.' && uses.erase(letter) == 0) {
        return InvalidArgument("expected an output with distinct letters of the inputs, found '",
                               compact.substr(arrow + 2), "'");
      }
    }
  }
  equation.output = Subscripts(std::move(output));
  return equation;
}

}  // namespace sluice
