// The values of many rows, by column. Reading into the same Batch again reuses its memory.
#ifndef SLUICE_MINDRECORD_BATCH_H_
#define SLUICE_MINDRECORD_BATCH_H_

#include <cstdint>
#include <cstdlib>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "mindrecord/schema.h"

namespace sluice::mindrecord {

// The values of one field, back to back and aligned for their type. A number is in the field's own
// type, an array is its elements, and `string` (always UTF-8) and `bytes` are themselves. Views
// last until the next change.
class ColumnValues {
 public:
  int64_t size() const { return std::ssize(offsets_) - 1; }
  std::string_view operator[](int64_t i) const {
    return {data_.get() + offsets_[i], static_cast<size_t>(offsets_[i + 1] - offsets_[i])};
  }
  std::string_view bytes() const { return {data_.get(), static_cast<size_t>(offsets_.back())}; }
  // Value i lies in bytes() from offsets()[i] to offsets()[i + 1].
  std::span<const int64_t> offsets() const { return offsets_; }

  // Adds a value of `size` bytes, for the caller to fill. Null if there is no memory for it.
  char* Append(int64_t size) {
    const int64_t begin = offsets_.back();
    if (begin + size >= capacity_ && !Grow(begin + size)) return nullptr;
    offsets_.push_back(begin + size);
    return data_.get() + begin;
  }
  // Keeps only the first `count` values.
  void Truncate(int64_t count) {
    if (count < size()) offsets_.resize(count + 1);
  }

 private:
  struct Free {
    void operator()(char* data) const { std::free(data); }
  };

  bool Grow(int64_t needed);

  std::unique_ptr<char, Free> data_;
  int64_t capacity_ = 0;
  std::vector<int64_t> offsets_ = {0};
};

struct Batch {
  int64_t num_rows = 0;
  std::vector<ColumnValues> columns;  // In the order in which they were asked for.
};

// Offers the caller's own memory for a value of a blob field, which is then copied only once. It is
// told the value's place in the batch and its size. It returns that many bytes, at any alignment,
// and the batch gets an empty value; or null, and the value goes into the batch as usual. If the
// row then proves damaged, the bytes mean nothing.
using Placer = std::function<char*(int column, int64_t row, int64_t size)>;

// The shape of a value of `bytes` bytes: the field's, with its free dimension worked out. Empty for
// a field that is no array.
Shape ShapeOf(const Field& field, int64_t bytes);

// Whether a value of the field can have that many bytes.
bool CanHold(const Field& field, int64_t bytes);

// A value as a column holds it. The view lasts as long as the value.
std::string_view BytesOf(const Value& value);

// A copy of one of a column's values.
absl::StatusOr<Value> ToValue(const Field& field, std::string_view bytes);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_BATCH_H_
