// The release. tools/python_package/src/sluice/_version.py says the same.
#ifndef SLUICE_RUNTIME_BASE_VERSION_H_
#define SLUICE_RUNTIME_BASE_VERSION_H_

#include <string_view>

namespace sluice {

inline constexpr std::string_view kVersion = "0.1.0";

}  // namespace sluice

#endif  // SLUICE_RUNTIME_BASE_VERSION_H_
