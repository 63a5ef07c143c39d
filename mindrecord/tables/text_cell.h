// What a piece of text stands for.
#ifndef SLUICE_MINDRECORD_TABLES_TEXT_CELL_H_
#define SLUICE_MINDRECORD_TABLES_TEXT_CELL_H_

#include <string_view>

#include "mindrecord/tables/cell.h"

namespace sluice::mindrecord {

// A number, a boolean, a mark for a missing value such as "n/a", or else a string. `decimal` is '.'
// or ','; the other of the two, or a no-break space, may group thousands. `text` is not filled in.
Cell ParseScalar(std::string_view text, char decimal);

inline bool IsNumber(const Cell& cell) {
  return cell.kind == Cell::Kind::kInteger || cell.kind == Cell::Kind::kFloat ||
         cell.kind == Cell::Kind::kDigits;
}

// Whether `text` is a number with either decimal mark.
bool IsNumberText(std::string_view text);

// Whether it is a number with a sign of currency, a unit or brackets: "$5", "2.5 kg", "(7)".
bool IsDressedNumber(std::string_view text);

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_TABLES_TEXT_CELL_H_
