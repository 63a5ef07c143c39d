// How an operator's constructor reads its node's attributes.
#ifndef SLUICE_GRAPH_ENGINE_OPS_ATTRIBUTE_READER_H_
#define SLUICE_GRAPH_ENGINE_OPS_ATTRIBUTE_READER_H_

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/str_join.h"
#include "graph_engine/ir/attributes.h"
#include "graph_engine/ir/onnx_dtype.h"
#include "runtime/base/status.h"

namespace sluice {

// Keeps the first error, so that a constructor need not return one. An attribute that nobody read
// is an error too: ignoring it could change the result.
class AttributeReader {
 public:
  explicit AttributeReader(const Attributes& attributes) : attributes_(attributes) {}

  template <typename T>
  std::optional<T> Find(std::string_view name) {
    const auto found = attributes_.find(name);
    if (found == attributes_.end()) return std::nullopt;
    read_.insert(found->first);
    if (const T* value = std::get_if<T>(&found->second)) return *value;
    Fail(InvalidArgument("attribute '", name, "' has the wrong type"));
    return std::nullopt;
  }

  template <typename T>
  T Require(std::string_view name) {
    std::optional<T> value = Find<T>(name);
    if (!value) Fail(InvalidArgument("attribute '", name, "' is missing"));
    return value.value_or(T());
  }

  int64_t Int(std::string_view name, int64_t fallback) {
    return Find<int64_t>(name).value_or(fallback);
  }
  bool Flag(std::string_view name, bool fallback = false) { return Int(name, fallback) != 0; }
  float Float(std::string_view name, float fallback) {
    return Find<float>(name).value_or(fallback);
  }
  std::string String(std::string_view name, std::string fallback) {
    return Find<std::string>(name).value_or(std::move(fallback));
  }

  // The position in `choices` of a string attribute's value. If it is absent, that is the first.
  //   mode_ = attributes.Choice<Mode>("mode", {"constant", "reflect", "edge"});
  template <typename Enum>
  Enum Choice(std::string_view name, std::initializer_list<std::string_view> choices) {
    const std::string value = String(name, std::string(*choices.begin()));
    const auto* found = std::ranges::find(choices, value);
    if (found != choices.end()) return static_cast<Enum>(found - choices.begin());
    Fail(InvalidArgument(name, ": expected one of ", absl::StrJoin(choices, ", "), ", found '",
                         value, "'"));
    return {};
  }

  // An element type, which ONNX writes as a number. Nothing if it is absent or 0.
  std::optional<DType> ElementType(std::string_view name) {
    const int64_t number = Int(name, 0);
    if (number == 0) return std::nullopt;
    const absl::StatusOr<DType> dtype = DTypeFromOnnx(number);
    Fail(dtype.status());
    return dtype.value_or(DType::kFloat32);
  }

  // For an attribute that makes no difference to what Sluice computes.
  void Ignore(std::string_view name) {
    if (const auto found = attributes_.find(name); found != attributes_.end()) {
      read_.insert(found->first);
    }
  }

  void Fail(const absl::Status& status) { status_.Update(status); }

  absl::Status Finish() {
    for (const auto& [name, value] : attributes_) {
      if (!read_.contains(name)) Fail(Unimplemented("attribute '", name, "' is not supported"));
    }
    return status_;
  }

 private:
  const Attributes& attributes_;
  std::set<std::string_view> read_;
  absl::Status status_;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_OPS_ATTRIBUTE_READER_H_
