#include "mindrecord/tables/byte_stream.h"

#include <algorithm>
#include <span>
#include <utility>

#include "arrow/io/compressed.h"
#include "arrow/io/file.h"
#include "arrow/util/compression.h"
#include "mindrecord/tables/arrow_status.h"
#include "runtime/base/file.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {

struct ByteStream::State {
  std::string path;
  std::unique_ptr<arrow::util::Codec> codec;
  std::shared_ptr<arrow::io::InputStream> stream;
  std::string buffer;
  size_t position = 0;  // In the buffer.
};

absl::StatusOr<ByteStream> ByteStream::Open(const std::string& path, bool compressed) {
  auto state = std::make_shared<State>();
  state->path = path;
  SLUICE_ASSIGN_OR_RETURN(state->stream,
                          Annotate(FromArrow(arrow::io::ReadableFile::Open(path)), path));
  if (compressed) {
    // This codec takes either header.
    SLUICE_ASSIGN_OR_RETURN(state->codec,
                            FromArrow(arrow::util::Codec::Create(arrow::Compression::GZIP)));
    SLUICE_ASSIGN_OR_RETURN(state->stream, FromArrow(arrow::io::CompressedInputStream::Make(
                                               state->codec.get(), state->stream)));
  }
  return ByteStream(std::move(state));
}

absl::StatusOr<size_t> ByteStream::Read(size_t count, std::string& out) {
  constexpr int64_t kBufferBytes = 64 << 10;
  State& state = *state_;
  size_t done = 0;
  while (done < count) {
    if (state.position == state.buffer.size()) {
      state.buffer.resize(kBufferBytes);
      SLUICE_ASSIGN_OR_RETURN(
          const int64_t size,
          Annotate(FromArrow(state.stream->Read(kBufferBytes, state.buffer.data())), state.path,
                   state.codec ? ": cannot decompress" : ": cannot read"));
      state.buffer.resize(size);
      state.position = 0;
      if (size == 0) break;
    }
    const size_t size = std::min(count - done, state.buffer.size() - state.position);
    out.append(state.buffer, state.position, size);
    state.position += size;
    done += size;
  }
  return done;
}

absl::StatusOr<std::string> ReadStart(const std::string& path, size_t count) {
  SLUICE_ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(path));
  std::string start(std::min<uint64_t>(count, file.size()), '\0');
  SLUICE_RETURN_IF_ERROR(file.ReadAt(0, std::as_writable_bytes(std::span(start))));
  return start;
}

}  // namespace sluice::mindrecord
