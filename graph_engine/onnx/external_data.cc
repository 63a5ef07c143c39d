#include "graph_engine/onnx/external_data.h"

#include <algorithm>
#include <filesystem>

#include "runtime/base/file.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;

// Empty if the path cannot be followed.
fs::path Resolve(const fs::path& path) {
  std::error_code error;
  return fs::weakly_canonical(fs::absolute(path, error), error);
}

bool IsUnder(const fs::path& file, const fs::path& folder) {
  return !folder.empty() && std::ranges::mismatch(folder, file).in1 == folder.end();
}

absl::StatusOr<Tensor> Read(const fs::path& model, const std::string& location, uint64_t offset,
                            uint64_t bytes) {
  const fs::path relative = fs::path(location).lexically_normal();
  if (relative.empty() || relative.is_absolute() || *relative.begin() == ".." ||
      location.find('\0') != std::string::npos) {
    return InvalidArgument("expected external data inside the model's folder, found '", location,
                           "'");
  }
  const fs::path path = model.parent_path() / relative;
  const fs::path target = Resolve(path);
  if (!IsUnder(target, Resolve(model.has_parent_path() ? model.parent_path() : ".")) &&
      !IsUnder(target, Resolve(model).parent_path())) {
    return InvalidArgument("expected external data inside the model's folder, found '", location,
                           "', a link that leads out of it");
  }
  SLUICE_ASSIGN_OR_RETURN(const InputFile input, InputFile::Open(path));
  if (const uint64_t rest = input.size() - std::min(offset, input.size()); rest < bytes) {
    return DataLoss(input.path(), ": offset ", offset, ": expected ", bytes, " bytes, found ",
                    rest);
  }
  SLUICE_ASSIGN_OR_RETURN(Tensor data,
                          Tensor::Allocate(DType::kUint8, {static_cast<int64_t>(bytes)}));
  SLUICE_RETURN_IF_ERROR(input.ReadAt(offset, {data.bytes(), bytes}));
  return data;
}

}  // namespace

ExternalReader FolderReader(const std::string& model_path) {
  return [model_path](const std::string& location, uint64_t offset, uint64_t bytes) {
    return Read(model_path, location, offset, bytes);
  };
}

}  // namespace sluice
