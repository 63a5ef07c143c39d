#include "debugger/analysis/diff_dumps.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include <set>
#include "debugger/sources/dump_source.h"
#include "runtime/base/status.h"

namespace sluice::debugger {
namespace {

absl::StatusOr<Difference> CompareData(TensorData tensor, TensorData reference) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  if (tensor.shape() != reference.shape())
    return Difference{reference.size(), kInfinity, 0, kInfinity};
  if (!tensor.has_values() || !reference.has_values()) {
    SLUICE_RETURN_IF_ERROR(tensor.Summarize());
    SLUICE_RETURN_IF_ERROR(reference.Summarize());
    const auto summary = [](const Statistics& s) {
      return Tensor::From<double>({4}, {s.least(), s.greatest(), s.mean(),
                                        s.nans > 0           ? NAN
                                        : s.infinities() > 0 ? kInfinity
                                                             : 0});
    };
    return Compare(summary(*tensor.statistics()), summary(*reference.statistics()));
  }
  return CompareValues(tensor, reference);
}

// Of the worst slot that both have.
absl::StatusOr<std::optional<Divergence>> CompareNode(DumpSource& a, DumpSource& b,
                                                      const NodeKey& node) {
  std::optional<Divergence> worst;
  const std::vector<int> others = b.SlotsOf(node);
  for (const int slot : a.SlotsOf(node)) {
    if (!std::ranges::binary_search(others, slot)) continue;
    SLUICE_ASSIGN_OR_RETURN(const TensorData reference,
                            Annotate(a.Read({node, slot}), node.full_name));
    SLUICE_ASSIGN_OR_RETURN(const TensorData tensor,
                            Annotate(b.Read({node, slot}), node.full_name));
    SLUICE_ASSIGN_OR_RETURN(const Difference difference, CompareData(tensor, reference));
    if (worst && worst->total.relative >= difference.relative) continue;
    worst = {absl::StrCat(node.full_name, ":", slot), node.full_name, node.type, {}, difference};
  }
  return worst;
}

absl::Status CompareGraph(DumpSource& a, DumpSource& b, const GraphRef& graph, DiffReport& report) {
  for (const NodeId id : graph.tree->operators) {
    SLUICE_ASSIGN_OR_RETURN(std::optional<Divergence> found, CompareNode(a, b, graph.KeyOf(id)));
    if (!found) continue;
    ++report.compared;
    report.all.push_back(*found);
    report.output_error = found->total.relative;
    if (report.first || found->total.relative <= report.tolerance) continue;
    for (const Edge& edge : graph.tree->nodes[id].inputs) {
      SLUICE_ASSIGN_OR_RETURN(const std::optional<Divergence> input,
                              CompareNode(a, b, graph.KeyOf(edge.other)));
      if (input) found->inherited = std::max(found->inherited, input->total.relative);
    }
    report.first = std::move(found);
  }
  return absl::OkStatus();
}

absl::StatusOr<DumpSource> Open(const std::string& path) {
  SLUICE_ASSIGN_OR_RETURN(DumpRoot root, DumpRoot::Open(path));
  return Annotate(DumpSource::Open(std::move(root), "."), path);
}

}  // namespace

absl::StatusOr<DiffReport> DiffDumps(const std::string& a, const std::string& b, double tolerance) {
  SLUICE_ASSIGN_OR_RETURN(DumpSource first, Open(a));
  SLUICE_ASSIGN_OR_RETURN(DumpSource second, Open(b));
  std::set<std::pair<int64_t, int>> places;
  for (const auto& [rank, steps] : first.layout().folders) {
    for (const auto& [step, folders] : steps) places.emplace(step, rank);
  }
  DiffReport report = {.tolerance = tolerance, .place = "every step"};
  for (const auto& [step, rank] : places) {
    report.all.clear();
    report.step = step;
    report.rank = rank;
    first.MoveTo(step);
    second.MoveTo(step);
    for (const GraphRef& graph : first.layout().subject.graphs) {
      if (graph.rank == rank) SLUICE_RETURN_IF_ERROR(CompareGraph(first, second, graph, report));
    }
    if (!report.first) continue;
    report.place = absl::StrCat("step ", step, " of rank ", rank);
    return report;
  }
  if (report.compared == 0)
    return InvalidArgument(a, " and ", b, " have no tensor of the same node and step");
  return report;
}

}  // namespace sluice::debugger
