#include "tools/cli/model_flags.h"

#include <set>
#include <string>
#include <string_view>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "gflags/gflags.h"
#include "runtime/base/status.h"
#include "runtime/threads/cores.h"

DEFINE_int32(threads, 0, "Threads to run on (default: the cores that affinity and cgroup allow)");
DEFINE_string(precision, "fp32", "mixed allows a relative L2 error of 5e-3 for the sake of speed");
DEFINE_string(outputs, "", "Tensors to return in place of the model's outputs; inner ones will do");
DEFINE_string(shape, "", "Fixes the shape of an input, as in image:1,3,224,224");
DEFINE_string(option, "", "Sets a session option");

namespace sluice::cli {
namespace {

absl::Status ReadOutputs(ModelOptions& options) {
  std::set<std::string_view> seen;
  for (const std::string_view name : absl::StrSplit(FLAGS_outputs, ',')) {
    if (name.empty()) {
      return UsageError("--outputs: expected NAME,..., found \"", FLAGS_outputs, "\"");
    }
    if (!seen.insert(name).second) return UsageError("--outputs: \"", name, "\" is given twice");
    options.outputs.emplace_back(name);
  }
  return absl::OkStatus();
}

absl::Status ReadShape(std::string_view text, ModelOptions& options) {
  const auto malformed = [&] {
    return UsageError("--shape: expected a name and sizes, as in image:1,3,224,224, found \"", text,
                      "\"");
  };
  // The last colon, for the sake of names such as TensorFlow's "input:0".
  const size_t colon = text.rfind(':');
  if (colon == text.npos || colon == 0) return malformed();
  Shape shape;
  if (const std::string_view dims = text.substr(colon + 1); !dims.empty()) {
    for (const std::string_view dim : absl::StrSplit(dims, ',')) {
      if (!absl::SimpleAtoi(dim, &shape.emplace_back()) || shape.back() < 0) return malformed();
    }
  }
  SLUICE_RETURN_IF_ERROR(
      AsUsageError(Annotate(ByteSize(DType::kUint8, shape).status(), "--shape")));
  const std::string_view name = text.substr(0, colon);
  if (!options.input_shapes.emplace(name, shape).second) {
    return UsageError("--shape: \"", name, "\" is given twice");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadOptionFlag(const Invocation& invocation, std::string_view name,
                            ModelOptions& options) {
  for (const std::string& text : invocation.All(name)) {
    const size_t equals = text.find('=');
    if (equals == text.npos)
      return UsageError("--", name, ": expected KEY=VALUE, found \"", text, "\"");
    const absl::Status status = options.Set(text.substr(0, equals), text.substr(equals + 1));
    SLUICE_RETURN_IF_ERROR(AsUsageError(Annotate(status, "--", name)));
  }
  return absl::OkStatus();
}

std::vector<Flag> WithModelFlags(std::vector<Flag> flags) {
  flags.insert(flags.end(), {
                                {"threads", "N"},
                                {"precision", "fp32|mixed"},
                                {"outputs", "NAME,..."},
                                {"shape", "NAME:DIMS", /*repeatable=*/true},
                                {"option", "KEY=VALUE", /*repeatable=*/true},
                            });
  return flags;
}

absl::StatusOr<ModelSettings> ReadModelFlags(const Invocation& invocation) {
  ModelSettings settings;
  if (!invocation.Has("threads")) {
    settings.threads = AvailableCores();
  } else if (FLAGS_threads >= 1 && FLAGS_threads <= kMaxThreads) {
    settings.threads = FLAGS_threads;
  } else {
    return UsageError("--threads: expected 1 to ", kMaxThreads, ", found ", FLAGS_threads);
  }
  if (FLAGS_precision == "mixed") {
    settings.options.precision = Precision::kMixed;
  } else if (FLAGS_precision != "fp32") {
    return UsageError("--precision: expected fp32 or mixed, found \"", FLAGS_precision, "\"");
  }
  if (invocation.Has("outputs")) SLUICE_RETURN_IF_ERROR(ReadOutputs(settings.options));
  for (const std::string& shape : invocation.All("shape")) {
    SLUICE_RETURN_IF_ERROR(ReadShape(shape, settings.options));
  }
  SLUICE_RETURN_IF_ERROR(ReadOptionFlag(invocation, "option", settings.options));
  if (const int threads = settings.options.threads; threads > 0) {
    if (invocation.Has("threads"))
      return UsageError("expected --threads or sluice.threads, found both");
    settings.threads = threads;
  }
  settings.options.threads = settings.threads;
  SLUICE_RETURN_IF_ERROR(AsUsageError(settings.options.Check()));
  return settings;
}

}  // namespace sluice::cli
