#include "graph_engine/serving/config.h"

#include <algorithm>
#include <utility>

#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/text_format.h"
#include "google/protobuf/util/json_util.h"
#include "graph_engine/serving/infer.h"
#include "runtime/base/status.h"

namespace sluice::serving {
namespace {

struct FirstError final : google::protobuf::io::ErrorCollector {
  void RecordError(int line, int column, absl::string_view message) override {
    status.Update(InvalidArgument("line ", line + 1, ", column ", column + 1, ": ", message));
  }

  absl::Status status;
};

// A client may send a config, so it cannot set options that name files.
constexpr std::string_view kOptionKeys[] = {"ge.exec.precision_mode", "ge.graphMemoryMaxSize",
                                            "sluice.disable_passes", "sluice.independent_sizes",
                                            "sluice.skip_padding"};

}  // namespace

absl::StatusOr<wire::Config> ParseConfigText(std::string_view text) {
  FirstError error;
  google::protobuf::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  wire::Config config;
  if (parser.ParseFromString(text, &config)) return config;
  return error.status.ok() ? InvalidArgument("it does not parse") : error.status;
}

absl::StatusOr<wire::Config> ParseConfigJson(std::string_view json) {
  wire::Config config;
  const absl::Status status = google::protobuf::util::JsonStringToMessage(json, &config);
  if (!status.ok()) return InvalidArgument(status.message());
  return config;
}

absl::Status CheckSupported(const wire::Config& config) {
  for (const auto& [field, found, ours] :
       {std::tuple("backend", config.backend(), "onnxruntime"),
        std::tuple("platform", config.platform(), "onnxruntime_onnx")}) {
    if (!found.empty() && found != ours) {
      return Unimplemented(field, " is ", Quote(found), "; Sluice serves ONNX models");
    }
  }
  const auto any = [](const auto& ports, auto has) { return std::ranges::any_of(ports, has); };
  const std::pair<std::string_view, bool> refused[] = {
      {"ensemble_scheduling", config.has_ensemble_scheduling()},
      {"model_transaction_policy.decoupled", config.model_transaction_policy().decoupled()},
      {"model_operations", config.model_operations().op_library_filename_size() > 0},
      {"model_repository_agents", config.model_repository_agents().agents_size() > 0},
      {"batch_input", config.batch_input_size() > 0},
      {"batch_output", config.batch_output_size() > 0},
      {"sequence_batching.iterative_sequence", config.sequence_batching().iterative_sequence()},
      {"input.allow_ragged_batch", any(config.input(), &wire::Input::allow_ragged_batch)},
      {"input.optional", any(config.input(), &wire::Input::optional)},
      {"input.is_shape_tensor", any(config.input(), &wire::Input::is_shape_tensor)},
      {"input.is_non_linear_format_io", any(config.input(), &wire::Input::is_non_linear_format_io)},
      {"output.is_shape_tensor", any(config.output(), &wire::Output::is_shape_tensor)},
      {"output.is_non_linear_format_io",
       any(config.output(), &wire::Output::is_non_linear_format_io)},
  };
  for (const auto& [field, is_set] : refused) {
    if (is_set) return Unimplemented(field, " is not supported");
  }
  if (config.max_batch_size() < 0) return InvalidArgument("max_batch_size is negative");
  return absl::OkStatus();
}

absl::StatusOr<std::vector<int64_t>> ChooseVersions(const wire::VersionPolicy& policy,
                                                    std::span<const int64_t> versions) {
  if (policy.has_specific()) {
    std::vector<int64_t> chosen;
    std::ranges::copy_if(versions, std::back_inserter(chosen), [&](int64_t version) {
      return std::ranges::count(policy.specific().versions(), version) > 0;
    });
    if (chosen.empty()) return InvalidArgument("version_policy: none of its versions is there");
    return chosen;
  }
  if (versions.empty()) return InvalidArgument("it has no version, such as 1/model.onnx");
  if (!policy.has_all()) {
    versions =
        versions.last(std::clamp<size_t>(policy.latest().num_versions(), 1, versions.size()));
  }
  return std::vector(versions.begin(), versions.end());
}

absl::StatusOr<ModelOptions> OptionsFor(const wire::Config& config, ModelOptions options) {
  for (const auto& [key, value] : config.parameters()) {
    if (std::ranges::count(kOptionKeys, key) > 0) {
      SLUICE_RETURN_IF_ERROR(Annotate(options.Set(key, value.string_value()), "parameters"));
    } else if (key.starts_with("ge.") || key.starts_with("sluice.")) {
      return InvalidArgument("parameters: ", Quote(key), " cannot be set in a config");
    }
  }
  if (config.output().empty()) return options;
  options.outputs.clear();
  for (const wire::Output& output : config.output()) options.outputs.push_back(output.name());
  for (const auto& state : config.sequence_batching().state()) {
    if (std::ranges::count(options.outputs, state.output_name()) == 0) {
      options.outputs.push_back(state.output_name());
    }
  }
  return options;
}

}  // namespace sluice::serving
