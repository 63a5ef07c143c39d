#include "graph_engine/trace/dump_writer.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "graph_engine/trace/dump_name.h"
#include "graph_engine/trace/ms_graph.h"
#include "graph_engine/trace/statistics.h"
#include "graph_engine/trace/trace.h"
#include "runtime/base/file.h"
#include "runtime/base/status.h"
#include "runtime/tensor/npy.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;

constexpr char kSettings[] = R"({
  "common_dump_settings": {"dump_mode": %d, "path": "", "net_name": "model", "iteration": "all",
    "saved_data": "%s", "input_output": %d, "kernels": [], "support_device": [0]},
  "e2e_dump_settings": {"enable": true, "trans_flag": true}
}
)";
constexpr char kConfig[] =
    R"({"device_target": "CPU", "ms_version": "2.3.0", "sluice_dump_format": 1})";
constexpr char kStatisticsHeader[] =
    "Op Type,Op Name,Task ID,Stream ID,Timestamp,IO,Slot,Data Size,Data Type,Shape,Max Value,"
    "Min Value,Avg Value,Count,Negative Zero Count,Positive Zero Count,NaN Count,"
    "Negative Inf Count,Positive Inf Count,Zero Count\n";

// A spreadsheet must not take a name for a formula. The reader takes one apostrophe off.
std::string CsvText(const std::string& text) {
  const bool is_formula = absl::StripLeadingAsciiWhitespace(text).find_first_of("=+-@'") == 0;
  return absl::StrCat(is_formula ? "\"'" : "\"", absl::StrReplaceAll(text, {{"\"", "\"\""}}), "\"");
}

absl::Status Put(const fs::path& path, std::string_view bytes) {
  std::error_code ignored;  // Writing the file reports it.
  fs::create_directories(path.parent_path(), ignored);
  return WriteFileAtomically(path, bytes);
}

bool IsWithin(std::string_view name, std::string_view scope) {
  scope = absl::StripSuffix(absl::StripPrefix(scope, "/"), "/");
  return absl::ConsumePrefix(&name, scope) && (name.empty() || name[0] == '/' || name[0] == '#');
}

class Writer final : public DumpWriter {
 public:
  Writer(const DumpOptions& options, std::shared_ptr<const SourceGraph> source, Tracer tracer)
      : options_(options),
        root_(fs::path(options.path) / "rank_0"),
        source_(std::move(source)),
        graph_(MsGraph::Of(*source_)),
        tracer_(std::move(tracer)) {}

  absl::Status Begin() const {
    if (std::error_code ignored; fs::exists(root_, ignored)) {
      return absl::AlreadyExistsError(options_.path +
                                      ": it has a dump; remove that, or name another folder");
    }
    for (const std::string& scope : options_.nodes) {
      const auto is_chosen = [&](const auto& each) { return IsWithin(each.first, scope); };
      if (std::ranges::none_of(graph_.operators, is_chosen) &&
          std::ranges::none_of(graph_.parameters, is_chosen)) {
        return InvalidArgument("sluice.dump_nodes: the model has no node or scope '", scope, "'");
      }
    }
    ms::Model model;
    *model.mutable_graph() = graph_.message;
    std::string order = "NodeExecutionOrder-FullNameWithScope\n";
    for (const auto& [name, node] : graph_.operators) absl::StrAppend(&order, CsvText(name), "\n");
    const int sides = options_.inputs ? !options_.outputs : 2;
    SLUICE_RETURN_IF_ERROR(
        Put(root_ / "graphs/ms_output_trace_code_graph_0.pb", model.SerializeAsString()));
    SLUICE_RETURN_IF_ERROR(Put(root_ / "execution_order/ms_execution_order_graph_0.csv", order));
    SLUICE_RETURN_IF_ERROR(Put(root_ / ".dump_metadata/config.json", kConfig));
    return Put(root_ / ".dump_metadata/data_dump.json",
               absl::StrFormat(kSettings, !options_.nodes.empty(),
                               options_.statistics_only ? "statistic" : "full", sides));
  }

  absl::Status OnRun(std::span<const Tensor> inputs, ThreadPool& pool) override {
    const std::lock_guard lock(mutex_);
    const int64_t run = runs_++;
    const auto has_run = [&](const Range& steps) { return run >= steps.begin && run < steps.end; };
    if (!options_.steps.empty() && std::ranges::none_of(options_.steps, has_run))
      return absl::OkStatus();
    const fs::path history = root_ / "execution_order/ms_global_execution_order_graph_0.csv";
    if (!(std::ofstream(history, std::ios::app) << run << '\n' << std::flush))
      return DataLoss(history.string(), ": cannot write");
    return WriteRun(tracer_.Run(inputs, pool), root_ / "model/0" / absl::StrCat(run));
  }

 private:
  bool IsChosen(const std::string& name) const {
    return options_.nodes.empty() ||
           std::ranges::any_of(options_.nodes,
                               [&](const std::string& scope) { return IsWithin(name, scope); });
  }

  // What cannot be computed, or is not numbers, is left out. The run itself reports an error.
  absl::Status WriteRun(Trace trace, const fs::path& folder) {
    std::error_code ignored;  // Writing a file reports it.
    fs::create_directories(folder, ignored);
    std::string rows = kStatisticsHeader;
    const auto write = [&](DumpName name, const Value* value) {
      absl::StatusOr<Tensor> tensor = value ? trace.Get(*value) : absl::NotFoundError("");
      if (tensor.ok()) tensor = InMsType(*tensor);
      if (!tensor.ok()) return absl::OkStatus();
      name.time =
          std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
      const Statistics s = Statistics::Of(*tensor);
      absl::StrAppendFormat(
          &rows, "%s,%s,0,0,%d,%s,%d,%d,%s,\"(%s)\",%.17g,%.17g,%.17g,%d,%d,%d,%d,%d,%d,%d\n",
          CsvText(name.type), CsvText(name.name), name.time, name.is_input ? "input" : "output",
          name.slot, tensor->byte_size(), DTypeName(tensor->dtype()),
          absl::StrJoin(tensor->shape(), ","), s.greatest(), s.least(), s.mean(), s.count,
          s.negatives, s.positives, s.nans, s.negative_infinities, s.positive_infinities,
          s.zeros());
      if (options_.statistics_only) return absl::OkStatus();
      const fs::path path = folder / name.ToRank();
      if (!value->is_constant()) return WriteNpy(path, *tensor);
      // A weight is the same in every run, so it takes room once.
      const auto [first, is_new] = weights_.try_emplace(value, path);
      std::error_code error;
      if (!is_new) fs::create_hard_link(first->second, path, error);
      return is_new || error ? WriteNpy(path, *tensor) : absl::OkStatus();
    };
    for (const auto& [name, value] : graph_.parameters) {
      if (IsChosen(name)) SLUICE_RETURN_IF_ERROR(write({"Parameter", name}, value));
    }
    for (const auto& [name, node] : graph_.operators) {
      for (const bool is_input : {true, false}) {
        if (!IsChosen(name) || !(is_input ? options_.inputs : options_.outputs)) continue;
        int slot = 0;
        for (const Value* value : is_input ? node->inputs : node->outputs) {
          SLUICE_RETURN_IF_ERROR(
              write({.type = node->op, .name = name, .is_input = is_input, .slot = slot++}, value));
        }
      }
    }
    return Put(folder / "statistic.csv", rows);
  }

  const DumpOptions options_;
  const fs::path root_;
  const std::shared_ptr<const SourceGraph> source_;
  const MsGraph graph_;
  const Tracer tracer_;
  std::mutex mutex_;
  int64_t runs_ = 0;
  absl::flat_hash_map<const Value*, fs::path> weights_;
};

}  // namespace

absl::StatusOr<std::shared_ptr<DumpWriter>> DumpWriter::Create(Graph imported,
                                                               const ModelOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(auto source, SourceGraph::Make(std::move(imported), options));
  SLUICE_ASSIGN_OR_RETURN(Tracer tracer, Tracer::Make(source));
  auto writer = std::make_shared<Writer>(options.dump, std::move(source), std::move(tracer));
  SLUICE_RETURN_IF_ERROR(writer->Begin());
  return writer;
}

}  // namespace sluice
