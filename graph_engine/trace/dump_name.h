// The names of a dump's tensor files.
#ifndef SLUICE_GRAPH_ENGINE_TRACE_DUMP_NAME_H_
#define SLUICE_GRAPH_ENGINE_TRACE_DUMP_NAME_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/tensor/tensor.h"

namespace sluice {

struct DumpName {
  // Of the rank layout: "TYPE.NAME.TASK.STREAM.TIME.output.SLOT.FORMAT.npy", perhaps with the
  // element type before ".npy".
  static std::optional<DumpName> ParseRank(std::string_view file);
  // Of the device layout: "NAME_output_SLOT_shape_D0_D1_TYPE_FORMAT.bin".
  static std::optional<DumpName> ParseDevice(std::string_view file);
  // Of Ascend's asynchronous dumps: "TYPE.NAME.TASK.TIME", perhaps with a stream before the time.
  static std::optional<DumpName> ParseAsync(std::string_view file);

  std::string ToRank() const;

  std::string type;
  std::string name;
  int64_t time = 0;
  bool is_input = false;
  int slot = 0;
  // Only the device layout has these.
  DType dtype = DType::kFloat32;
  Shape shape;
};

// What is left of a node's name in a file's: "_" for ".", "/", "\" and " ". One that is too long
// for a file is cut, and ends in a hash.
std::string FlatName(std::string_view name);

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_TRACE_DUMP_NAME_H_
