// A home for what the elements of strings and containers point at.
#ifndef SLUICE_RUNTIME_TENSOR_ELEMENT_STORE_H_
#define SLUICE_RUNTIME_TENSOR_ELEMENT_STORE_H_

#include <forward_list>
#include <string>
#include <string_view>
#include <utility>

#include "runtime/tensor/tensor.h"

namespace sluice {

// What it keeps lasts until Clear. So an element can be copied as bytes, like a number, and the
// code that moves elements needs no case for these types. For one thread at a time.
class ElementStore {
 public:
  std::string_view Keep(std::string text) { return texts_.emplace_front(std::move(text)); }
  // `tensor` must own its memory.
  const Tensor* Keep(Tensor tensor) { return &tensors_.emplace_front(std::move(tensor)); }

  void Clear() {
    texts_.clear();
    tensors_.clear();
  }

 private:
  std::forward_list<std::string> texts_;
  std::forward_list<Tensor> tensors_;
};

}  // namespace sluice

#endif  // SLUICE_RUNTIME_TENSOR_ELEMENT_STORE_H_
