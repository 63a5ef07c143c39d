#include "tools/cli/debug/batches.h"

#include <memory>
#include <utility>

#include "graph_engine/scoring/batch_reader.h"
#include "runtime/base/status.h"
#include "tools/cli/input_files.h"
#include "tools/cli/made_up_inputs.h"
#include "tools/cli/model_flags.h"
#include "tools/cli/output.h"
#include "tools/cli/run/data_flags.h"

namespace sluice::cli {
namespace {

absl::Status Refuse(const Invocation& invocation, const std::vector<Flag>& flags,
                    std::string_view reason) {
  for (const Flag& flag : flags) {
    if (invocation.Has(flag.name)) return UsageError("--", flag.name, " ", reason);
  }
  return absl::OkStatus();
}

absl::StatusOr<debugger::NextBatch> OpenFiles(const Invocation& invocation, const Model& model) {
  SLUICE_RETURN_IF_ERROR(Refuse(invocation, WithDataFlags({}), "does not go with --input"));
  SLUICE_ASSIGN_OR_RETURN(const InputFiles files, ReadInputFlag(invocation));
  std::optional<InputBatch> batch = InputBatch();
  SLUICE_ASSIGN_OR_RETURN(batch->inputs, ReadInputFiles(model, files));
  for (size_t i = 0; i < batch->inputs.size(); ++i) {
    if (!batch->inputs[i].has_data())
      PrintNote(
          absl::StrCat("input \"", model.inputs()[i].name, "\" has no file, so it is made up"));
  }
  SLUICE_RETURN_IF_ERROR(MakeUpInputs(model, batch->inputs));
  return [batch]() mutable { return std::exchange(batch, std::nullopt); };
}

}  // namespace

std::vector<Flag> WithBatchFlags(std::vector<Flag> flags) {
  flags.push_back(kInputFlag);
  return WithModelFlags(WithDataFlags(flags));
}

absl::StatusOr<debugger::NextBatch> OpenBatches(const Invocation& invocation, const Model& model) {
  if (invocation.Has("input") || (model.inputs().empty() && !invocation.Has("data")))
    return OpenFiles(invocation, model);
  if (!invocation.Has("data")) return UsageError("expected --data=DATASET or --input=NAME=FILE");
  SLUICE_ASSIGN_OR_RETURN(const DataSettings settings, DataSettings::FromFlags(invocation));
  SLUICE_ASSIGN_OR_RETURN(const std::shared_ptr<Dataset> data, settings.Open());
  SLUICE_ASSIGN_OR_RETURN(BatchReader reader, BatchReader::Open(*data, model.inputs(),
                                                                model.outputs(), settings.scoring));
  for (const std::string& note : reader.notes()) PrintNote(note);
  // It holds `data` for the reader.
  return
      [data, reader = std::make_shared<BatchReader>(std::move(reader))] { return reader->Next(); };
}

absl::Status RefuseBatchFlags(const Invocation& invocation, std::string_view reason) {
  return Refuse(invocation, WithBatchFlags({}), reason);
}

}  // namespace sluice::cli
