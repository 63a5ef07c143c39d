// Reading a protocol buffer, with errors that say what is wrong with it.
#ifndef SLUICE_GRAPH_ENGINE_ONNX_PROTO_FILE_H_
#define SLUICE_GRAPH_ENGINE_ONNX_PROTO_FILE_H_

#include <climits>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "google/protobuf/message_lite.h"
#include "runtime/base/file.h"
#include "runtime/base/status.h"

namespace sluice {

// Calls `parse` on `size` bytes, unless those cannot be a message. `what` is "an ONNX model".
inline absl::Status ParseProto(uint64_t size, std::string_view what,
                               absl::FunctionRef<bool()> parse) {
  if (size == 0) return DataLoss("expected ", what, ", found an empty file");
  if (size > INT_MAX) {
    return InvalidArgument("expected ", what, " of under 2 GiB, with larger tensors as ",
                           "external data, found ", size, " bytes");
  }
  if (parse()) return absl::OkStatus();
  return DataLoss("expected ", what, ", found ", size, " bytes that are another kind of file, ",
                  "or are truncated or damaged, or nest too deeply");
}

// Reads a stream, so that the file is never in memory twice.
inline absl::Status ReadProtoFile(const std::string& path, std::string_view what,
                                  google::protobuf::MessageLite& message) {
  SLUICE_ASSIGN_OR_RETURN(const InputFile file, InputFile::Open(path));
  const auto parse = [&] { return message.ParseFromFileDescriptor(file.descriptor()); };
  return Annotate(ParseProto(file.size(), what, parse), path);
}

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_ONNX_PROTO_FILE_H_
