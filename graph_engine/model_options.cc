#include "graph_engine/model_options.h"

#include <algorithm>
#include <set>

#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "graph_engine/option_files.h"
#include "graph_engine/option_syntax.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

// GraphEngine's limits.
constexpr size_t kMaxJobId = 128;
constexpr int64_t kMaxMemoryLimits = int64_t{256} << 30;

using Text = std::string_view;

template <auto kField>
absl::Status SetText(Text value, ModelOptions& options) {
  options.*kField = value;
  return absl::OkStatus();
}

template <auto kField, auto kParse>
absl::Status SetParsed(Text value, ModelOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(options.*kField, kParse(value));
  return absl::OkStatus();
}

template <auto kField, auto kParse>
absl::Status SetDump(Text value, ModelOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(options.dump.*kField, kParse(value));
  return absl::OkStatus();
}

absl::Status SetDumpPath(Text value, ModelOptions& options) {
  options.dump.path = value;
  return absl::OkStatus();
}

absl::Status SetDumpMode(Text value, ModelOptions& options) {
  if (value != "input" && value != "output" && value != "all") {
    return InvalidArgument("expected input, output or all, found '", value, "'");
  }
  options.dump.inputs = value != "output";
  options.dump.outputs = value != "input";
  return absl::OkStatus();
}

// "0|5|10-20"
absl::StatusOr<std::vector<Range>> ParseSteps(Text value) {
  std::vector<Range> steps;
  for (const Text item : absl::StrSplit(value, '|')) {
    const std::vector<Text> ends = absl::StrSplit(item, absl::MaxSplits('-', 1));
    uint32_t first = 0;
    uint32_t last = 0;
    if (!absl::SimpleAtoi(ends.front(), &first) || !absl::SimpleAtoi(ends.back(), &last) ||
        last < first) {
      return InvalidArgument("expected steps such as 0|5|10-20, found '", value, "'");
    }
    steps.push_back({first, int64_t{last} + 1});
  }
  return steps;
}

absl::Status AddShapes(Text value, ModelOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(const NamedShapes shapes, ParseShapes(value));
  for (const auto& [name, shape] : shapes) {
    options.input_shapes[name] = shape;
    std::erase(options.geared_inputs, name);
    if (std::ranges::count(shape, -1) > 0) options.geared_inputs.push_back(name);
  }
  return absl::OkStatus();
}

template <Gears::Kind kKind>
absl::Status SetGears(Text value, ModelOptions& options) {
  if (!options.gears.sizes.empty() && options.gears.kind != kKind) {
    return InvalidArgument("it cannot be set together with ", GearKey(options.gears.kind));
  }
  SLUICE_ASSIGN_OR_RETURN(options.gears, ParseGears(kKind, value));
  return absl::OkStatus();
}

absl::Status SetPrecision(Text value, ModelOptions& options) {
  // The last four allow one narrow format, which is not what kMixed means. They get all the bits.
  constexpr Text kModes[] = {"allow_mix_precision",     "force_fp32",
                             "must_keep_origin_dtype",  "allow_fp32_to_fp16",
                             "allow_fp32_to_bf16",      "allow_mix_precision_fp16",
                             "allow_mix_precision_bf16"};
  if (value == "force_fp16") {
    return Unimplemented("force_fp16 is not supported: no kernel computes in float16");
  }
  if (std::ranges::count(kModes, value) == 0) {
    return InvalidArgument("expected a mode (", absl::StrJoin(kModes, ", "), "), found '", value,
                           "'");
  }
  options.precision = value == kModes[0] ? Precision::kMixed : Precision::kFp32;
  return absl::OkStatus();
}

absl::Status DisablePasses(Text value, ModelOptions& options) {
  for (const Text name : absl::StrSplit(value, absl::ByAnyChar(", "), absl::SkipEmpty())) {
    options.disabled_passes.emplace_back(name);
  }
  return absl::OkStatus();
}

absl::Status SwitchFusions(Text value, ModelOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(const auto passes, ReadFusionSwitches(std::string(value)));
  options.disabled_passes.insert(options.disabled_passes.end(), passes.begin(), passes.end());
  return absl::OkStatus();
}

absl::Status DisableReuse(Text value, ModelOptions& options) {
  SLUICE_ASSIGN_OR_RETURN(const bool disabled, ParseSwitch(value));
  options.reuse_memory = !disabled;
  return absl::OkStatus();
}

absl::Status SetJobId(Text value, ModelOptions& options) {
  if (value.size() > kMaxJobId) {
    return InvalidArgument("expected at most ", kMaxJobId, " characters, found ", value.size());
  }
  options.job_id = value;
  return absl::OkStatus();
}

absl::StatusOr<int> ParseThreads(Text value) {
  int threads = 0;
  if (absl::SimpleAtoi(value, &threads) && threads >= 1 && threads <= kMaxThreads) return threads;
  return InvalidArgument("expected 1 to ", kMaxThreads, ", found '", value, "'");
}

// It allows the compiler to change a variable's layout, which Sluice never does.
absl::Status AllowVariableLayouts(Text value, ModelOptions& /*options*/) {
  return ParseSwitch(value).status();
}

struct Option {
  Text key;
  absl::Status (*set)(Text value, ModelOptions& options);
};

constexpr Option kOptions[] = {
    {"ge.dynamicBatchSize", SetGears<Gears::Kind::kBatch>},
    {"ge.dynamicDims", SetGears<Gears::Kind::kDims>},
    {"ge.dynamicImageSize", SetGears<Gears::Kind::kImage>},
    {"ge.exec.dataInputsShapeRange", SetParsed<&ModelOptions::input_ranges, ParseRanges>},
    {"ge.exec.disableReuseMemory", DisableReuse},
    {"ge.exec.dumpMode", SetDumpMode},
    {"ge.exec.dumpPath", SetDumpPath},
    {"ge.exec.dumpStep", SetDump<&DumpOptions::steps, ParseSteps>},
    {"ge.exec.enableDump", SetDump<&DumpOptions::enabled, ParseSwitch>},
    {"ge.exec.jobId", SetJobId},
    {"ge.exec.modify_mixlist", SetText<&ModelOptions::mixlist>},
    {"ge.exec.precision_mode", SetPrecision},
    {"ge.exec.profilingMode", SetParsed<&ModelOptions::profiling, ParseSwitch>},
    {"ge.exec.profilingOptions", SetParsed<&ModelOptions::profiling_output, ParseProfilingOptions>},
    {"ge.exec.variable_acc", AllowVariableLayouts},
    {"ge.fusionSwitchFile", SwitchFusions},
    {"ge.graphMemoryMaxSize", SetParsed<&ModelOptions::graph_memory_limit, ParseByteCount>},
    {"ge.graphRunMode", SetParsed<&ModelOptions::training, ParseSwitch>},
    {"ge.graph_compiler_cache_dir", SetText<&ModelOptions::cache_directory>},
    {"ge.graph_key", SetText<&ModelOptions::cache_key>},
    {"ge.inputShape", AddShapes},
    {"ge.outputDatatype", SetParsed<&ModelOptions::output_types, ParseOutputTypes>},
    {"ge.outputNodeName", SetParsed<&ModelOptions::outputs, ParseNames>},
    {"ge.variableMemoryMaxSize", SetParsed<&ModelOptions::variable_memory_limit, ParseByteCount>},
    {"sluice.disable_passes", DisablePasses},
    {"sluice.dump_nodes", SetDump<&DumpOptions::nodes, ParseNames>},
    {"sluice.dump_passes", SetText<&ModelOptions::dump_directory>},
    {"sluice.dump_statistics_only", SetDump<&DumpOptions::statistics_only, ParseSwitch>},
    {"sluice.external_profiling", SetParsed<&ModelOptions::external_profiling, ParseSwitch>},
    {"sluice.external_profiling_capture", SetText<&ModelOptions::external_profiling_capture>},
    {"sluice.external_profiling_socket", SetText<&ModelOptions::external_profiling_socket>},
    {"sluice.grow_cache", SetParsed<&ModelOptions::grow_cache, ParseSwitch>},
    {"sluice.independent_sizes", SetParsed<&ModelOptions::independent_sizes, ParseSwitch>},
    {"sluice.skip_padding", SetText<&ModelOptions::padding_mask>},
    {"sluice.threads", SetParsed<&ModelOptions::threads, ParseThreads>},
};

// GraphEngine's options of which Sluice can honour one value at most.
struct FixedOption {
  Text key;
  Text value;
  Text reason;
};

constexpr Text kNoOverflowCheck = "`sluice debug check` is what watches for overflow";
constexpr Text kNoKernelCache =
    "kernels are compiled with Sluice; ge.graph_compiler_cache_dir caches whole graphs";

constexpr FixedOption kFixedOptions[] = {
    {"ge.exec.deviceId", "0", "the CPU is the only device"},
    {"ge.exec.dumpDebugMode", "", kNoOverflowCheck},
    {"ge.exec.dynamicGraphExecuteMode", "dynamic_execute", "a new shape never recompiles a graph"},
    {"ge.exec.enableDumpDebug", "0", kNoOverflowCheck},
    {"ge.op_compiler_cache_dir", "", kNoKernelCache},
    {"ge.op_compiler_cache_mode", "disable", kNoKernelCache},
};

// The geared ones come first, since their order matters.
NamedShapes ShapesInOrder(const ModelOptions& options) {
  NamedShapes shapes(options.input_shapes.begin(), options.input_shapes.end());
  std::ranges::stable_sort(shapes, {}, [&](const auto& entry) {
    return std::ranges::find(options.geared_inputs, entry.first);
  });
  return shapes;
}

}  // namespace

std::string_view ModelOptions::MainKey(std::string_view key) {
  if (key == "input_shape") return "ge.inputShape";
  return key == "input_shape_range" ? "ge.exec.dataInputsShapeRange" : key;
}

absl::Status ModelOptions::Set(std::string_view key, std::string_view value) {
  if (const Option* option = std::ranges::find(kOptions, MainKey(key), &Option::key);
      option != std::end(kOptions)) {
    return value.empty() ? absl::OkStatus() : Annotate(option->set(value, *this), key);
  }
  if (const FixedOption* fixed = std::ranges::find(kFixedOptions, key, &FixedOption::key);
      fixed != std::end(kFixedOptions)) {
    const bool is_off = fixed->value == "0" && !ParseSwitch(value).value_or(true);
    if (value.empty() || value == fixed->value || is_off) return absl::OkStatus();
    return Unimplemented(key, ": '", value, "' is not supported: ", fixed->reason);
  }
  const auto append_key = [](std::string* out, const Option& option) { *out += option.key; };
  return InvalidArgument("expected an option (", absl::StrJoin(kOptions, ", ", append_key),
                         "), found '", key, "'");
}

absl::Status ModelOptions::Check() const {
  if (!mixlist.empty() && precision != Precision::kMixed) {
    return InvalidArgument(
        "ge.exec.modify_mixlist needs ge.exec.precision_mode to be allow_mix_precision");
  }
  if (dump.enabled && dump.path.empty())
    return InvalidArgument("ge.exec.enableDump needs ge.exec.dumpPath");
  if (graph_memory_limit.value_or(0) > kMaxMemoryLimits - variable_memory_limit.value_or(0)) {
    return InvalidArgument(
        "expected ge.graphMemoryMaxSize and ge.variableMemoryMaxSize to add up to at most 256 GiB, "
        "found ",
        graph_memory_limit.value_or(0), " and ", variable_memory_limit.value_or(0), " bytes");
  }
  return absl::OkStatus();
}

std::map<std::string, std::string> ModelOptions::Canonical() const {
  std::map<std::string, std::string> settings = {
      {"ge.outputNodeName", FormatNames(outputs)},
      {"ge.outputDatatype", FormatOutputTypes(output_types)},
      {"ge.inputShape", FormatShapes(ShapesInOrder(*this))},
      {"ge.exec.dataInputsShapeRange", FormatRanges(input_ranges)},
      {std::string(GearKey(gears.kind)), FormatGears(gears)},
      {"ge.exec.precision_mode", precision == Precision::kMixed ? "allow_mix_precision" : ""},
      {"ge.exec.modify_mixlist", mixlist},
      {"sluice.grow_cache", grow_cache ? "1" : ""},
      {"sluice.independent_sizes", independent_sizes ? "1" : ""},
      {"sluice.skip_padding", padding_mask},
      {"sluice.disable_passes",
       absl::StrJoin(std::set(disabled_passes.begin(), disabled_passes.end()), ",")},
  };
  std::erase_if(settings, [](const auto& setting) { return setting.second.empty(); });
  return settings;
}

}  // namespace sluice
