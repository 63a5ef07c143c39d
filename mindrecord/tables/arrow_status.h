// Arrow's errors as ours.
#ifndef SLUICE_MINDRECORD_TABLES_ARROW_STATUS_H_
#define SLUICE_MINDRECORD_TABLES_ARROW_STATUS_H_

#include <exception>
#include <utility>

#include "absl/status/statusor.h"
#include "arrow/result.h"
#include "arrow/status.h"
#include "runtime/base/status.h"

namespace sluice::mindrecord {

inline absl::Status FromArrow(const arrow::Status& status) {
  return status.ok() ? absl::OkStatus() : DataLoss(status.message());
}

template <typename T>
absl::StatusOr<T> FromArrow(arrow::Result<T> result) {
  if (!result.ok()) return FromArrow(result.status());
  return std::move(result).ValueUnsafe();
}

// What `call` gives, or the exception that the Parquet library let out of it.
template <typename Call>
auto Guarded(const Call& call) -> decltype(call()) {
  try {
    return call();
  } catch (const std::exception& error) {
    return DataLoss(error.what());
  }
}

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_TABLES_ARROW_STATUS_H_
