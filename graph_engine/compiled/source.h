// An ONNX model with its external data, and how a compiled model holds both.
#ifndef SLUICE_GRAPH_ENGINE_COMPILED_SOURCE_H_
#define SLUICE_GRAPH_ENGINE_COMPILED_SOURCE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "graph_engine/compiled/sections.h"
#include "graph_engine/ir/graph.h"
#include "graph_engine/onnx/external_data.h"
#include "runtime/base/mapped_file.h"

namespace sluice::compiled {

struct Source {
  SharedBytes onnx;
  ExternalReader external;
};

// A part of a file of external data.
struct Piece {
  std::string location;
  uint64_t offset = 0;
  uint64_t size = 0;

  auto operator<=>(const Piece&) const = default;
};

std::string EncodePieces(const std::vector<Piece>& pieces);
absl::StatusOr<std::vector<Piece>> DecodePieces(std::string_view bytes);

absl::StatusOr<SharedBytes> ReadPiece(const ExternalReader& external, const Piece& piece);

// Imports the model, and shows `on_piece` the very bytes that it reads, once for each piece.
absl::StatusOr<Graph> ImportWatching(
    Source source, absl::FunctionRef<absl::Status(const Piece&, std::string_view)> on_piece);

// Imports the model, and writes the sections "onnx", "external" and "pieces".
absl::StatusOr<Graph> ImportAndWrite(Source source, SectionWriter& file);
absl::StatusOr<Source> ReadSource(const SectionReader& file);

}  // namespace sluice::compiled

#endif  // SLUICE_GRAPH_ENGINE_COMPILED_SOURCE_H_
