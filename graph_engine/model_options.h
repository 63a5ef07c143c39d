// The choices made when a model is compiled and run. docs/sessions.md describes each key.
#ifndef SLUICE_GRAPH_ENGINE_MODEL_OPTIONS_H_
#define SLUICE_GRAPH_ENGINE_MODEL_OPTIONS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "runtime/base/arithmetic.h"
#include "runtime/tensor/tensor.h"

namespace sluice {

// Several times the largest machines, and far below what would exhaust a process.
inline constexpr int kMaxThreads = 1024;

enum class Precision {
  kFp32,
  // Allows a relative L2 error of 5e-3 against kFp32.
  kMixed,
};

// The sizes that an input may have.
struct InputRange {
  std::string name;  // If empty, the input is the one whose position this range has in its list.
  std::vector<Range> sizes;
};

// A menu of sizes for the -1s in the input shapes.
struct Gears {
  enum class Kind { kBatch, kImage, kDims };

  Kind kind = Kind::kBatch;
  std::vector<Shape> sizes;  // One entry a gear.
};

// Which tensors of which runs are written to files.
struct DumpOptions {
  bool enabled = false;
  std::string path;
  std::vector<Range> steps;        // Runs, counted from 0. None means all.
  std::vector<std::string> nodes;  // Names of nodes, or of the scopes that they are in. Likewise.
  bool inputs = false;
  bool outputs = true;
  bool statistics_only = false;
};

struct ModelOptions {
  // These shape the compiled plan.

  // Tensors to return, by name or as "node:index", in place of the model's own outputs. Inner
  // tensors are allowed.
  std::vector<std::string> outputs;
  // Converts outputs, by name. The entry for "" stands for all that are not named.
  std::map<std::string, DType> output_types;
  // Fixes the shapes of inputs, by name. A size of -1 stays as the model has it.
  std::map<std::string, Shape> input_shapes;
  // The inputs that have a -1, in the order in which a gear lists their sizes.
  std::vector<std::string> geared_inputs;
  // Free sizes that the model gives one name need not be equal.
  bool independent_sizes = false;
  std::vector<InputRange> input_ranges;
  Gears gears;
  Precision precision = Precision::kFp32;
  // Which nodes stay exact at kMixed: a file's path, or the JSON text itself.
  std::string mixlist;
  // An input whose zeros mark padding. Outputs at the padded positions are then not computed.
  std::string padding_mask;
  // Caches of keys and values have their positions before their heads, and grow where they lie.
  bool grow_cache = false;
  // Pass names, or "all".
  std::vector<std::string> disabled_passes;

  // These do not.

  // A folder that gets the graph's text after each pass that changed it.
  std::string dump_directory;
  // A folder of compiled models, and a label for this one there. Either may be empty.
  std::string cache_directory;
  std::string cache_key;
  bool reuse_memory = true;
  // In bytes: of one run's tensors and scratch, and of all of a session's variables.
  std::optional<int64_t> graph_memory_limit;
  std::optional<int64_t> variable_memory_limit;
  bool training = false;
  std::string job_id;
  // Records the process's spans for as long as the model lasts, to this file or into this folder.
  bool profiling = false;
  std::string profiling_output;
  // Shows the model and its runs to an external profiler.
  std::optional<bool> external_profiling;
  std::string external_profiling_socket;
  std::string external_profiling_capture;
  DumpOptions dump;
  // For whoever makes the thread pool. 0 is not set.
  int threads = 0;

  // Sets an option by its key; an empty value sets nothing. Shapes and disabled passes add to those
  // already there. A key that is unknown, or a value that cannot be honoured, is an error that
  // names the key.
  absl::Status Set(std::string_view key, std::string_view value);

  // The rules that tie one option to another, to check once all are set.
  absl::Status Check() const;

  // All that shapes the compiled plan, as keys and values that Set accepts. Defaults are left out,
  // and it refers to no file.
  std::map<std::string, std::string> Canonical() const;

  // Of a key with two spellings, the one that Canonical uses. Any other key as it is.
  static std::string_view MainKey(std::string_view key);
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_MODEL_OPTIONS_H_
