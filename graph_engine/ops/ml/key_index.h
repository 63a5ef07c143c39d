// Finding strings or numbers in a list.
#ifndef SLUICE_GRAPH_ENGINE_OPS_ML_KEY_INDEX_H_
#define SLUICE_GRAPH_ENGINE_OPS_ML_KEY_INDEX_H_

#include <cstdint>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "graph_engine/ops/ml/lazy.h"
#include "runtime/tensor/tensor.h"

namespace sluice::ml {

// Thread-safe, and cheap until the first search. Among float keys, NaN equals NaN.
class KeyIndex {
 public:
  static constexpr int64_t kAbsent = -1;

  // Which place a repeated key has.
  enum class Repeats : uint8_t { kFirst, kLast };

  KeyIndex(Tensor keys, Repeats repeats) : keys_(std::move(keys)), repeats_(repeats) {}

  const Tensor& keys() const { return keys_; }

  // Fails unless both this type and the keys' are strings, or both are plain.
  absl::Status CheckComparable(DType dtype) const;

  // The place among the keys of element `i` of `x`, whose type must be comparable. A float loses
  // its fraction if the keys are integers.
  int64_t Find(const Tensor& x, int64_t i) const;

 private:
  struct Places {
    absl::flat_hash_map<std::string_view, int64_t> of_text;
    absl::flat_hash_map<int64_t, int64_t> of_number;
  };

  Places Index() const;
  int64_t NumberCode(const Tensor& x, int64_t i) const;

  Tensor keys_;
  Repeats repeats_;
  Lazy<Places> places_;
};

}  // namespace sluice::ml

#endif  // SLUICE_GRAPH_ENGINE_OPS_ML_KEY_INDEX_H_
