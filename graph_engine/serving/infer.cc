#include "graph_engine/serving/infer.h"

#include <algorithm>
#include <limits>

#include "runtime/base/status.h"
#include "runtime/base/text.h"

namespace sluice::serving {
namespace {

absl::Status Read(std::string_view key, const ParameterValue& value, bool& flag) {
  if (!std::holds_alternative<bool>(value)) {
    return InvalidArgument("parameter ", key, ": expected true or false");
  }
  flag = std::get<bool>(value);
  return absl::OkStatus();
}

absl::Status Read(std::string_view key, const ParameterValue& value, uint64_t& count) {
  if (const auto* number = std::get_if<int64_t>(&value); number && *number >= 0) {
    count = *number;
  } else if (std::holds_alternative<uint64_t>(value)) {
    count = std::get<uint64_t>(value);
  } else {
    return InvalidArgument("parameter ", key, ": expected a whole number that is not negative");
  }
  return absl::OkStatus();
}

// As in Triton.
constexpr size_t kMaxSequenceId = 128;

}  // namespace

std::string Quote(std::string_view text) {
  constexpr size_t kMost = 200;
  return absl::StrCat("'", Printable(text.substr(0, kMost)), text.size() > kMost ? "...'" : "'");
}

absl::Status RefuseSharedMemory(std::string_view key) {
  if (!key.starts_with("shared_memory_")) return absl::OkStatus();
  return InvalidArgument("parameter ", Quote(key), ": shared memory is not supported");
}

absl::Status WantedOutput::SetParameter(std::string_view key, const ParameterValue& value) {
  if (key == "binary_data") return Read(key, value, binary.emplace());
  if (key != "classification") return RefuseSharedMemory(key);
  uint64_t count = 0;
  SLUICE_RETURN_IF_ERROR(Read(key, value, count));
  classes = static_cast<int64_t>(std::min<uint64_t>(count, std::numeric_limits<int64_t>::max()));
  return absl::OkStatus();
}

absl::Status InferRequest::SetParameter(std::string_view key, const ParameterValue& value) {
  if (key == "binary_data_output") return Read(key, value, binary_outputs);
  if (key == "priority") return Read(key, value, priority);
  if (key == "timeout") return Read(key, value, timeout_us);
  if (key == "sequence_start") return Read(key, value, sequence_start);
  if (key == "sequence_end") return Read(key, value, sequence_end);
  if (key != "sequence_id") return absl::OkStatus();
  if (const auto* text = std::get_if<std::string>(&value)) {
    if (text->size() > kMaxSequenceId) {
      return InvalidArgument("parameter ", key, ": expected at most ", kMaxSequenceId, " bytes");
    }
    sequence_id = *text;
    return absl::OkStatus();
  }
  uint64_t number = 0;
  SLUICE_RETURN_IF_ERROR(Read(key, value, number));
  sequence_id = number > 0 ? absl::StrCat(number) : "";
  return absl::OkStatus();
}

}  // namespace sluice::serving
