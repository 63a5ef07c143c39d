// Finding the graphs, devices and steps of a dump, without reading any tensor.
#ifndef SLUICE_DEBUGGER_SOURCES_DUMP_LAYOUT_H_
#define SLUICE_DEBUGGER_SOURCES_DUMP_LAYOUT_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "debugger/core/session.h"
#include "debugger/sources/dump_root.h"

namespace sluice::debugger {

struct DumpLayout {
  using Path = DumpRoot::Path;

  // `folder` is in the rank layout or in the device layout.
  static absl::StatusOr<DumpLayout> Read(const DumpRoot& root, const Path& folder);

  // The dumps that lie at most four folders deep, among the first 10,000 entries.
  static std::vector<std::string> FindAll(const DumpRoot& root);

  Subject subject;
  // By rank and then by step, the folders of tensors. Those of step 0 have constants.
  std::map<int, std::map<int64_t, std::vector<Path>>> folders;
};

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_SOURCES_DUMP_LAYOUT_H_
