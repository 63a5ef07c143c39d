// Numbers and plain structs as the bytes that they are in memory.
#ifndef SLUICE_MINDRECORD_PLAIN_BYTES_H_
#define SLUICE_MINDRECORD_PLAIN_BYTES_H_

#include <cstddef>
#include <cstring>
#include <string_view>

namespace sluice::mindrecord {

// From the start of `bytes`, which must be long enough and need not be aligned.
template <typename T>
T LoadPlain(std::string_view bytes) {
  T value;
  std::memcpy(&value, &bytes.front(), sizeof(T));
  return value;
}

template <typename T>
std::string_view PlainBytes(const T* values, size_t count = 1) {
  return {reinterpret_cast<const char*>(values), count * sizeof(T)};
}

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_PLAIN_BYTES_H_
