#include "graph_engine/session/graph_def.h"

#include <filesystem>
#include <utility>

#include "graph_engine/session/graph_source.h"
#include "runtime/base/file.h"
#include "runtime/base/status.h"

namespace sluice {

GraphDef::GraphDef() : handle_(std::make_shared<Handle>()) {}

GraphDef::GraphDef(std::shared_ptr<Handle> handle) : handle_(std::move(handle)) {}

absl::StatusOr<GraphDef> GraphDef::FromFile(const std::string& path) {
  SLUICE_RETURN_IF_ERROR(InputFile::Open(path).status());
  // The working folder may change before the graph is built.
  std::error_code error;
  const std::filesystem::path absolute = std::filesystem::absolute(path, error);
  if (error) return absl::ErrnoToStatus(error.value(), path);
  return GraphDef(std::make_shared<Handle>(GraphSource{.path = absolute}));
}

GraphDef GraphDef::FromBytes(std::string bytes, std::string name) {
  return GraphDef(
      std::make_shared<Handle>(GraphSource{.name = std::move(name), .bytes = std::move(bytes)}));
}

}  // namespace sluice
