// The checksum of stored bytes.
#ifndef SLUICE_RUNTIME_BASE_CRC32C_H_
#define SLUICE_RUNTIME_BASE_CRC32C_H_

#include <cstdint>
#include <string_view>

namespace sluice {

// The CRC32C of `bytes`, or of what came before them too if `before` is the CRC32C of that.
uint32_t Crc32c(std::string_view bytes, uint32_t before = 0);

}  // namespace sluice

#endif  // SLUICE_RUNTIME_BASE_CRC32C_H_
