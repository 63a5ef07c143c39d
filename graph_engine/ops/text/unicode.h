// Characters and their case, without the host's locales. Text that is not UTF-8 gives nonsense.
#ifndef SLUICE_GRAPH_ENGINE_OPS_TEXT_UNICODE_H_
#define SLUICE_GRAPH_ENGINE_OPS_TEXT_UNICODE_H_

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace sluice::text {

// Fails if a string of the input is not UTF-8.
absl::Status CheckUtf8(std::string_view text, int64_t element);

// The bytes of the character that starts with `lead`.
inline size_t CharacterSize(char lead) {
  return std::clamp(std::countl_one(static_cast<uint8_t>(lead)), 1, 4);
}

enum class Case : uint8_t { kLower, kUpper };

enum class Alphabet : uint8_t {
  kAscii,
  kUnicode,
  kTurkic,  // As Unicode, except that i keeps its dot, and I its lack of one.
};

// From the name of a POSIX locale, such as "C" or "tr_TR.UTF-8".
Alphabet AlphabetOf(std::string_view locale);

// Maps each character to one character, as glibc does, by the simple mappings of Unicode 14.
std::string ToCase(Case wanted, Alphabet alphabet, std::string_view text);

}  // namespace sluice::text

#endif  // SLUICE_GRAPH_ENGINE_OPS_TEXT_UNICODE_H_
