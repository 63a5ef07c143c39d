#include "runtime/tensor/dtype.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace sluice {
namespace {

constexpr std::string_view kNames[] = {
    "float32",
    "float64",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "bool",
    "float16",
    "bfloat16",
    "float8_e4m3fn",
    "float8_e4m3fnuz",
    "float8_e5m2",
    "float8_e5m2fnuz",
    "float8_e8m0fnu",
    "float4_e2m1fn",
    "int4",
    "uint4",
    "int2",
    "uint2",
    "string",
};
static_assert(std::size(kNames) == static_cast<size_t>(DType::kString) + 1);

// Outermost first.
constexpr std::pair<Container, std::string_view> kPrefixes[] = {
    {Container::kOptional, "optional<"},
    {Container::kSequence, "sequence<"},
    {Container::kIntMap, "map<int64,"},
    {Container::kStringMap, "map<string,"},
};

std::optional<DType> Parse(std::string_view name, size_t first_prefix) {
  for (size_t i = first_prefix; i < std::size(kPrefixes); ++i) {
    const auto& [container, prefix] = kPrefixes[i];
    if (!absl::ConsumePrefix(&name, prefix)) continue;
    if (!absl::ConsumeSuffix(&name, ">")) return std::nullopt;
    const std::optional<DType> item = Parse(name, i + 1);
    if (!item || !CanHold(container, *item)) return std::nullopt;
    return ContainerOf(container, *item);
  }
  const auto* found = std::ranges::find(kNames, name);
  if (found == std::end(kNames)) return std::nullopt;
  return static_cast<DType>(found - kNames);
}

}  // namespace

std::string DTypeName(DType dtype) {
  for (const auto& [container, prefix] : kPrefixes) {
    if (OuterContainer(dtype) == container) return absl::StrCat(prefix, ItemType(dtype), ">");
  }
  return std::string(kNames[static_cast<size_t>(dtype)]);
}

std::optional<DType> DTypeFromName(std::string_view name) { return Parse(name, 0); }

}  // namespace sluice
