// The tensors of a dump. A step's folder is listed when it is first asked about, and a file is read
// when its tensor is.
#ifndef SLUICE_DEBUGGER_SOURCES_DUMP_SOURCE_H_
#define SLUICE_DEBUGGER_SOURCES_DUMP_SOURCE_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "debugger/core/driver.h"
#include "debugger/sources/dump_layout.h"
#include "graph_engine/trace/dump_name.h"

namespace sluice::debugger {

class DumpSource final : public Source {
 public:
  static absl::StatusOr<DumpSource> Open(DumpRoot root, const DumpRoot::Path& folder);

  const DumpLayout& layout() const { return layout_; }
  void MoveTo(int64_t step);

  std::span<const std::string> Order() const override { return order_; }
  std::vector<int> SlotsOf(const NodeKey& node) override;
  absl::StatusOr<TensorData> Read(const TensorKey& key) override;

 private:
  struct File {
    enum Kind { kNone, kContainer, kRaw, kNpy } kind = kNone;
    DumpRoot::Path path;
    DumpName name;
    std::optional<TensorData> summary;  // From statistic.csv.
  };
  using Slots = std::map<int, File>;
  // By flat name.
  using Index = absl::flat_hash_map<std::string, Slots>;

  DumpSource(DumpRoot root, DumpLayout layout)
      : root_(std::move(root)), layout_(std::move(layout)) {}

  void List(const DumpRoot::Path& folder, Index& index) const;
  const Slots* Find(const NodeKey& node, int64_t step);

  DumpRoot root_;
  DumpLayout layout_;
  std::vector<std::string> order_;
  absl::flat_hash_set<std::string> flat_names_;  // Of the operators and the parameters.
  int64_t step_ = 0;
  std::map<std::pair<int64_t, int>, Index> indexes_;  // By step and rank.
};

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_SOURCES_DUMP_SOURCE_H_
