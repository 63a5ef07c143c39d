// `sluice bench`: how long a model takes to load and to run, and in how much memory.
#include <algorithm>
#include <fstream>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "graph_engine/model.h"
#include "graph_engine/runner.h"
#include "nlohmann/json.hpp"
#include "runtime/base/arithmetic.h"
#include "runtime/base/status.h"
#include "runtime/base/stopwatch.h"
#include "runtime/threads/thread_pool.h"
#include "tools/cli/commands.h"
#include "tools/cli/input_files.h"
#include "tools/cli/made_up_inputs.h"
#include "tools/cli/model_flags.h"
#include "tools/cli/output.h"
#include "tools/cli/port_json.h"
#include "tools/cli/timing_flags.h"

namespace sluice::cli {
namespace {

using Json = nlohmann::ordered_json;

struct Measurements {
  double load_ms = 0;
  double first_run_ms = 0;
  std::vector<double> run_ms;  // Ascending.
  int64_t peak_memory_bytes = 0;

  // The least time that this share of the runs did not exceed.
  double Percentile(int percent) const {
    return run_ms[CeilDiv(std::ssize(run_ms) * percent, 100) - 1];
  }
  double MeanMs() const { return std::reduce(run_ms.begin(), run_ms.end()) / run_ms.size(); }
  double RunsPerSecond() const { return 1000 / MeanMs(); }
};

// Not getrusage, which also counts the size of whatever started this program.
absl::StatusOr<int64_t> PeakMemoryBytes() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (int64_t kibibytes = 0; word == "VmHWM:" && status >> kibibytes) return kibibytes * 1024;
  }
  return absl::NotFoundError("/proc/self/status: expected the peak memory as VmHWM, found none");
}

absl::Status TimeRuns(Runner& runner, std::span<const Tensor> inputs, Measurements& measured) {
  const auto time_one = [&]() -> absl::StatusOr<double> {
    const Stopwatch watch;
    SLUICE_RETURN_IF_ERROR(runner.Run(inputs).status());
    return watch.seconds() * 1000;
  };
  SLUICE_ASSIGN_OR_RETURN(measured.first_run_ms, time_one());
  for (int i = 0; i < FLAGS_warmup; ++i) SLUICE_RETURN_IF_ERROR(time_one().status());

  const int most_runs = FLAGS_runs > 0 ? FLAGS_runs : kMaxRuns;
  measured.run_ms.reserve(most_runs);
  const Stopwatch watch;
  do {
    SLUICE_ASSIGN_OR_RETURN(measured.run_ms.emplace_back(), time_one());
  } while (std::ssize(measured.run_ms) < most_runs &&
           (FLAGS_runs > 0 || watch.seconds() < FLAGS_seconds));
  std::ranges::sort(measured.run_ms);
  return absl::OkStatus();
}

// The first dimension of the first input.
int64_t BatchSize(std::span<const Tensor> inputs) {
  return inputs.empty() || inputs[0].rank() == 0 ? 1 : inputs[0].dim(0);
}

Json JsonReport(const Model& model, std::span<const Tensor> inputs, int threads,
                const Measurements& measured) {
  Json list = Json::array();
  for (size_t i = 0; i < inputs.size(); ++i) {
    list.push_back(PortToJson({model.inputs()[i].name, TensorType::Of(inputs[i])}));
  }
  return {
      {"model", model.name()},
      {"inputs", list},
      {"threads", threads},
      {"load_ms", measured.load_ms},
      {"first_run_ms", measured.first_run_ms},
      {"runs", measured.run_ms.size()},
      {"latency_ms",
       {{"min", measured.run_ms.front()},
        {"p50", measured.Percentile(50)},
        {"p90", measured.Percentile(90)},
        {"p99", measured.Percentile(99)},
        {"max", measured.run_ms.back()},
        {"mean", measured.MeanMs()}}},
      {"runs_per_second", measured.RunsPerSecond()},
      {"rows_per_second", measured.RunsPerSecond() * BatchSize(inputs)},
      {"peak_memory_bytes", measured.peak_memory_bytes},
  };
}

std::string FormatTime(double ms) {
  return ms < 1 ? absl::StrFormat("%.1f us", ms * 1000) : absl::StrFormat("%.2f ms", ms);
}

std::string TextReport(const Model& model, std::span<const Tensor> inputs, int threads,
                       const Measurements& measured) {
  Table table = {{"Model", model.name()}};
  for (size_t i = 0; i < inputs.size(); ++i) {
    table.push_back({"Input", model.inputs()[i].name + " " + inputs[i].TypeString()});
  }
  const std::string latency = absl::StrCat(
      "min ", FormatTime(measured.run_ms.front()), ", p50 ", FormatTime(measured.Percentile(50)),
      ", p90 ", FormatTime(measured.Percentile(90)), ", p99 ", FormatTime(measured.Percentile(99)),
      ", max ", FormatTime(measured.run_ms.back()));
  table.push_back({"Threads", absl::StrCat(threads)});
  table.push_back({"Load", FormatTime(measured.load_ms)});
  table.push_back({"First run", FormatTime(measured.first_run_ms)});
  table.push_back({"Runs", absl::StrCat(measured.run_ms.size())});
  table.push_back({"Latency", latency});
  table.push_back(
      {"Throughput", absl::StrFormat("%.1f runs/s, %.1f rows/s", measured.RunsPerSecond(),
                                     measured.RunsPerSecond() * BatchSize(inputs))});
  table.push_back({"Peak memory", FormatBytes(measured.peak_memory_bytes)});
  return FormatTable(table);
}

absl::Status Bench(const Invocation& invocation) {
  SLUICE_RETURN_IF_ERROR(CheckTimingFlags(invocation));
  SLUICE_ASSIGN_OR_RETURN(const InputFiles files, ReadInputFlag(invocation));
  SLUICE_ASSIGN_OR_RETURN(const ModelSettings settings, ReadModelFlags(invocation));

  Measurements measured;
  const Stopwatch watch;
  SLUICE_ASSIGN_OR_RETURN(const Model model, Model::Load(invocation.operands[0], settings.options));
  measured.load_ms = watch.seconds() * 1000;

  SLUICE_ASSIGN_OR_RETURN(std::vector<Tensor> inputs, ReadInputFiles(model, files));
  SLUICE_RETURN_IF_ERROR(MakeUpInputs(model, inputs));
  ThreadPool pool(settings.threads);
  Runner runner(model, pool);
  if (const absl::Status status = TimeRuns(runner, inputs, measured); !status.ok()) {
    return MentionFiles(status, files);
  }
  SLUICE_ASSIGN_OR_RETURN(measured.peak_memory_bytes, PeakMemoryBytes());
  return FLAGS_json ? PrintJson(JsonReport(model, inputs, settings.threads, measured))
                    : Print(TextReport(model, inputs, settings.threads, measured));
}

}  // namespace

Command BenchCommand() {
  return {
      .name = "bench",
      .operands = {"MODEL"},
      .summary = "Measure load time, latency, throughput and peak memory",
      .description =
          "Runs the model again and again, one run at a time. Inputs that --input does not give\n"
          "are made up, and free dimensions that --shape does not fix are 1.",
      .examples = {"sluice bench resnet50.onnx --shape=pixel_values:8,3,224,224 --threads=2"},
      .flags = WithModelFlags({kSecondsFlag, kRunsFlag, kWarmupFlag, kInputFlag, kJsonFlag}),
      .run = Bench,
  };
}

}  // namespace sluice::cli
