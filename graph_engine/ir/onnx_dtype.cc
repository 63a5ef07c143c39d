#include "graph_engine/ir/onnx_dtype.h"

#include <algorithm>
#include <iterator>
#include <optional>

#include "runtime/base/status.h"

namespace sluice {

namespace {

using enum DType;

// From 1 on. The gaps are the complex types.
constexpr std::optional<DType> kTypes[] = {
    kFloat32,    kUint8,          kInt8,        kUint16,   kInt16,        kInt32,
    kInt64,      kString,         kBool,        kFloat16,  kFloat64,      kUint32,
    kUint64,     std::nullopt,    std::nullopt, kBFloat16, kFloat8E4M3Fn, kFloat8E4M3Fnuz,
    kFloat8E5M2, kFloat8E5M2Fnuz, kUint4,       kInt4,     kFloat4E2M1,   kFloat8E8M0,
    kUint2,      kInt2,
};

}  // namespace

absl::StatusOr<DType> DTypeFromOnnx(int64_t number) {
  if (number < 1) return InvalidArgument("the element type is not set");
  if (number > std::ssize(kTypes)) {
    return Unimplemented("element type number ", number, " is not supported");
  }
  if (!kTypes[number - 1]) return Unimplemented("complex numbers are not supported");
  return *kTypes[number - 1];
}

int64_t DTypeToOnnx(DType dtype) { return std::ranges::find(kTypes, dtype) - kTypes + 1; }

}  // namespace sluice
