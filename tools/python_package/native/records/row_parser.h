// The values of a row from a Python dict. Nothing is converted to another kind.
#ifndef SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_RECORDS_ROW_PARSER_H_
#define SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_RECORDS_ROW_PARSER_H_

#include <vector>

#include "absl/status/status.h"
#include "mindrecord/schema.h"
#include "tools/python_package/native/arrays.h"

namespace sluice::python {

class RowParser {
 public:
  explicit RowParser(std::vector<mindrecord::Field> fields);

  // As a writer takes them: numbers are wide, and large values borrow from what `owners` gains.
  // Ranges and shapes are not checked. Keys that are not fields are ignored.
  absl::Status Parse(nb::handle dict, mindrecord::Row& row, Owners& owners) const;

  // As a reader gives them: of their fields' own types, if they fit those, and borrowing nothing.
  absl::StatusOr<mindrecord::Row> ParseOwned(nb::handle dict) const;

 private:
  absl::Status ParseValue(const mindrecord::Field& field, nb::handle object,
                          mindrecord::Value& value, Owners& owners) const;
  bool IsArray(nb::handle object) const;
  // Python's own value for a scalar of NumPy, or an array that stands for one. Else null.
  nb::object Unwrap(const mindrecord::Field& field, nb::handle object) const;

  std::vector<mindrecord::Field> fields_;
  std::vector<nb::object> names_;
  nb::object array_type_;
  nb::object scalar_type_;
};

}  // namespace sluice::python

#endif  // SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_RECORDS_ROW_PARSER_H_
