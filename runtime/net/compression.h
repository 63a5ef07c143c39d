// HTTP's gzip and deflate codings.
#ifndef SLUICE_RUNTIME_NET_COMPRESSION_H_
#define SLUICE_RUNTIME_NET_COMPRESSION_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace sluice::net {

enum class Coding { kGzip, kDeflate };

std::string_view CodingName(Coding coding);

// The best that an Accept-Encoding header allows, if any.
std::optional<Coding> AcceptedCoding(std::string_view header);

std::string Compress(std::string_view bytes, Coding coding);

// Of either coding. It stops, with ResourceExhausted, as soon as there are more than `most_bytes`.
absl::StatusOr<std::string> Decompress(std::string_view bytes, int64_t most_bytes);

}  // namespace sluice::net

#endif  // SLUICE_RUNTIME_NET_COMPRESSION_H_
