#include "graph_engine/compiled/model_file.h"

#include <map>
#include <memory>
#include <span>

#include "graph_engine/compiled/encoding.h"
#include "graph_engine/compiled/identity.h"
#include "graph_engine/compiled/large_weights.h"
#include "graph_engine/compiled/plan_codec.h"
#include "graph_engine/compiler.h"
#include "graph_engine/onnx/proto_file.h"
#include "graph_engine/option_files.h"
#include "runtime/base/status.h"
#include "runtime/tensor/buffer.h"

namespace sluice::compiled {
namespace {

using Settings = std::map<std::string, std::string>;

absl::StatusOr<Settings> ReadSettings(const SectionReader& file) {
  SLUICE_ASSIGN_OR_RETURN(const SharedBytes bytes, file.Read("options"));
  Decoder in(bytes.view);
  Settings settings = in.StringMap<Settings>();
  SLUICE_RETURN_IF_ERROR(Annotate(in.Finish(), "section 'options'"));
  return settings;
}

// Not a mapping, which would end the process if an exporter wrote over the file meanwhile.
absl::StatusOr<SharedBytes> ReadWhole(const InputFile& file) {
  SLUICE_ASSIGN_OR_RETURN(
      Buffer buffer, Annotate(Buffer::Allocate(static_cast<int64_t>(file.size())), file.path()));
  SLUICE_RETURN_IF_ERROR(file.ReadAt(0, {buffer.data(), file.size()}));
  const std::string_view bytes(reinterpret_cast<const char*>(buffer.data()), file.size());
  return SharedBytes{bytes, std::make_shared<Buffer>(std::move(buffer))};
}

// A slip of the hand would otherwise lose the model or its weights.
absl::Status CheckReplaceable(const std::string& path) {
  const absl::StatusOr<InputFile> old = InputFile::Open(path);
  if (!old.ok() || old->size() == 0 || HasMagic(*old)) return absl::OkStatus();
  return InvalidArgument(path, ": expected a new file or a compiled model to replace, found ",
                         "another kind of file; remove it first if that is meant");
}

}  // namespace

absl::StatusOr<ModelFile> ModelFile::Open(const std::string& path, const ModelOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(InputFile file, InputFile::Open(path));
  ModelFile model(path, options);
  SLUICE_RETURN_IF_ERROR(InlineMixlist(model.options_.mixlist));
  if (HasMagic(file)) {
    SLUICE_RETURN_IF_ERROR(Annotate(model.Adopt(SectionReader::Open(std::move(file))), path));
  } else {
    // Only its size, so that a vast file is refused before it is read.
    const absl::Status size = ParseProto(file.size(), "an ONNX model", [] { return true; });
    SLUICE_RETURN_IF_ERROR(Annotate(size, path));
    model.onnx_file_ = std::move(file);
  }
  SLUICE_RETURN_IF_ERROR(Annotate(model.options_.Check(), path));
  return model;
}

absl::StatusOr<ModelFile> ModelFile::Parse(std::string_view bytes, std::string name,
                                           const ModelOptions& options) {
  ModelFile model(std::move(name), options);
  SLUICE_RETURN_IF_ERROR(InlineMixlist(model.options_.mixlist));
  if (HasMagic(bytes)) {
    SLUICE_RETURN_IF_ERROR(Annotate(model.Adopt(SectionReader::Open(bytes)), model.name_));
  } else {
    model.onnx_bytes_ = bytes;
  }
  SLUICE_RETURN_IF_ERROR(Annotate(model.options_.Check(), model.name_));
  return model;
}

absl::Status ModelFile::Adopt(absl::StatusOr<SectionReader> sections) {
  SLUICE_ASSIGN_OR_RETURN(sections_, std::move(sections));
  SLUICE_ASSIGN_OR_RETURN(const Settings stored, ReadSettings(*sections_));
  SLUICE_ASSIGN_OR_RETURN(const SharedBytes identity, sections_->Read("identity"));
  const Settings given = options_.Canonical();
  for (const auto& [key, value] : stored) {
    if (given.contains(key)) continue;
    SLUICE_RETURN_IF_ERROR(Annotate(options_.Set(key, value), "a stored option"));
  }
  if (!identity.view.starts_with(kSourceHash)) {
    obstacle_ = "another build of Sluice";
  } else if (identity.view != Identity()) {
    obstacle_ = "another instruction set";
  } else if (options_.Canonical() != stored || !options_.dump_directory.empty()) {
    obstacle_ = "other options";
  }
  return absl::OkStatus();
}

absl::StatusOr<Plan> ModelFile::ReadPlan() const {
  return Annotate(compiled::ReadPlan(*sections_), name_);
}

absl::StatusOr<Source> ModelFile::ReadSource() const {
  if (sections_) return Annotate(compiled::ReadSource(*sections_), name_);
  if (!onnx_file_) return Source{{onnx_bytes_}};
  SLUICE_ASSIGN_OR_RETURN(SharedBytes bytes, ReadWhole(*onnx_file_));
  return Source{std::move(bytes), FolderReader(name_)};
}

absl::StatusOr<Graph> ModelFile::Import() const {
  if (onnx_file_) return ImportQuickly(*onnx_file_, options_.threads);
  SLUICE_ASSIGN_OR_RETURN(const Source source, ReadSource());
  return Annotate(ImportQuickly(source.onnx.view, source.external, options_.threads), name_);
}

absl::StatusOr<Plan> ModelFile::CompileTo(const std::string& path) const {
  SLUICE_RETURN_IF_ERROR(CheckReplaceable(path));
  SLUICE_ASSIGN_OR_RETURN(SectionWriter file, SectionWriter::Create(path));
  Encoder settings;
  settings.StringMap(options_.Canonical());
  SLUICE_RETURN_IF_ERROR(file.Add("options", settings.bytes()));
  SLUICE_RETURN_IF_ERROR(file.Add("identity", Identity()));
  SLUICE_ASSIGN_OR_RETURN(Source source, ReadSource());
  SLUICE_ASSIGN_OR_RETURN(Graph graph, Annotate(ImportAndWrite(std::move(source), file), name_));
  SLUICE_ASSIGN_OR_RETURN(Plan plan, Annotate(CompileGraph(std::move(graph), options_), name_));
  SLUICE_RETURN_IF_ERROR(WritePlan(plan, file));
  SLUICE_RETURN_IF_ERROR(file.Commit());
  return plan;
}

}  // namespace sluice::compiled
