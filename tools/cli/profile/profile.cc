// `sluice profile`: where a model's time and memory go.
#include <algorithm>
#include <cmath>
#include <fstream>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "gflags/gflags.h"
#include "graph_engine/profile/profiler.h"
#include "profiling/analysis.h"
#include "profiling/machine.h"
#include "profiling/page.h"
#include "profiling/profile_json.h"
#include "profiling/report.h"
#include "runtime/base/file.h"
#include "runtime/base/status.h"
#include "tools/cli/commands.h"
#include "tools/cli/input_files.h"
#include "tools/cli/made_up_inputs.h"
#include "tools/cli/model_flags.h"
#include "tools/cli/output.h"
#include "tools/cli/profile/own_file.h"
#include "tools/cli/profile/trace_flag.h"
#include "tools/cli/timing_flags.h"

DEFINE_string(compare, "", "Show the change from this profile, saved from --json, or this model");
DEFINE_string(html, "", "Write a page with a timeline and a roofline plot to this file");

namespace sluice::cli {
namespace {

using profiling::Profile;

// Enough for a quarter of a million steps.
constexpr uint64_t kMaxProfileBytes = 256 << 20;

// Nothing if the file is not JSON, and so may be a model. None begins with a bracket.
absl::StatusOr<std::optional<Profile>> ReadSavedProfile(const std::string& path) {
  SLUICE_ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(path));
  std::string head(std::min<uint64_t>(file.size(), 64), ' ');
  SLUICE_RETURN_IF_ERROR(file.ReadAt(0, std::as_writable_bytes(std::span(head))));
  const std::string_view start =
      absl::StripAsciiWhitespace(absl::StripPrefix(head, "\xef\xbb\xbf"));
  if (!start.starts_with('{') && !start.starts_with('[') && !start.starts_with("\xff\xfe")) {
    return std::nullopt;
  }
  if (file.size() > kMaxProfileBytes) {
    return InvalidArgument(path, ": expected a profile of at most ", kMaxProfileBytes,
                           " bytes, found ", file.size());
  }
  SLUICE_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  return Annotate(profiling::ProfileFromJson(text), path);
}

// The nanoseconds for which this thread has run, and has waited for a core. Zeros if unknown.
std::pair<double, double> RunningAndWaiting() {
  std::pair<double, double> ns;
  std::ifstream("/proc/thread-self/schedstat") >> ns.first >> ns.second;
  return ns;
}

void NoteBusyMachine(std::pair<double, double> start) {
  const auto [running, waiting] = RunningAndWaiting();
  const double lost = waiting - start.second;
  const double all = lost + running - start.first;
  if (lost <= 0.1 * all) return;
  PrintNote(absl::StrCat("the machine is busy: the runs waited for a core ",
                         std::lround(100 * lost / all),
                         "% of the time, which counts as their steps' own"));
}

absl::StatusOr<Measurement> Measure(const std::string& path, const ModelSettings& settings,
                                    const InputFiles& files) {
  Profiler profiler;
  SLUICE_ASSIGN_OR_RETURN(const Model model, Model::Load(path, settings.options));
  SLUICE_ASSIGN_OR_RETURN(std::vector<Tensor> inputs, ReadInputFiles(model, files));
  SLUICE_RETURN_IF_ERROR(MakeUpInputs(model, inputs));
  ThreadPool pool(settings.threads);
  const std::pair<double, double> start = RunningAndWaiting();
  absl::StatusOr<Measurement> measured =
      profiler.Measure(model, pool, inputs,
                       FLAGS_runs > 0 ? ProfilerOptions{FLAGS_warmup, FLAGS_runs, INFINITY}
                                      : ProfilerOptions{FLAGS_warmup, kMaxRuns, FLAGS_seconds});
  if (!measured.ok()) return MentionFiles(measured.status(), files);
  NoteBusyMachine(start);
  SLUICE_ASSIGN_OR_RETURN(measured->profile.machine,
                          profiling::MeasureMachine(pool, Footprint(measured->profile)));
  return measured;
}

// No output may replace an input, or the other output.
absl::Status CheckPaths(const Invocation& invocation, const InputFiles& files) {
  std::vector<std::string> taken = {invocation.operands[0], FLAGS_compare};
  for (const auto& [name, path] : files) taken.push_back(path);
  SLUICE_RETURN_IF_ERROR(CheckOwnFile("--html", FLAGS_html, taken));
  taken.push_back(FLAGS_html);
  return CheckOwnFile("--trace", FLAGS_trace, taken);
}

// Made before the measurement, so that a bad path wastes no time.
absl::StatusOr<std::optional<AtomicFile>> CreateOutput(const std::string& path) {
  if (path.empty()) return std::nullopt;
  RemovePartialFileOnSignal(path);
  return AtomicFile::Create(path);
}

absl::Status Write(AtomicFile& file, std::string_view text) {
  SLUICE_RETURN_IF_ERROR(file.Append(text));
  return file.Commit();
}

std::string Report(const Profile& profile, const std::optional<Profile>& before) {
  if (!before) return FLAGS_json ? ProfileToJson(profile) : FormatReport(profile);
  return FLAGS_json ? ComparisonToJson(*before, profile) : FormatComparison(*before, profile);
}

absl::Status RunProfile(const Invocation& invocation) {
  SLUICE_RETURN_IF_ERROR(CheckTimingFlags(invocation));
  SLUICE_ASSIGN_OR_RETURN(const InputFiles files, ReadInputFlag(invocation));
  SLUICE_ASSIGN_OR_RETURN(const ModelSettings settings, ReadModelFlags(invocation));
  SLUICE_RETURN_IF_ERROR(CheckPaths(invocation, files));
  const std::string& path = invocation.operands[0];
  SLUICE_ASSIGN_OR_RETURN(std::optional<Profile> saved, ReadSavedProfile(path));
  if (saved && invocation.Has("trace")) {
    return UsageError("--trace: expected a model to run, found the saved profile ", path);
  }
  SLUICE_ASSIGN_OR_RETURN(std::optional<AtomicFile> html, CreateOutput(FLAGS_html));
  SLUICE_ASSIGN_OR_RETURN(std::optional<AtomicFile> trace, CreateOutput(FLAGS_trace));

  std::optional<Profile> before;
  if (invocation.Has("compare")) {
    SLUICE_ASSIGN_OR_RETURN(before, ReadSavedProfile(FLAGS_compare));
    if (!before) {
      SLUICE_ASSIGN_OR_RETURN(Measurement other, Measure(FLAGS_compare, settings, files));
      before = std::move(other.profile);
    }
  }
  SLUICE_ASSIGN_OR_RETURN(const Measurement measured,
                          saved ? Measurement{*std::move(saved)} : Measure(path, settings, files));
  if (trace) SLUICE_RETURN_IF_ERROR(Write(*trace, TraceToJson(measured.trace)));
  if (html) {
    SLUICE_RETURN_IF_ERROR(Write(
        *html, ProfileToHtml(measured.profile, measured.typical_run, before ? &*before : nullptr)));
  }
  return Print(Report(measured.profile, before));
}

Command ProfileCommand() {
  return {
      .name = "profile",
      .operands = {"MODEL"},
      .summary = "Show where a model's time and memory go, and what to fix",
      .description =
          "Times each step, holds it against this machine's measured peaks, and lists the steps\n"
          "that lose most. Inputs that --input does not give are made up, and free dimensions\n"
          "that --shape does not fix are 1. MODEL may also be a profile saved from --json.",
      .examples = {"sluice profile resnet50.onnx --threads=2 --html=resnet50.html",
                   "sluice profile resnet50.onnx --json > before.json",
                   "sluice profile resnet50.onnx --compare=before.json"},
      .flags = WithModelFlags({{"compare", "FILE"},
                               {"html", "FILE"},
                               kTraceFlag,
                               kSecondsFlag,
                               kRunsFlag,
                               kWarmupFlag,
                               kInputFlag,
                               kJsonFlag}),
      .run = RunProfile,
  };
}

}  // namespace

std::vector<Command> ProfileCommands() { return {ProfileCommand()}; }

}  // namespace sluice::cli
