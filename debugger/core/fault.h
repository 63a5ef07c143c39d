// The errors that MindInsight's clients know by number.
#ifndef SLUICE_DEBUGGER_CORE_FAULT_H_
#define SLUICE_DEBUGGER_CORE_FAULT_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/cord.h"
#include "absl/strings/str_cat.h"

namespace sluice::debugger {

enum class Fault : uint32_t {
  kUnexpected = 0x50540000,
  kParameter = 0x50540002,
  kMissing = 0x50540003,
  kNoRoute = 0x50545001,
  kWrongMethod = 0x50545002,
  kType = 0x5054B080,
  kValue = 0x5054B081,
  kCondition = 0x5054B083,
  kNoNode = 0x5054B100,
  kNoGraph = 0x5054B101,
  kCreate = 0x5054B180,
  kUpdate = 0x5054B181,
  kDelete = 0x5054B182,
  kContinue = 0x5054B183,
  kPause = 0x5054B184,
  kCompare = 0x5054B185,
  kRecheck = 0x5054B186,
  kTensorGraph = 0x5054B187,
  kTensorHits = 0x5054B188,
  kRecommend = 0x5054B189,
  kTooManySessions = 0x5054B280,
  kNoSession = 0x5054B281,
  kNothingToDownload = 0x5054B284,
  kNoRank = 0x5054B285,
  kDumpSettings = 0x5054B286,
  kHistory = 0x5054B300,
};

inline constexpr std::string_view kFaultKey = "sluice.debugger.fault";

template <typename... Parts>
absl::Status Refuse(Fault fault, const Parts&... parts) {
  absl::Status status = absl::InvalidArgumentError(absl::StrCat(parts...));
  status.SetPayload(kFaultKey, absl::Cord(absl::StrCat(static_cast<uint32_t>(fault))));
  return status;
}

// An error from elsewhere, such as a damaged file, counts as a wrong value.
inline Fault FaultOf(const absl::Status& status) {
  const std::optional<absl::Cord> number = status.GetPayload(kFaultKey);
  return number ? static_cast<Fault>(std::stoul(std::string(*number))) : Fault::kValue;
}

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_CORE_FAULT_H_
