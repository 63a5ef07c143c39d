// A file's bytes from first to last, decompressed if need be.
#ifndef SLUICE_MINDRECORD_TABLES_BYTE_STREAM_H_
#define SLUICE_MINDRECORD_TABLES_BYTE_STREAM_H_

#include <cstddef>
#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace sluice::mindrecord {

class ByteStream {
 public:
  // `compressed` is gzip or zlib.
  static absl::StatusOr<ByteStream> Open(const std::string& path, bool compressed);

  // Appends `count` bytes to `out`, or fewer at the end, and returns how many. Memory grows with
  // the bytes that are there, whatever `count` is.
  absl::StatusOr<size_t> Read(size_t count, std::string& out);

 private:
  struct State;

  explicit ByteStream(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

// The first `count` bytes of a file, or all if it has fewer.
absl::StatusOr<std::string> ReadStart(const std::string& path, size_t count);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_TABLES_BYTE_STREAM_H_
