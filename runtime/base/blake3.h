// A cryptographic hash, for naming things by their content.
#ifndef SLUICE_RUNTIME_BASE_BLAKE3_H_
#define SLUICE_RUNTIME_BASE_BLAKE3_H_

#include <string>
#include <string_view>

namespace sluice {

// The 32 bytes of the BLAKE3 hash. It takes a 32nd of the input's size in memory.
std::string Blake3(std::string_view bytes);

}  // namespace sluice

#endif  // SLUICE_RUNTIME_BASE_BLAKE3_H_
