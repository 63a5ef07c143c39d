// What a column holds, and so which type suits it.
#ifndef SLUICE_MINDRECORD_TABLES_COLUMN_TALLY_H_
#define SLUICE_MINDRECORD_TABLES_COLUMN_TALLY_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "mindrecord/schema.h"
#include "mindrecord/tables/cell.h"
#include "mindrecord/tables/column_choice.h"

namespace sluice::mindrecord {

class ColumnTally {
 public:
  // `unit` is "line" or "row". If `unwrap` is set, lists that all have one number are that number.
  ColumnTally(std::string_view unit, bool unwrap) : unit_(unit), unwrap_(unwrap) {}

  void Add(const Cell& cell, int64_t place);

  // Whether every cell was missing, and not even marked so.
  bool blank() const { return values_ == 0 && Of(Cell::Kind::kMissing).count == 0; }

  struct Verdict {
    Field field;
    std::string note;  // Empty unless the user may have expected something else.
  };
  // The narrowest field that keeps every value of `rows` rows, unless `choice` says what it is.
  Verdict Decide(const ColumnChoice& choice, int64_t rows) const;

 private:
  // Some cells: how many, and the first of them.
  struct Group {
    int64_t count = 0;
    int64_t place = 0;
    std::string description;

    void Add(const Cell& cell, int64_t at);
  };

  const Group& Of(Cell::Kind kind) const { return kinds_[static_cast<size_t>(kind)]; }
  std::string Example(const Group& group) const;
  void AddArray(const Cell& cell, int64_t place);
  std::optional<Shape> ArrayShape() const;
  Verdict Infer(const std::string& name, int64_t missing) const;
  std::string WhyText(const std::string& name) const;

  std::string_view unit_;
  bool unwrap_;
  std::array<Group, static_cast<size_t>(Cell::Kind::kJson) + 1> kinds_;
  int64_t values_ = 0;
  // Of the strings.
  bool all_dressed_ = true;
  bool declared_text_ = false;

  // Of numbers and the elements of arrays.
  bool has_float_ = false;
  bool has_integer_ = false;
  bool wide_ = false;
  Group inexact_;  // Integers that a double cannot hold.

  std::optional<Shape> shape_;  // Of the arrays that are not empty.
  bool has_empty_array_ = false;
  FieldType empty_array_type_ = FieldType::kInt64;
  Group misshapen_;  // Arrays that no one shape suits along with those before them.
};

}  // namespace sluice::mindrecord

#endif  // SLUICE_MINDRECORD_TABLES_COLUMN_TALLY_H_
