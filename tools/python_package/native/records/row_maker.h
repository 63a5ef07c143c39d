// Python's rows from the values that a reader gives.
#ifndef SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_RECORDS_ROW_MAKER_H_
#define SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_RECORDS_ROW_MAKER_H_

#include <memory>
#include <vector>

#include "mindrecord/batch.h"
#include "mindrecord/schema.h"
#include "runtime/base/arithmetic.h"
#include "tools/python_package/native/errors.h"

namespace sluice::python {

struct RowForm {
  bool as_dict = false;  // Or else a list.
  // Whether several rows make one, whose values are arrays with a further dimension in front.
  bool batched = false;
  // Whether scalars, and `string` and `bytes`, are Python's own types rather than arrays.
  bool plain_numbers = false;
  bool plain_text = false;
  nb::object array_type;  // numpy.ndarray, or a subclass.
};

// Memory that arrays have taken over and given back. Reading into fresh memory takes twice as long.
using SpareValues = std::shared_ptr<std::vector<mindrecord::ColumnValues>>;

class RowMaker {
 public:
  RowMaker(const std::vector<mindrecord::Field>& fields, RowForm form);

  const RowForm& form() const { return form_; }

  // `rows` is one row unless the form is batched. If it is all of them, the batch may be left
  // with other values.
  nb::object Make(mindrecord::Batch& batch, Range rows) const;

 private:
  struct Column {
    mindrecord::Field field;
    nb::object name;
    SpareValues spare = std::make_shared<SpareValues::element_type>();
  };

  nb::object MakeValue(const Column& column, mindrecord::ColumnValues& values, Range rows) const;

  std::vector<Column> columns_;
  RowForm form_;
};

}  // namespace sluice::python

#endif  // SLUICE_TOOLS_PYTHON_PACKAGE_NATIVE_RECORDS_ROW_MAKER_H_
