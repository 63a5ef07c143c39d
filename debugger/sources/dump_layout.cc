#include "debugger/sources/dump_layout.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "debugger/core/fault.h"
#include "graph_engine/trace/ms_graph.pb.h"
#include "nlohmann/json.hpp"
#include "runtime/base/json.h"
#include "runtime/base/status.h"

namespace sluice::debugger {
namespace {

using Path = DumpRoot::Path;
using nlohmann::json;

constexpr int kDumpFormat = 1;

std::vector<int64_t> RanksOf(const DumpRoot& root, const Path& folder) {
  std::vector<int64_t> ranks = root.Numbered(folder, "rank_");
  std::erase_if(ranks, [&](int64_t rank) {
    return !root.Has(folder / absl::StrCat("rank_", rank) / ".dump_metadata");
  });
  return ranks;
}

bool IsDump(const DumpRoot& root, const Path& folder) {
  return root.Has(folder / ".metadata") || !RanksOf(root, folder).empty();
}

class LayoutReader {
 public:
  LayoutReader(const DumpRoot& root, Path folder) : root_(root), folder_(std::move(folder)) {}

  absl::StatusOr<DumpLayout> Read() {
    SLUICE_RETURN_IF_ERROR(root_.Resolve(folder_).status());
    const std::vector<int64_t> ranks = RanksOf(root_, folder_);
    if (!IsDump(root_, folder_)) {
      return Refuse(Fault::kNoRank, folder_.string(),
                    ": expected rank_N/.dump_metadata or .metadata, found neither");
    }
    try {
      SLUICE_RETURN_IF_ERROR(ranks.empty() ? ReadDevices() : ReadRanks(ranks));
    } catch (const json::exception& error) {
      return Refuse(Fault::kDumpSettings, folder_.string(),
                    ": its settings are not a dump's: ", error.what());
    }
    Subject& subject = layout_.subject;
    subject.steps = 0;
    for (const Device& device : subject.devices)
      subject.steps = std::max(*subject.steps, device.steps);
    return std::move(layout_);
  }

 private:
  Path RankFolder(int64_t rank) const { return folder_ / absl::StrCat("rank_", rank); }

  absl::StatusOr<json> ReadJson(const Path& path, bool is_needed) const {
    if (!is_needed && !root_.Has(path)) return json::object();
    const absl::StatusOr<std::string> text = root_.Read(path);
    absl::StatusOr<json> value =
        text.ok() ? Annotate(ParseUserJson(*text), path.string()) : text.status();
    if (!value.ok()) return Refuse(Fault::kDumpSettings, value.status().message());
    return value;
  }

  absl::Status ReadSettings(const Path& metadata) {
    SLUICE_ASSIGN_OR_RETURN(settings_, ReadJson(metadata / "data_dump.json", true));
    net_ = settings_.at("common_dump_settings").at("net_name");
    SLUICE_ASSIGN_OR_RETURN(const json cluster, ReadJson(metadata / "hccl.json", false));
    for (const json& server : cluster.value("server_list", json::array())) {
      for (const json& device : server.at("device")) {
        Device& known =
            cluster_.emplace_back(0, server.at("server_id"), 0, device.value("device_ip", ""));
        if (!absl::SimpleAtoi(device.at("rank_id").get<std::string>(), &known.rank) ||
            !absl::SimpleAtoi(device.at("device_id").get<std::string>(), &known.id)) {
          return Refuse(Fault::kDumpSettings,
                        "hccl.json: expected numbers as rank_id and device_id");
        }
      }
    }
    return absl::OkStatus();
  }

  absl::Status ReadGraphs(const Path& folder, int rank) {
    constexpr std::string_view kPrefix = "ms_output_trace_code_graph_";
    std::vector<GraphRef> graphs;
    for (const int64_t number : root_.Numbered(folder / "graphs", kPrefix, ".pb")) {
      const Path path = folder / "graphs" / absl::StrCat(kPrefix, number, ".pb");
      SLUICE_ASSIGN_OR_RETURN(std::string bytes, root_.Read(path));
      const auto [known, is_new] = trees_.try_emplace(std::move(bytes));
      if (is_new) {
        ms::Model model;
        if (!model.ParseFromString(known->first))
          return DataLoss(path.string(), ": it is not a graph");
        SLUICE_ASSIGN_OR_RETURN(known->second, GraphTree::Build(model.graph()));
      }
      graphs.push_back({rank, known->second});
    }
    std::ranges::stable_sort(graphs, {},
                             [](const GraphRef& graph) { return GraphNumber(graph.tree->name); });
    std::ranges::move(graphs, std::back_inserter(layout_.subject.graphs));
    return absl::OkStatus();
  }

  absl::Status ReadDevices() {
    SLUICE_RETURN_IF_ERROR(ReadSettings(folder_ / ".metadata"));
    const auto is_on = [&](const char* key) {
      return settings_.value(key, json::object()).value("enable", false);
    };
    const bool is_sync = is_on("e2e_dump_settings");
    if (!is_sync && !is_on("async_dump_settings")) {
      return Refuse(Fault::kDumpSettings, "data_dump.json: it enables neither kind of dump");
    }
    layout_.subject.backend = "Ascend";
    const Path base = is_sync ? folder_ / net_ : folder_;
    std::map<int, Device> devices;
    for (int count = 0; const int64_t id : root_.Numbered(base, "device_")) {
      const auto known = std::ranges::find(cluster_, id, &Device::id);
      const Device device = known != cluster_.end() ? *known : Device{.rank = count, .id = id};
      ++count;
      if (!devices.emplace(device.rank, device).second)
        return Refuse(Fault::kDumpSettings, "two devices have rank ", device.rank);
    }
    for (auto& [rank, device] : devices) {
      const Path own = base / absl::StrCat("device_", device.id);
      SLUICE_RETURN_IF_ERROR(ReadGraphs(own, rank));
      Path steps = own;
      if (const std::vector<int64_t> graphs = root_.Numbered(own, net_ + "_graph_");
          !is_sync && !graphs.empty()) {
        steps = own / absl::StrCat(net_, "_graph_", graphs[0]) / absl::StrCat(graphs[0]);
      }
      const std::string_view prefix = is_sync ? "iteration_" : "";
      for (const int64_t step : root_.Numbered(steps, prefix)) {
        layout_.folders[rank][device.steps = step] = {steps / absl::StrCat(prefix, step)};
      }
      layout_.subject.devices.push_back(device);
    }
    return absl::OkStatus();
  }

  absl::Status ReadRanks(const std::vector<int64_t>& ranks) {
    const Path metadata = RankFolder(ranks[0]) / ".dump_metadata";
    SLUICE_RETURN_IF_ERROR(ReadSettings(metadata));
    SLUICE_ASSIGN_OR_RETURN(const json config, ReadJson(metadata / "config.json", false));
    if (config.value("sluice_dump_format", kDumpFormat) > kDumpFormat) {
      return Refuse(Fault::kDumpSettings, folder_.string(), ": it was written by a later Sluice");
    }
    layout_.subject = {Dialect::k23, config.value("device_target", "Ascend"),
                       config.value("ms_version", "")};
    for (const int64_t number : ranks) {
      const int rank = static_cast<int>(number);
      const auto known = std::ranges::find(cluster_, rank, &Device::rank);
      Device device = known != cluster_.end() ? *known : Device{.rank = rank, .id = rank};
      SLUICE_RETURN_IF_ERROR(ReadGraphs(RankFolder(rank), rank));
      std::map<int64_t, std::vector<int64_t>> dumped;  // By graph, its iterations.
      for (const int64_t graph : root_.Numbered(RankFolder(rank) / net_)) {
        const Path own = RankFolder(rank) / net_ / absl::StrCat(graph);
        layout_.folders[rank][0].push_back(own / "constants");
        for (const int64_t iteration : dumped[graph] = root_.Numbered(own)) {
          layout_.folders[rank][iteration + 1].push_back(own / absl::StrCat(iteration));
          device.steps = std::max(device.steps, iteration + 1);
        }
      }
      device.runs = ReadHistory(rank, dumped);
      if (device.runs.ok() && !device.runs->empty()) device.steps = device.runs->back().step;
      layout_.subject.devices.push_back(std::move(device));
    }
    return absl::OkStatus();
  }

  // Without a step, and absent if that graph is no root.
  std::optional<GraphRun> RunOf(int rank, int64_t root) const {
    GraphRun run;
    for (const GraphRef& graph : layout_.subject.graphs) {
      if (graph.rank != rank) continue;
      if (GraphNumber(graph.tree->name) == root) {
        run.graph = graph.tree->name;
      } else if (graph.tree->root_name == absl::StrCat(root)) {
        run.subgraphs.push_back(graph.tree->name);
      }
    }
    return run.graph.empty() ? std::nullopt : std::optional(run);
  }

  absl::StatusOr<std::vector<GraphRun>> ReadHistory(
      int rank, std::map<int64_t, std::vector<int64_t>> dumped) const {
    constexpr std::string_view kPrefix = "ms_global_execution_order_graph_";
    const Path folder = RankFolder(rank) / "execution_order";
    std::vector<GraphRun> runs;
    for (const int64_t graph : root_.Numbered(folder, kPrefix, ".csv")) {
      std::optional<GraphRun> run = RunOf(rank, graph);
      if (!run)
        return Refuse(Fault::kHistory, "The run history names graph ", graph,
                      ", which the dump lacks.");
      SLUICE_ASSIGN_OR_RETURN(const std::string text,
                              root_.Read(folder / absl::StrCat(kPrefix, graph, ".csv")));
      std::set<int64_t> iterations;
      for (const std::string_view line : absl::StrSplit(text, '\n')) {
        if (int32_t iteration = 0; absl::SimpleAtoi(line, &iteration)) iterations.insert(iteration);
      }
      std::vector<int64_t>& folders = dumped[graph];
      for (const int64_t iteration : iterations) {
        run->step = iteration + 1;
        run->has_data = std::ranges::binary_search(folders, iteration);
        runs.push_back(*run);
      }
      std::erase_if(folders, [&](int64_t iteration) { return iterations.contains(iteration); });
    }
    std::ranges::stable_sort(runs, {}, &GraphRun::step);
    // A program that was stopped may have dumped one step more than it recorded.
    for (const auto& [graph, unrecorded] : dumped) {
      if (!unrecorded.empty() && (runs.empty() || unrecorded != std::vector{runs.back().step}))
        return std::vector<GraphRun>();
    }
    return runs;
  }

  const DumpRoot& root_;
  const Path folder_;
  json settings_;
  std::string net_;
  std::vector<Device> cluster_;
  std::map<std::string, std::shared_ptr<const GraphTree>> trees_;  // By their files' bytes.
  DumpLayout layout_;
};

}  // namespace

absl::StatusOr<DumpLayout> DumpLayout::Read(const DumpRoot& root, const Path& folder) {
  return LayoutReader(root, folder).Read();
}

std::vector<std::string> DumpLayout::FindAll(const DumpRoot& root) {
  constexpr int kMaxDepth = 4;
  constexpr size_t kMaxEntries = 10'000;
  std::vector<std::string> dumps;
  std::vector<std::pair<Path, int>> entries = {{".", 0}};
  for (size_t next = 0; next < std::min(entries.size(), kMaxEntries); ++next) {
    const auto [path, depth] = entries[next];
    if (IsDump(root, path)) {
      dumps.push_back(path.lexically_normal());
    } else if (depth < kMaxDepth && entries.size() < kMaxEntries) {
      for (const std::string& name : root.List(path)) entries.emplace_back(path / name, depth + 1);
    }
  }
  std::ranges::sort(dumps);
  return dumps;
}

}  // namespace sluice::debugger
