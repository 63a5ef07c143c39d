#include "graph_engine/serving/replay.h"

#include <algorithm>
#include <filesystem>
#include <limits>
#include <map>
#include <memory>
#include <numeric>
#include <utility>

#include "absl/strings/str_join.h"
#include "graph_engine/runner.h"
#include "graph_engine/serving/capture_format.h"
#include "mindrecord/reader.h"
#include "runtime/base/status.h"

namespace sluice::serving {
namespace {

using Options = std::map<std::string, std::string>;

absl::StatusOr<std::string> ChooseName(const mindrecord::Reader& reader,
                                       const ReplayOptions& options) {
  const int column = *reader.schema().Find("model");
  std::set<std::string> names;
  for (int64_t row = 0; row < reader.num_rows(); ++row) {
    SLUICE_ASSIGN_OR_RETURN(mindrecord::Row values, reader.Read(row, {column}));
    names.insert(std::get<std::string>(std::move(values[0])));
  }
  if (names.empty()) return InvalidArgument(options.capture, ": it has no requests");
  if (options.name.empty() && names.size() == 1) return *names.begin();
  const std::string name =
      options.name.empty() ? std::filesystem::path(options.model).stem().string() : options.name;
  if (names.contains(name)) return name;
  return InvalidArgument(
      options.capture,
      ": choose the requests of one of its models with --name: ", absl::StrJoin(names, ", "));
}

// The model, under the options of some of the rows.
struct Rerun {
  Options recorded;
  Model model;
  Runner runner;
  Conditions conditions;
  bool is_mixed = false;
};

absl::StatusOr<std::unique_ptr<Rerun>> Prepare(const ReplayOptions& options,
                                               const Options& recorded, ThreadPool& pool) {
  ModelOptions then;
  for (const auto& [key, value] : recorded) SLUICE_RETURN_IF_ERROR(then.Set(key, value));
  ModelOptions now = options.model_options;
  const Options given = now.Canonical();
  for (const auto& [key, value] : then.Canonical()) {
    if (!given.contains(key) && !options.overridden.contains(key))
      SLUICE_RETURN_IF_ERROR(now.Set(key, value));
  }
  if (now.precision != Precision::kMixed) now.mixlist.clear();
  SLUICE_ASSIGN_OR_RETURN(const Model model, Model::Load(options.model, now));
  return std::make_unique<Rerun>(
      recorded, model, Runner(model, pool), Conditions::Here(model.options().Canonical()),
      then.precision == Precision::kMixed || model.options().precision == Precision::kMixed);
}

void NoteChanges(const Conditions& then, const Conditions& now, std::set<std::string>& changes) {
  const auto note = [&](std::string_view what, const std::string& was, const std::string& is) {
    if (was != is) changes.insert(absl::StrCat(what, ": ", was, ", now ", is));
  };
  const auto text = [](const Options& options) {
    return options.empty() ? "none" : absl::StrJoin(options, " ", absl::PairFormatter("="));
  };
  note("Sluice", then.sluice_version, now.sluice_version);
  note("build", then.build.substr(0, 12), now.build.substr(0, 12));
  note("instruction set", then.instruction_set, now.instruction_set);
  note("options", text(then.options), text(now.options));
}

// Absent if all outputs are identical.
absl::StatusOr<std::optional<Mismatch>> RunAgain(Rerun& rerun, const Exchanged& exchanged) {
  std::vector<Tensor> inputs;
  for (const Port& port : rerun.model.inputs()) {
    const auto found = std::ranges::find(exchanged.inputs, port.name, &NamedTensor::name);
    if (found == exchanged.inputs.end())
      return InvalidArgument("the request has no input ", Quote(port.name));
    inputs.push_back(found->tensor);
  }
  SLUICE_ASSIGN_OR_RETURN(const std::span<const Tensor> outputs, rerun.runner.Run(inputs));
  const std::span<const Port> ports = rerun.model.outputs();
  std::optional<Mismatch> worst;
  size_t compared = 0;
  for (const NamedTensor& captured : exchanged.response.outputs) {
    const auto port = std::ranges::find(ports, captured.name, &Port::name);
    if (port == ports.end()) {
      if (!rerun.model.options().outputs.empty()) continue;
      return InvalidArgument("the model has no output ", Quote(captured.name));
    }
    ++compared;
    const Tensor& output = outputs[port - ports.begin()];
    if (Identical(output, captured.tensor)) continue;
    if (!SameType(output, captured.tensor)) {
      return InvalidArgument("output ", Quote(captured.name), " was ", captured.tensor.TypeString(),
                             ", and is ", output.TypeString());
    }
    const Difference difference = Compare(output, captured.tensor);
    if (!worst || difference.relative > worst->difference.relative) {
      worst = {.output = captured.name, .difference = difference};
    }
  }
  if (compared == 0) return InvalidArgument("none of the outputs was captured");
  return worst;
}

void Rank(Mismatch mismatch, size_t most, std::vector<Mismatch>& worst) {
  const auto badness = [](const Mismatch& each) {
    return std::pair(!each.error.empty(), each.difference.relative);
  };
  const auto place = std::ranges::upper_bound(worst, badness(mismatch), std::greater(), badness);
  worst.insert(place, std::move(mismatch));
  if (worst.size() > most) worst.pop_back();
}

}  // namespace

absl::StatusOr<ReplayReport> Replay(const ReplayOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(const auto reader, mindrecord::Reader::Open(options.capture));
  if (reader.schema() != CaptureSchema()) {
    return InvalidArgument(options.capture,
                           ": expected what `sluice serve --capture` writes, found the columns ",
                           reader.schema().ToString());
  }
  ReplayReport report;
  SLUICE_ASSIGN_OR_RETURN(report.name, ChooseName(reader, options));
  ThreadPool pool(options.threads);
  std::unique_ptr<Rerun> rerun;
  for (int64_t row = 0; row < reader.num_rows(); ++row) {
    SLUICE_ASSIGN_OR_RETURN(const mindrecord::Row values,
                            reader.Read(row, reader.schema().AllColumns()));
    SLUICE_ASSIGN_OR_RETURN(const Exchanged exchanged,
                            Annotate(FromRow(values), reader.DescribeRow(row)));
    if (exchanged.response.model != report.name) continue;
    if (!rerun || rerun->recorded != exchanged.conditions.options) {
      rerun.reset();
      SLUICE_ASSIGN_OR_RETURN(rerun, Prepare(options, exchanged.conditions.options, pool));
    }
    std::optional<double> tolerance = options.tolerance;
    if (exchanged.conditions != rerun->conditions) {
      NoteChanges(exchanged.conditions, rerun->conditions, report.changes);
      if (!tolerance) tolerance = rerun->is_mixed ? kMixedTolerance : kFloatTolerance;
    }
    report.tolerance = std::max(report.tolerance, tolerance.value_or(0));

    ++report.requests;
    const absl::StatusOr<std::optional<Mismatch>> result = RunAgain(*rerun, exchanged);
    if (result.ok() && !*result) {
      ++report.identical;
      continue;
    }
    Mismatch mismatch =
        result.ok() ? **result : Mismatch{.error = std::string(result.status().message())};
    ++(!result.ok()                                              ? report.failed
       : tolerance && mismatch.difference.relative <= *tolerance ? report.within_tolerance
                                                                 : report.different);
    mismatch.row = row;
    mismatch.id = exchanged.response.id;
    mismatch.version = exchanged.response.version;
    Rank(std::move(mismatch), options.worst, report.worst);
  }
  return report;
}

}  // namespace sluice::serving
