#include "debugger/sources/dump_source.h"

#include <algorithm>

#include "absl/strings/str_replace.h"
#include "debugger/sources/statistics_table.h"
#include "runtime/base/status.h"

namespace sluice::debugger {

absl::StatusOr<DumpSource> DumpSource::Open(DumpRoot root, const DumpRoot::Path& folder) {
  SLUICE_ASSIGN_OR_RETURN(DumpLayout layout, DumpLayout::Read(root, folder));
  DumpSource source(std::move(root), std::move(layout));
  for (const GraphRef& graph : source.layout_.subject.graphs) {
    for (const NodeId id : graph.tree->operators) {
      const std::string& name = graph.tree->nodes[id].full_name;
      if (source.flat_names_.insert(FlatName(name)).second) source.order_.push_back(name);
    }
  }
  return source;
}

void DumpSource::MoveTo(int64_t step) {
  step_ = step;
  std::erase_if(indexes_, [&](const auto& each) {
    return each.first.first != step && each.first.first != step - 1;
  });
}

void DumpSource::List(const DumpRoot::Path& folder, Index& index) const {
  for (const std::string& file_name : root_.List(folder)) {
    File found = {File::kNpy, folder / file_name};
    std::optional<DumpName> name = DumpName::ParseRank(file_name);
    if (!name) {
      name = DumpName::ParseDevice(file_name);
      found.kind = name ? File::kRaw : File::kContainer;
    }
    if (!name) name = DumpName::ParseAsync(file_name);
    if (!name || name->is_input) continue;
    found.name = *name;
    // Of several, the one that is easiest to read, and then the latest.
    File& file = index[FlatName(name->name)][name->slot];
    if (std::pair(found.kind, name->time) >= std::pair(file.kind, file.name.time))
      file = std::move(found);
  }
  for (auto& [name, data] :
       ParseStatisticsTable(root_.Read(folder / "statistic.csv").value_or(""))) {
    if (!name.is_input) index[FlatName(name.name)][name.slot].summary = std::move(data);
  }
}

const DumpSource::Slots* DumpSource::Find(const NodeKey& node, int64_t step) {
  std::string last_part = node.full_name.substr(node.full_name.rfind('/') + 1);
  if (node.type == "Const") {
    step = 0;
    absl::StrReplaceAll({{"cst", "data-"}}, &last_part);
  }
  const auto [index, is_new] = indexes_.try_emplace({step, node.rank});
  if (const auto& steps = layout_.folders[node.rank]; is_new && steps.contains(step)) {
    for (const DumpRoot::Path& folder : steps.at(step)) List(folder, index->second);
  }
  // Some releases name a file by the whole name, and others by its last part, which must then not
  // be another operator's whole name.
  auto found = index->second.find(FlatName(node.own_name()));
  if (found == index->second.end() && !flat_names_.contains(FlatName(last_part)))
    found = index->second.find(FlatName(last_part));
  return found == index->second.end() ? nullptr : &found->second;
}

std::vector<int> DumpSource::SlotsOf(const NodeKey& node) {
  std::vector<int> slots;
  if (const Slots* files = Find(node, step_)) {
    for (const auto& [slot, file] : *files) slots.push_back(slot);
  }
  return slots;
}

absl::StatusOr<TensorData> DumpSource::Read(const TensorKey& key) {
  const Slots* files = Find(key.node, step_ - key.previous);
  const bool is_container = files && files->begin()->second.kind == File::kContainer;
  const File* file = files && files->contains(key.slot) ? &files->at(key.slot) : nullptr;
  if (file && file->kind >= File::kRaw) {
    SLUICE_ASSIGN_OR_RETURN(InputFile opened, root_.OpenFile(file->path));
    if (file->kind == File::kNpy) return TensorData::OfNpy(std::move(opened));
    return Annotate(TensorData::InFile(std::move(opened), 0, file->name.dtype, file->name.shape),
                    file->path.string());
  }
  if (file && file->summary) return *file->summary;
  if (is_container) {
    return Unimplemented(
        "it is in the container of Ascend's asynchronous dumps, whose format is not ",
        "documented; convert it to .npy with Ascend's tools");
  }
  return absl::NotFoundError("the dump does not have it at this step");
}

}  // namespace sluice::debugger
