// A hash is the BLAKE3 of those of the blocks, so that a file is read through a small buffer.
#include "graph_engine/compiled/content_hash.h"

#include <algorithm>

#include "graph_engine/compiled/graph_codec.h"
#include "runtime/base/blake3.h"
#include "runtime/base/status.h"

namespace sluice::compiled {
namespace {

// It stays in the second-level cache between the read and the hash.
constexpr uint64_t kBlockSize = 256 << 10;

}  // namespace

std::string ContentHash(std::string_view bytes) {
  std::string hashes;
  for (uint64_t at = 0; at < bytes.size(); at += kBlockSize) {
    hashes += Blake3(bytes.substr(at, kBlockSize));
  }
  return Blake3(hashes);
}

absl::StatusOr<std::string> ContentHash(const InputFile& file) {
  std::string hashes;
  std::string block;
  for (uint64_t at = 0; at < file.size(); at += kBlockSize) {
    block.resize(std::min(kBlockSize, file.size() - at));
    SLUICE_RETURN_IF_ERROR(file.ReadAt(at, std::as_writable_bytes(std::span(block))));
    hashes += Blake3(block);
  }
  return Blake3(hashes);
}

std::string ContentHash(const Graph& graph, std::span<const std::string> also) {
  GraphEncoder out;
  out.Write(graph);
  for (const std::string& name : also) {
    if (const Value* value = graph.Find(name)) out.Write(value->type);
  }
  std::string hashes = "graph" + ContentHash(out.bytes());
  for (const std::string_view piece : out.data()) hashes += ContentHash(piece);
  return Blake3(hashes);
}

}  // namespace sluice::compiled
