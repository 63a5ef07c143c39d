#include "graph_engine/compiled/source.h"

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <utility>

#include "graph_engine/compiled/encoding.h"
#include "graph_engine/compiled/large_weights.h"
#include "runtime/base/status.h"

namespace sluice::compiled {
namespace {

std::string_view BytesOf(const Tensor& tensor) {
  return {reinterpret_cast<const char*>(tensor.bytes()), static_cast<size_t>(tensor.byte_size())};
}

// A later importer may ask for only a part of what an earlier one read.
absl::StatusOr<Tensor> Replay(const std::map<Piece, std::string_view>& held, const Piece& wanted) {
  const auto holds_it = [&](const auto& entry) {
    const Piece& piece = entry.first;
    return piece.location == wanted.location && piece.offset <= wanted.offset &&
           wanted.size <= piece.size && wanted.offset - piece.offset <= piece.size - wanted.size;
  };
  auto found = held.find(wanted);
  if (found == held.end()) found = std::ranges::find_if(held, holds_it);
  if (found == held.end()) {
    return DataLoss("expected the compiled model to hold ", wanted.size, " bytes at offset ",
                    wanted.offset, " of '", wanted.location, "'");
  }
  // The copy is aligned, and lets each weight be freed once it is packed.
  SLUICE_ASSIGN_OR_RETURN(Tensor copy,
                          Tensor::Allocate(DType::kUint8, {static_cast<int64_t>(wanted.size)}));
  found->second.copy(reinterpret_cast<char*>(copy.bytes()), wanted.size,
                     wanted.offset - found->first.offset);
  return copy;
}

}  // namespace

std::string EncodePieces(const std::vector<Piece>& pieces) {
  Encoder out;
  out.List(pieces, [&](const Piece& piece) {
    out.String(piece.location);
    out.Number(static_cast<int64_t>(piece.offset));
    out.Number(static_cast<int64_t>(piece.size));
  });
  return out.bytes();
}

absl::StatusOr<std::vector<Piece>> DecodePieces(std::string_view bytes) {
  std::vector<Piece> pieces;
  Decoder in(bytes);
  in.List([&] {
    Piece& piece = pieces.emplace_back(std::string(in.String()));
    piece.offset = in.Number();
    piece.size = in.Number();
  });
  SLUICE_RETURN_IF_ERROR(Annotate(in.Finish(), "section 'pieces'"));
  return pieces;
}

absl::StatusOr<SharedBytes> ReadPiece(const ExternalReader& external, const Piece& piece) {
  if (!external) return InvalidArgument("the model has no folder for external data");
  SLUICE_ASSIGN_OR_RETURN(const Tensor data, external(piece.location, piece.offset, piece.size));
  return SharedBytes{BytesOf(data), std::make_shared<Tensor>(data)};
}

absl::StatusOr<Graph> ImportWatching(
    Source source, absl::FunctionRef<absl::Status(const Piece&, std::string_view)> on_piece) {
  if (!source.external) return ImportQuickly(source.onnx.view, {});
  std::set<Piece> seen;
  const auto read = [&](const std::string& location, uint64_t offset,
                        uint64_t size) -> absl::StatusOr<Tensor> {
    SLUICE_ASSIGN_OR_RETURN(Tensor data, source.external(location, offset, size));
    if (const auto [piece, is_new] = seen.emplace(location, offset, size); is_new) {
      SLUICE_RETURN_IF_ERROR(on_piece(*piece, BytesOf(data)));
    }
    return data;
  };
  return ImportQuickly(source.onnx.view, read);
}

absl::StatusOr<Graph> ImportAndWrite(Source source, SectionWriter& file) {
  SLUICE_RETURN_IF_ERROR(file.Add("onnx", source.onnx.view));
  SLUICE_RETURN_IF_ERROR(file.Begin("external"));
  std::vector<Piece> pieces;
  const auto write = [&](const Piece& piece, std::string_view bytes) {
    pieces.push_back(piece);
    return file.Append(bytes);
  };
  SLUICE_ASSIGN_OR_RETURN(Graph graph, ImportWatching(std::move(source), write));
  SLUICE_RETURN_IF_ERROR(file.Add("pieces", EncodePieces(pieces)));
  return graph;
}

absl::StatusOr<Source> ReadSource(const SectionReader& file) {
  SLUICE_ASSIGN_OR_RETURN(SharedBytes onnx, file.Read("onnx"));
  SLUICE_ASSIGN_OR_RETURN(SharedBytes external, file.Read("external"));
  SLUICE_ASSIGN_OR_RETURN(const SharedBytes list, file.Read("pieces"));
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Piece> pieces, DecodePieces(list.view));
  std::map<Piece, std::string_view> held;
  for (const Piece& piece : pieces) {
    if (piece.size > external.view.size()) {
      return DataLoss("section 'external': expected ", piece.size, " more bytes, found ",
                      external.view.size());
    }
    held.emplace(piece, external.view.substr(0, piece.size));
    external.view.remove_prefix(piece.size);
  }
  return Source{std::move(onnx), [held = std::move(held), owner = external.owner](
                                     const std::string& location, uint64_t offset, uint64_t size) {
                  return Replay(held, {location, offset, size});
                }};
}

}  // namespace sluice::compiled
