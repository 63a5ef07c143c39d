// The bindings of one plan that are kept for later runs.
#ifndef SLUICE_GRAPH_ENGINE_EXECUTOR_BINDING_CACHE_H_
#define SLUICE_GRAPH_ENGINE_EXECUTOR_BINDING_CACHE_H_

#include <algorithm>
#include <cstddef>
#include <list>
#include <span>
#include <utility>

#include "graph_engine/plan/binding.h"

namespace sluice {

class BindingCache {
 public:
  // The least recently used binding goes when there are more, not counting the pinned ones.
  static constexpr size_t kCapacity = 64;

  // The one that was last found or added.
  Binding& current() { return entries_.front().binding; }

  // Whether there is one for inputs of these types and shapes. `count` is the plan's inputs.
  bool Find(std::span<const Tensor> inputs, size_t count) {
    const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) {
      return std::ranges::equal(inputs, std::span(entry.binding.tensors).first(count), SameType);
    });
    if (found == entries_.end()) return false;
    entries_.splice(entries_.begin(), entries_, found);
    return true;
  }

  void Add(Binding binding) {
    entries_.push_front({std::move(binding)});
    if (entries_.size() <= kCapacity + pinned_) return;
    auto oldest = std::prev(entries_.end());
    while (oldest->pinned) --oldest;
    entries_.erase(oldest);
  }

  void PinCurrent() { pinned_ += !std::exchange(entries_.front().pinned, true); }

 private:
  struct Entry {
    Binding binding;
    bool pinned = false;
  };

  std::list<Entry> entries_;
  size_t pinned_ = 0;
};

}  // namespace sluice

#endif  // SLUICE_GRAPH_ENGINE_EXECUTOR_BINDING_CACHE_H_
