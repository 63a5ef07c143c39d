// Tables and sizes as text for a terminal.
#ifndef SLUICE_RUNTIME_BASE_TABLE_H_
#define SLUICE_RUNTIME_BASE_TABLE_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace sluice {

// "312 B", "1.5 MiB"
std::string FormatBytes(int64_t bytes);

// Lines of columns, each begun by `indent`, with control characters escaped. A column is aligned
// left unless its letter in `alignment` is 'r'.
std::string FormatTable(const std::vector<std::vector<std::string>>& rows,
                        std::string_view indent = "", std::string_view alignment = "");

}  // namespace sluice

#endif  // SLUICE_RUNTIME_BASE_TABLE_H_
