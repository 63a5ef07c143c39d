#include "tools/cli/run/run_inputs.h"

#include <filesystem>
#include <span>
#include <string>
#include <system_error>
#include <utility>

#include "gflags/gflags.h"
#include "graph_engine/ir/tensor_type.h"
#include "graph_engine/model.h"
#include "graph_engine/runner.h"
#include "nlohmann/json.hpp"
#include "runtime/base/file.h"
#include "runtime/base/status.h"
#include "runtime/tensor/json.h"
#include "runtime/tensor/npy.h"
#include "runtime/threads/thread_pool.h"
#include "tools/cli/input_files.h"
#include "tools/cli/model_flags.h"
#include "tools/cli/output.h"
#include "tools/cli/port_json.h"
#include "tools/cli/run/watch_flags.h"

DEFINE_string(output_dir, "", "The folder for output_0.npy, ...; made if it is missing");

namespace sluice::cli {
namespace {

std::string OutputPath(size_t index, const Tensor& output) {
  return std::filesystem::path(FLAGS_output_dir) /
         absl::StrCat("output_", index, FitsNpy(output) ? ".npy" : ".json");
}

absl::StatusOr<AtomicFile> PrepareOutput(const std::string& path, const Tensor& output) {
  RemovePartialFileOnSignal(path);
  if (path.ends_with(".npy")) return PrepareNpy(path, output);
  std::string text;
  AppendJsonTensor(output, text);
  text += '\n';
  SLUICE_ASSIGN_OR_RETURN(AtomicFile file, AtomicFile::Create(path));
  SLUICE_RETURN_IF_ERROR(file.Append(text));
  return file;
}

// No file gets its name until all are written, so a full disk does not mix two runs' outputs.
absl::Status WriteOutputs(std::span<const Tensor> outputs) {
  std::error_code error;
  std::filesystem::create_directories(FLAGS_output_dir, error);
  if (error)
    return absl::ErrnoToStatus(error.value(), FLAGS_output_dir + ": cannot make the folder");

  std::vector<AtomicFile> files;
  for (size_t i = 0; i < outputs.size(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(AtomicFile file, PrepareOutput(OutputPath(i, outputs[i]), outputs[i]));
    files.push_back(std::move(file));
  }
  for (AtomicFile& file : files) SLUICE_RETURN_IF_ERROR(file.Commit());
  return absl::OkStatus();
}

absl::Status PrintOutputs(std::span<const Port> ports, std::span<const Tensor> outputs) {
  Table table;
  nlohmann::ordered_json list = nlohmann::ordered_json::array();
  for (size_t i = 0; i < outputs.size(); ++i) {
    const std::string path = OutputPath(i, outputs[i]);
    table.push_back({path, ports[i].name, outputs[i].TypeString()});
    list.push_back(PortToJson({ports[i].name, TensorType::Of(outputs[i])}));
    list.back()["path"] = path;
  }
  return FLAGS_json ? PrintJson({{"outputs", list}}) : Print(FormatTable(table));
}

absl::Status RunOnce(const Model& model, const InputFiles& files, int threads) {
  SLUICE_ASSIGN_OR_RETURN(const std::vector<Tensor> inputs, ReadInputFiles(model, files));

  std::string missing;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].has_data()) continue;
    const Port& port = model.inputs()[i];
    absl::StrAppend(&missing, missing.empty() ? "" : ", ", port.name, " ", port.type.ToString());
  }
  if (!missing.empty()) {
    return InvalidArgument(model.name(), ": expected an --input for each input, found none for ",
                           missing);
  }

  ThreadPool pool(threads);
  Runner runner(model, pool);
  const absl::StatusOr<std::span<const Tensor>> outputs = runner.Run(inputs);
  if (!outputs.ok()) return MentionFiles(outputs.status(), files);
  SLUICE_RETURN_IF_ERROR(WriteOutputs(*outputs));
  return PrintOutputs(model.outputs(), *outputs);
}

}  // namespace

std::vector<Flag> RunInputsFlags() { return {kInputFlag, {"output_dir", "DIR"}, kJsonFlag}; }

absl::Status RunInputs(const Invocation& invocation) {
  if (!invocation.Has("output_dir")) return UsageError("--input needs --output_dir=DIR");
  SLUICE_ASSIGN_OR_RETURN(const InputFiles files, ReadInputFlag(invocation));
  SLUICE_ASSIGN_OR_RETURN(const ModelSettings settings, ReadModelFlags(invocation));
  return WithWatchedModel(invocation, settings, [&](const Model& model) {
    return RunOnce(model, files, settings.threads);
  });
}

}  // namespace sluice::cli
