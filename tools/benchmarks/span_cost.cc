// What recording costs: for one span, and for a model. profiler_cost.py runs it.
//
//   span_cost MODEL TRACE_FILE SECONDS
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "graph_engine/model.h"
#include "graph_engine/runner.h"
#include "profiling/trace_file.h"
#include "runtime/base/status.h"
#include "runtime/base/stopwatch.h"
#include "runtime/spans/recording.h"
#include "runtime/threads/cores.h"

namespace sluice {
namespace {

// Shorter than spans may wait to be written, so a block pays for that no less than a long run does.
constexpr double kBlockNs = 100e6;

double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

template <typename Body>
double NsEach(Body body) {
  constexpr int kCalls = 10'000;
  const Stopwatch watch;
  for (int i = 0; i < kCalls; ++i) body(i);
  return watch.ns() / kCalls;
}

absl::Status PrintSpanCost() {
  struct Counter : SpanSink {
    void Take(int64_t, std::string_view, std::span<const SpanEvent> events) override {
      taken += std::ssize(events);
    }
    void EndRound(int64_t) override {}
    int64_t taken = 0;
  } sink;
  constexpr int kTurns = 1001;
  const auto span = [](int i) { SLUICE_SPAN("benchmark", "span", i); };
  std::vector<double> off, clocks, on, extra;
  {
    Recording recording(sink);
    for (int turn = 0; turn < kTurns; ++turn) {
      recording.SetPaused(true);
      off.push_back(NsEach(span));
      clocks.push_back(NsEach([](int) { ReadTicks(), ReadTicks(); }));
      recording.SetPaused(false);
      on.push_back(NsEach(span));
      extra.push_back(on.back() - clocks.back());
      recording.Flush();
    }
  }
  if (sink.taken != int64_t{kTurns} * 10'000)
    return Internal("only ", sink.taken, " spans arrived");
  std::printf(
      "| Span, off | Two clock reads | Span, on | Beyond its clock reads |\n|--:|--:|--:|--:|\n"
      "| %.2f ns | %.1f ns | %.1f ns | %.1f ns |\n\n",
      Median(off), Median(clocks), Median(on), Median(extra));
  return absl::OkStatus();
}

std::vector<Tensor> InputsFor(const Model& model) {
  std::vector<Tensor> inputs;
  for (const Port& port : model.inputs()) {
    Shape shape;
    for (int64_t i = 0; i < port.type.rank(); ++i) {
      shape.push_back(port.type.dim(i).is_constant() ? port.type.dim(i).value() : 1);
    }
    inputs.push_back(Tensor::From(shape, std::vector<float>(NumElements(shape), 0.5F)));
  }
  return inputs;
}

// Of each pair of turns: the time without recording, and what recording adds.
struct Pairs {
  std::vector<double> off, percents;
};

// `turn(recorded)` gives a time. Which goes first alternates.
template <typename Turn>
absl::StatusOr<Pairs> TakeTurns(double seconds, const Turn& turn) {
  Pairs pairs;
  for (const Stopwatch watch; pairs.off.empty() || watch.seconds() < seconds;) {
    double ns[2] = {};
    for (const bool recorded : {pairs.off.size() % 2 == 0, pairs.off.size() % 2 == 1}) {
      SLUICE_ASSIGN_OR_RETURN(ns[recorded], turn(recorded));
    }
    pairs.off.push_back(ns[0]);
    pairs.percents.push_back(100 * (ns[1] / ns[0] - 1));
  }
  return pairs;
}

// The median, its 95% interval and the count. The number of pairs below the true median is
// binomial, whatever the noise is like.
std::string Cells(std::vector<double> percents) {
  std::ranges::sort(percents);
  const size_t count = percents.size();
  const size_t low = std::max(0.0, count / 2.0 - 0.98 * std::sqrt(count) - 0.5);
  return absl::StrFormat("%+.2f%% | %+.2f%% to %+.2f%% | %d", Median(percents), percents[low],
                         percents[count - 1 - low], count);
}

// The processor time that the thread which writes traces has had.
absl::StatusOr<double> WriterNs() {
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string name;
    double ns = 0;
    std::ifstream(task.path() / "comm") >> name;
    if (name == "sluice-spans" && std::ifstream(task.path() / "schedstat") >> ns) return ns;
  }
  return Internal("the time of the thread that writes traces is not known");
}

// Recorded and unrecorded blocks of runs take turns, and each pair gives one ratio. A recorded
// block lasts until its trace is finished.
absl::Status PrintModelCost(const Model& model, int threads, const std::string& path,
                            double seconds) {
  const std::vector<Tensor> inputs = InputsFor(model);
  ThreadPool pool(threads);
  Runner runner(model, pool);
  int runs = 10;
  const auto block = [&](bool recorded) -> absl::StatusOr<double> {
    std::unique_ptr<profiling::TraceFile> trace;
    if (recorded) {
      SLUICE_ASSIGN_OR_RETURN(trace, profiling::TraceFile::Start(path));
    }
    const Stopwatch watch;
    for (int i = 0; i < runs; ++i) SLUICE_RETURN_IF_ERROR(runner.Run(inputs).status());
    SLUICE_ASSIGN_OR_RETURN(const int64_t dropped, trace ? trace->Finish() : 0);
    if (dropped > 0) return Internal(dropped, " events were dropped");
    return watch.ns() / runs;
  };
  SLUICE_RETURN_IF_ERROR(block(true).status());
  SLUICE_ASSIGN_OR_RETURN(const double run_ns, block(false));
  runs = std::ceil(kBlockNs / run_ns);

  SLUICE_ASSIGN_OR_RETURN(const Pairs pairs, TakeTurns(seconds, block));
  const auto& [off, percents] = pairs;
  std::printf("| %d | blocks | %.2f ms | %s |\n", threads, Median(off) / 1e6,
              Cells(percents).c_str());
  return absl::OkStatus();
}

// Single runs take turns under one open trace, which leaves far less noise. A median overlooks the
// few that the writer interrupts, so all of its time is added to the recorded ones.
absl::Status PrintRunCost(const Model& model, int threads, const std::string& path,
                          double seconds) {
  const std::vector<Tensor> inputs = InputsFor(model);
  ThreadPool pool(threads);
  Runner runner(model, pool);
  SLUICE_ASSIGN_OR_RETURN(const auto trace, profiling::TraceFile::Start(path));
  const auto run = [&](bool recorded) -> absl::StatusOr<double> {
    spans_internal::recording = recorded;
    const Stopwatch watch;
    SLUICE_RETURN_IF_ERROR(runner.Run(inputs).status());
    return watch.ns();
  };
  SLUICE_ASSIGN_OR_RETURN(Pairs pairs, TakeTurns(seconds, run));
  auto& [off, percents] = pairs;
  SLUICE_ASSIGN_OR_RETURN(const double writer_ns, WriterNs());
  const double writer_percent = 100 * writer_ns / std::accumulate(off.begin(), off.end(), 0.0);
  for (double& percent : percents) percent += writer_percent;
  std::printf("| %d | runs, and the writer's %.2f%% | %.2f ms | %s |\n", threads, writer_percent,
              Median(off) / 1e6, Cells(percents).c_str());
  return trace->Finish().status();
}

absl::Status Main(const std::vector<std::string>& arguments) {
  double seconds = 0;
  if (arguments.size() != 3 || !absl::SimpleAtod(arguments[2], &seconds)) {
    return InvalidArgument("expected MODEL TRACE_FILE SECONDS");
  }
  SLUICE_RETURN_IF_ERROR(PrintSpanCost());
  SLUICE_ASSIGN_OR_RETURN(const Model model, Model::Load(arguments[0]));
  std::puts(
      "| Threads | Turns | Run | Recording adds | 95% interval | Pairs "
      "|\n|--:|---|--:|--:|--:|--:|");
  for (const int threads : std::set{1, AvailableCores()}) {
    SLUICE_RETURN_IF_ERROR(PrintModelCost(model, threads, arguments[1], seconds));
    SLUICE_RETURN_IF_ERROR(PrintRunCost(model, threads, arguments[1], seconds / 3));
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace sluice

int main(int argc, char** argv) {
  const absl::Status status = sluice::Main({argv + 1, argv + argc});
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.ToString().c_str());
  return status.ok() ? 0 : 1;
}
