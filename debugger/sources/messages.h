// Commands, hits and tensors as gRPC's messages, and back.
#ifndef SLUICE_DEBUGGER_SOURCES_MESSAGES_H_
#define SLUICE_DEBUGGER_SOURCES_MESSAGES_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "debugger/core/link.h"
#include "debugger/sources/listener.pb.h"

namespace sluice::debugger {

inline constexpr std::string_view kListenerService = "/debugger.EventListener/";

ms::Reply ToMessage(const Command& command);
absl::StatusOr<Command> FromMessage(const ms::Reply& reply);

ms::Hit ToMessage(const Hit& hit);
Hit FromMessage(const ms::Hit& hit);

// Only what names a tensor.
ms::Tensor ToMessage(const TensorKey& key);
TensorKey FromMessage(const ms::Tensor& tensor);

// Of a tensor that is not to be had, it is empty. The statistics are there if they are known.
ms::TensorSummary ToMessage(const absl::StatusOr<TensorData>& data);
absl::StatusOr<TensorData> FromMessage(const ms::TensorSummary& summary);

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_SOURCES_MESSAGES_H_
