#include "graph_engine/ops/signature.h"

#include <map>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

bool IsInClass(std::string_view name, DType dtype) {
  const Container container = OuterContainer(dtype);
  const bool is_number = IsPlain(dtype) && dtype != DType::kBool;
  if (name == "real") return is_number && IsFloat(dtype);
  if (name == "integer") return is_number && !IsFloat(dtype);
  if (name == "number") return is_number;
  if (name == "index") return dtype == DType::kInt32 || dtype == DType::kInt64;
  if (name == "plain") return IsPlain(dtype);
  if (name == "narrow") return IsNarrow(dtype);
  if (name == "any") return container == Container::kNone;
  if (name == "sequence") return container == Container::kSequence;
  if (name == "optional") return container == Container::kOptional;
  if (name == "map") return container == Container::kIntMap || container == Container::kStringMap;
  return name == "value" || name == "each" || DTypeFromName(name) == dtype;
}

std::string_view WithoutPrimes(std::string_view word) { return word.substr(0, word.find('\'')); }

bool Allows(std::string_view word, DType dtype) {
  for (const std::string_view name : absl::StrSplit(WithoutPrimes(word), '|')) {
    if (IsInClass(name, dtype)) return true;
  }
  return false;
}

std::string Meaning(std::string_view word) {
  return absl::StrReplaceAll(WithoutPrimes(word), {{"|", " or "},
                                                   {"real", "a float"},
                                                   {"integer", "an integer"},
                                                   {"number", "a number"},
                                                   {"index", "int32 or int64"},
                                                   {"plain", "a number or bool"},
                                                   {"narrow", "a narrow number"},
                                                   {"any", "a tensor"},
                                                   {"sequence", "a sequence"},
                                                   {"optional", "an optional"},
                                                   {"map", "a map"}});
}

}  // namespace

Signature::List::List(std::string_view text) {
  for (std::string_view word : absl::StrSplit(text, ", ", absl::SkipEmpty())) {
    repeats = absl::ConsumeSuffix(&word, "...");
    required += !absl::ConsumeSuffix(&word, "?");
    words.emplace_back(word);
  }
}

absl::Status Signature::List::CheckCount(size_t count, std::string_view what) const {
  if (count < required) {
    return InvalidArgument("expected at least ", required, " ", what, ", found ", count);
  }
  if (count > words.size() && !repeats) {
    return Unimplemented("expected at most ", words.size(), " ", what, ", found ", count);
  }
  return absl::OkStatus();
}

Signature::Signature(std::string_view text)
    : inputs_(text.substr(0, text.find(" -> "))), outputs_(text.substr(text.find(" -> ") + 4)) {}

absl::StatusOr<Signature::Match> Signature::Check(std::span<const std::optional<DType>> inputs,
                                                  size_t output_count) const {
  SLUICE_RETURN_IF_ERROR(inputs_.CheckCount(inputs.size(), "inputs"));
  SLUICE_RETURN_IF_ERROR(outputs_.CheckCount(output_count, "outputs"));
  struct Binding {
    DType given;
    DType computed;
  };
  std::map<std::string_view, Binding> words;
  Match match = {.widened = std::vector<bool>(inputs.size())};
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::string& word = inputs_.word(i);
    if (!inputs[i]) {
      if (i < inputs_.required || (inputs_.repeats && i + 1 >= inputs_.words.size())) {
        return InvalidArgument("input ", i, " is missing");
      }
      continue;
    }
    match.widened[i] = IsHalf(*inputs[i]) && !Allows(word, *inputs[i]);
    const DType computed = match.widened[i] ? DType::kFloat32 : *inputs[i];
    if (!Allows(word, computed)) {
      return Unimplemented("input ", i, ": expected ", Meaning(word), ", found ", *inputs[i]);
    }
    const Binding first = words.emplace(word, Binding{*inputs[i], computed}).first->second;
    if (first.computed != computed && word != "each") {
      return InvalidArgument("input ", i, ": expected ", first.given,
                             " like the input before it, found ", *inputs[i]);
    }
  }
  for (size_t i = 0; i < output_count; ++i) {
    const auto bound = words.find(outputs_.word(i));
    match.outputs.push_back(bound != words.end() ? bound->second.given
                                                 : DTypeFromName(WithoutPrimes(outputs_.word(i))));
  }
  return match;
}

}  // namespace sluice
