// One value of a table as its file has it, before its column has a type.
#ifndef SLUICE_MINDRECORD_TABLES_CELL_H_
#define SLUICE_MINDRECORD_TABLES_CELL_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "runtime/tensor/tensor.h"

namespace sluice::mindrecord {

struct Cell {
  enum class Kind : uint8_t {
    kMissing,
    kBool,     // In `integer`.
    kInteger,  // In `integer`.
    kFloat,    // In `real`.
    kDigits,   // An integer past int64, in `text`.
    kString,   // UTF-8.
    kBytes,
    kArray,  // Of int32, int64, float32 or float64.
    kJson,   // A list that is no array of numbers, as JSON.
  };

  Kind kind = Kind::kMissing;
  bool narrow = false;  // The file declares that the number has at most 32 bits.
  bool padded = false;  // Only text would keep the number as it is: "007".
  bool parsed = false;  // The string is known not to be a number.
  int64_t integer = 0;
  double real = 0;
  // The value itself, or else its spelling if the file is text.
  std::string text;
  Tensor array;

  // What it becomes in a column of strings.
  std::string ToText() const;
  // For messages: "\"n/a\"", "an array of shape [2,3]".
  std::string Describe() const;
};

// Element `index` of a tensor of numbers or booleans.
Cell NumberCell(const Tensor& numbers, int64_t index);
// A copy of a tensor of numbers or booleans, in the narrowest type of field that holds its type.
absl::StatusOr<Cell> ArrayCell(const Tensor& numbers);

// Whether the type holds that very integer.
bool IsExactAsDouble(int64_t integer);
bool IsExactAsFloat(int64_t integer);

// The start of `text`, printable and in quotes.
std::string Quote(std::string_view text);
// "1 row", "2 rows"
std::string Count(int64_t count, std::string_view noun);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_TABLES_CELL_H_
