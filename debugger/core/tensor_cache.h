// The tensors that a session has been sent, for the current step and the one before.
#ifndef SLUICE_DEBUGGER_CORE_TENSOR_CACHE_H_
#define SLUICE_DEBUGGER_CORE_TENSOR_CACHE_H_

#include <cstdint>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include "debugger/core/link.h"

namespace sluice::debugger {

class TensorCache {
 public:
  // Null if it has not been asked for, or has not come.
  const Delivery* Find(const TensorKey& key, int64_t step) const {
    const auto found = held_.find(PlaceOf(key, step));
    return found == held_.end() ? nullptr : &found->second;
  }

  // Whether there is no use in asking for it.
  bool Has(const TensorKey& key, int64_t step, Detail detail) const {
    const Delivery* found = Find(key, step);
    return found && (!found->data.ok() || found->detail >= detail);
  }

  void Add(Delivery delivery, int64_t step) {
    const int64_t bytes = delivery.data.ok() ? delivery.data->bytes_in_memory() : 0;
    // What is dropped is fetched again when it is wanted.
    bytes_ += bytes;
    if (bytes_ > kMostBytes) {
      held_.clear();
      bytes_ = bytes;
    }
    const Place place = PlaceOf(delivery.key, step);
    held_.insert_or_assign(place, std::move(delivery));
  }

  // Forgets all but that step and the one before, and whatever could not be had.
  void MoveTo(int64_t step) {
    bytes_ = 0;
    std::erase_if(held_, [&](const auto& each) {
      const int64_t its_step = std::get<0>(each.first);
      if (!each.second.data.ok() || its_step > step || its_step < step - 1) return true;
      bytes_ += each.second.data->bytes_in_memory();
      return false;
    });
  }

 private:
  using Place = std::tuple<int64_t, int, std::string, int>;

  static constexpr int64_t kMostBytes = int64_t{2} << 30;

  static Place PlaceOf(const TensorKey& key, int64_t step) {
    return {step - key.previous, key.node.rank, key.node.full_name, key.slot};
  }

  std::map<Place, Delivery> held_;
  int64_t bytes_ = 0;
};

}  // namespace sluice::debugger

#endif  // SLUICE_DEBUGGER_CORE_TENSOR_CACHE_H_
