// Which external data a model has is known only once it is parsed. So the entry for such a model's
// own bytes only lists its pieces, and the plan is under a key that covers their content too.
#include "graph_engine/compiled/cache.h"

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "graph_engine/compiled/content_hash.h"
#include "graph_engine/compiled/encoding.h"
#include "graph_engine/compiled/identity.h"
#include "graph_engine/compiled/plan_codec.h"
#include "graph_engine/compiler.h"
#include "graph_engine/option_files.h"
#include "runtime/base/status.h"

namespace sluice::compiled {
namespace {

constexpr size_t kMaxLabel = 64;

std::string EntryPath(const ModelOptions& options, std::string_view content) {
  Encoder key;
  key.String(content);
  key.String(Identity());
  key.StringMap(options.Canonical());
  key.String(options.cache_key);
  std::string label = options.cache_key.substr(0, kMaxLabel);
  for (char& c : label) c = absl::ascii_isalnum(c) ? c : '_';
  return absl::StrCat(options.cache_directory, "/", label, label.empty() ? "" : "-",
                      absl::BytesToHexString(ContentHash(key.bytes())), ".plan");
}

absl::StatusOr<SectionReader> OpenEntry(const ModelOptions& options, std::string_view content) {
  if (!options.dump_directory.empty()) return absl::NotFoundError("the passes must run");
  SLUICE_ASSIGN_OR_RETURN(InputFile file, InputFile::Open(EntryPath(options, content)));
  return SectionReader::Open(std::move(file));
}

absl::StatusOr<Plan> Find(const ModelOptions& options, std::string content,
                          const ExternalReader& external = {}) {
  SLUICE_ASSIGN_OR_RETURN(SectionReader entry, OpenEntry(options, content));
  if (entry.Has("pieces")) {
    SLUICE_ASSIGN_OR_RETURN(const SharedBytes list, entry.Read("pieces"));
    SLUICE_ASSIGN_OR_RETURN(const std::vector<Piece> pieces, DecodePieces(list.view));
    for (const Piece& piece : pieces) {
      SLUICE_ASSIGN_OR_RETURN(const SharedBytes bytes, ReadPiece(external, piece));
      content += ContentHash(bytes.view);
    }
    SLUICE_ASSIGN_OR_RETURN(entry, OpenEntry(options, content));
  }
  return ReadPlan(entry);
}

// The draft has a random name, since writers that share the folder may share a process id.
absl::Status WriteEntry(const std::string& path,
                        absl::FunctionRef<absl::Status(SectionWriter&)> fill) {
  std::random_device random;
  const std::string draft = absl::StrCat(path, ".", absl::Hex(random()), absl::Hex(random()));
  SLUICE_ASSIGN_OR_RETURN(SectionWriter file, SectionWriter::Create(draft));
  SLUICE_RETURN_IF_ERROR(fill(file));
  SLUICE_RETURN_IF_ERROR(file.Commit());
  if (std::rename(draft.c_str(), path.c_str()) == 0) return absl::OkStatus();
  const int error = errno;
  std::remove(draft.c_str());
  return absl::ErrnoToStatus(error, path + ": cannot write");
}

absl::Status Store(const ModelOptions& options, std::string_view content,
                   absl::FunctionRef<absl::Status(SectionWriter&)> fill) {
  std::error_code ignored;  // Writing the file reports it.
  std::filesystem::create_directories(options.cache_directory, ignored);
  return Annotate(WriteEntry(EntryPath(options, content), fill), "the compile cache");
}

absl::StatusOr<Plan> CompileAndStore(Graph graph, const ModelOptions& options,
                                     std::string_view content) {
  SLUICE_ASSIGN_OR_RETURN(Plan plan, CompileGraph(std::move(graph), options));
  SLUICE_RETURN_IF_ERROR(
      Store(options, content, [&](SectionWriter& file) { return WritePlan(plan, file); }));
  return plan;
}

// The key is of the very bytes that are compiled, whatever happens to their files meanwhile.
absl::StatusOr<Plan> ImportAndStore(Source source, const ModelOptions& options,
                                    const std::string& own_content) {
  std::string content = own_content;
  std::vector<Piece> pieces;
  const auto hash = [&](const Piece& piece, std::string_view bytes) {
    pieces.push_back(piece);
    content += ContentHash(bytes);
    return absl::OkStatus();
  };
  SLUICE_ASSIGN_OR_RETURN(Graph graph, ImportWatching(std::move(source), hash));
  SLUICE_ASSIGN_OR_RETURN(Plan plan, CompileAndStore(std::move(graph), options, content));
  const auto list = [&](SectionWriter& file) { return file.Add("pieces", EncodePieces(pieces)); };
  if (!pieces.empty()) SLUICE_RETURN_IF_ERROR(Store(options, own_content, list));
  return plan;
}

}  // namespace

absl::StatusOr<Plan> CompileCached(const ModelFile& model) {
  // On a hit, a file is never in memory.
  if (const InputFile* file = model.onnx_file()) {
    SLUICE_ASSIGN_OR_RETURN(const std::string content, ContentHash(*file));
    if (auto plan = Find(model.options(), content, FolderReader(file->path())); plan.ok()) {
      return plan;
    }
  }
  SLUICE_ASSIGN_OR_RETURN(Source source, model.ReadSource());
  const std::string content = ContentHash(source.onnx.view);
  if (!model.onnx_file()) {
    if (auto plan = Find(model.options(), content, source.external); plan.ok()) return plan;
  }
  return Annotate(ImportAndStore(std::move(source), model.options(), content), model.name());
}

absl::StatusOr<Plan> CompileCached(Graph graph, const ModelOptions& given) {
  ModelOptions options = given;
  SLUICE_RETURN_IF_ERROR(InlineMixlist(options.mixlist));
  const std::string content = ContentHash(graph, options.outputs);
  if (auto plan = Find(options, content); plan.ok()) return plan;
  return CompileAndStore(std::move(graph), options, content);
}

}  // namespace sluice::compiled
