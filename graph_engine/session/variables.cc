#include "graph_engine/session/variables.h"

#include <algorithm>
#include <utility>

#include "runtime/base/status.h"

namespace sluice {

absl::StatusOr<std::vector<Variables::Handle>> Variables::Declare(
    std::span<const NamedTensor> variables) {
  const std::lock_guard lock(mutex_);
  std::map<std::string, Tensor> added;
  int64_t bytes = bytes_;
  for (const auto& [name, type] : variables) {
    if (const auto found = values_.find(name); found != values_.end()) {
      if (SameType(found->second, type)) continue;
      return InvalidArgument("variable '", name, "': expected ", found->second.TypeString(),
                             " as in the session's other graphs, found ", type.TypeString());
    }
    bytes += type.byte_size();
    if (byte_limit_ && bytes > *byte_limit_) {
      return absl::ResourceExhaustedError(
          absl::StrCat("variable '", name, "' brings the session's variables to ", bytes,
                       " bytes, and ge.variableMemoryMaxSize is ", *byte_limit_));
    }
    SLUICE_ASSIGN_OR_RETURN(added[name], Annotate(Tensor::Allocate(type.dtype(), type.shape()),
                                                  "variable '", name, "'"));
    std::fill_n(added[name].bytes(), type.byte_size(), std::byte{0});
  }
  values_.merge(added);
  bytes_ = bytes;
  std::vector<Handle> handles;
  for (const NamedTensor& variable : variables) handles.push_back(&values_.at(variable.name));
  return handles;
}

void Variables::Read(std::span<const Handle> variables, std::span<Tensor> values) const {
  const std::lock_guard lock(mutex_);
  for (size_t i = 0; i < variables.size(); ++i) values[i] = *variables[i];
}

void Variables::Exchange(std::span<const Handle> variables, std::span<Tensor> values) {
  const std::lock_guard lock(mutex_);
  for (size_t i = 0; i < variables.size(); ++i) std::swap(values[i], *variables[i]);
}

absl::StatusOr<std::vector<NamedTensor>> Variables::Copy(std::span<const std::string> names) const {
  std::vector<NamedTensor> copies;
  {
    const std::lock_guard lock(mutex_);
    if (values_.empty()) {
      return absl::NotFoundError("the session has no variables; building a graph creates its own");
    }
    for (const std::string& name : names) {
      const auto found = values_.find(name);
      if (found == values_.end()) {
        return absl::NotFoundError(absl::StrCat("the session has no variable '", name, "'"));
      }
      copies.push_back({name, found->second});
    }
    if (names.empty()) {
      for (const auto& [name, value] : values_) copies.push_back({name, value});
    }
  }
  for (NamedTensor& copy : copies) {
    SLUICE_ASSIGN_OR_RETURN(copy.tensor, copy.tensor.Clone());
  }
  return copies;
}

}  // namespace sluice
