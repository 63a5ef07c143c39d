// Text that comes from users' files, and so may hold anything.
#ifndef SLUICE_RUNTIME_BASE_TEXT_H_
#define SLUICE_RUNTIME_BASE_TEXT_H_

#include <cstdint>
#include <string>
#include <string_view>

namespace sluice {

bool IsUtf8(std::string_view text);

// Whether `text` is UTF-8 with nothing that a terminal takes as a command or a reader as the end of
// a line: no control character, and neither of Unicode's line and paragraph separators.
bool IsPrintable(std::string_view text);

// `text`, with each byte that is not printable written as "\x1b".
std::string Printable(std::string_view text);

// `c` is a Unicode scalar value.
void AppendUtf8(char32_t c, std::string& out);

// Of UTF-8.
int64_t CountCharacters(std::string_view text);

}  // namespace sluice

#endif  // SLUICE_RUNTIME_BASE_TEXT_H_
