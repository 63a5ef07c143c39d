// Where the results of an Executor go: its own memory, the caller's, or memory that they own.
#include <algorithm>
#include <functional>
#include <utility>

#include "graph_engine/executor/executor.h"
#include "runtime/base/status.h"

namespace sluice {
namespace {

bool Overlaps(const Tensor& tensor, const std::byte* data, int64_t size) {
  return std::less()(tensor.bytes(), data + size) &&
         std::less()(data, tensor.bytes() + tensor.byte_size());
}

}  // namespace

bool Executor::Owns(const Tensor& tensor) const {
  const auto holds = [&](const Buffer& b) { return Overlaps(tensor, b.data(), b.size()); };
  return holds(arena_) || std::ranges::any_of(loans_, holds, &Loan::buffer);
}

// A result is computed straight into its buffer, unless an input or another result is there.
absl::Status Executor::AttachBuffers(std::span<const Tensor> inputs,
                                     std::span<const Tensor> buffers) {
  if (!buffers.empty() && buffers.size() != results_.size()) {
    return InvalidArgument("expected ", results_.size(), " output buffers, found ", buffers.size());
  }
  for (Slot slot : plan_.output_slots) redirects_[plan_.values[slot].root] = nullptr;
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (!buffers[i].has_data()) continue;
    const auto overlaps = [&](const Tensor& other) {
      return other.has_data() && Overlaps(other, buffers[i].bytes(), buffers[i].byte_size());
    };
    if (Owns(buffers[i]) || std::ranges::any_of(buffers.first(i), overlaps)) {
      return InvalidArgument("the buffer of output '", plan_.outputs[i].name,
                             "' overlaps another, or an earlier result");
    }
    if (IsIndirect(buffers[i].dtype())) {
      return InvalidArgument("output '", plan_.outputs[i].name, "': a buffer cannot hold ",
                             buffers[i].dtype());
    }
    const Slot slot = plan_.output_slots[i];
    const Slot root = plan_.values[slot].root;
    if (SameType(buffers[i], binding().tensors[slot]) &&
        buffers[i].byte_size() == binding().tensors[root].byte_size() &&
        std::ranges::none_of(inputs, overlaps)) {
      redirects_[root] = buffers[i].bytes();
    }
  }
  return absl::OkStatus();
}

// The input that a Concat puts, whole, at the start of this value's memory, or null.
const Tensor* Executor::StartOf(Slot slot) {
  const auto step =
      std::ranges::find(plan_.steps, slot, [](const Step& s) { return s.outputs[0]; });
  if (step == plan_.steps.end() || step->op_name != "Concat" ||
      step->inputs[0] >= std::ssize(plan_.inputs)) {
    return nullptr;
  }
  const Tensor& first = binding().tensors[step->inputs[0]];
  const int64_t axis = *FindAttribute<int64_t>(step->attributes, "axis");
  return axis >= 0 && NumElements(std::span(first.shape()).first(axis)) == 1 ? &first : nullptr;
}

// Each result that would lie in the arena is computed straight into memory of its own.
absl::Status Executor::AttachOwnedResults(std::span<const Tensor> buffers) {
  for (size_t i = 0; i < owners_.size(); ++i) {
    owners_[i] = nullptr;
    const Slot root = plan_.values[plan_.output_slots[i]].root;
    const Tensor& tensor = binding().tensors[root];
    if (binding().blocks[root].size() == 0 || redirects_[root] || IsIndirect(tensor.dtype()) ||
        (!buffers.empty() && buffers[i].has_data())) {
      continue;
    }
    const Tensor* start = options_.grow_results ? StartOf(root) : nullptr;
    SLUICE_ASSIGN_OR_RETURN(owners_[i], start ? result_memory_[i].Grow(*start, tensor.byte_size())
                                              : result_memory_[i].Take(tensor.byte_size()));
    redirects_[root] = owners_[i]->data();
  }
  return absl::OkStatus();
}

absl::Status Executor::CollectResults(std::span<const Tensor> buffers) {
  // All are checked before any is written, so that a failed run leaves kept state as it was.
  for (size_t i = 0; i < results_.size(); ++i) {
    results_[i] = binding().tensors[plan_.output_slots[i]];
    if (IsIndirect(results_[i].dtype())) {
      // Its elements may point into an input or into the store.
      SLUICE_ASSIGN_OR_RETURN(results_[i], results_[i].CloneSharingItems());
    }
    if (!buffers.empty() && buffers[i].has_data() && !SameType(buffers[i], results_[i])) {
      return InvalidArgument("the buffer of output '", plan_.outputs[i].name, "': expected ",
                             results_[i].TypeString(), ", found ", buffers[i].TypeString());
    }
  }
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (!buffers[i].has_data()) continue;
    if (buffers[i].bytes() != results_[i].bytes()) {
      std::copy_n(results_[i].bytes(), results_[i].byte_size(), buffers[i].bytes());
    }
    results_[i] = buffers[i];
  }
  return absl::OkStatus();
}

absl::Status Executor::OwnResult(size_t index) {
  Tensor& result = results_[index];
  if (IsContainer(result.dtype())) {
    // Its items may be shared with an input or a constant.
    SLUICE_ASSIGN_OR_RETURN(result, result.Clone());
  }
  if (IsIndirect(result.dtype())) return absl::OkStatus();
  std::shared_ptr<Buffer> owner = std::move(owners_[index]);
  if (!owner) {
    SLUICE_ASSIGN_OR_RETURN(owner, result_memory_[index].Take(result.byte_size()));
    std::copy_n(result.bytes(), result.byte_size(), owner->data());
  }
  std::byte* data = owner->data();
  result = Tensor(result.dtype(), result.shape(), data, std::move(owner));
  return absl::OkStatus();
}

}  // namespace sluice
