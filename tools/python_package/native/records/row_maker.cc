#include "tools/python_package/native/records/row_maker.h"

#include <algorithm>
#include <memory>
#include <utility>

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include "mindrecord/plain_bytes.h"
#include "numpy/arrayobject.h"
#include "runtime/base/status.h"
#include "runtime/base/text.h"

namespace sluice::python {
namespace {

using mindrecord::ColumnValues;
using mindrecord::Field;
using mindrecord::FieldType;
using mindrecord::LoadPlain;

// From this size on, an array takes over a column's memory if it is to hold all of it.
constexpr size_t kLargeColumn = 64 << 10;
constexpr size_t kMaxSpare = 2;

nb::object MakePlain(FieldType type, std::string_view bytes) {
  switch (type) {
    case FieldType::kInt32:
      return Own(PyLong_FromLong(LoadPlain<int32_t>(bytes)));
    case FieldType::kInt64:
      return Own(PyLong_FromLong(LoadPlain<int64_t>(bytes)));
    case FieldType::kFloat32:
      return Own(PyFloat_FromDouble(LoadPlain<float>(bytes)));
    case FieldType::kFloat64:
      return Own(PyFloat_FromDouble(LoadPlain<double>(bytes)));
    case FieldType::kString:
      return ToStr(bytes);
    default:
      return nb::bytes(bytes.data(), bytes.size());
  }
}

int NumberType(FieldType type) {
  if (type == FieldType::kInt32) return NPY_INT32;
  if (type == FieldType::kInt64) return NPY_INT64;
  return type == FieldType::kFloat32 ? NPY_FLOAT32 : NPY_FLOAT64;
}

// What an array is to be.
struct Layout {
  nb::handle type;
  Shape shape;
  int element = NPY_OBJECT;
  int64_t element_size = 0;  // Of text only.
};

nb::object NewArray(const Layout& layout, char* data = nullptr) {
  return Own(PyArray_New(reinterpret_cast<PyTypeObject*>(layout.type.ptr()),
                         static_cast<int>(layout.shape.size()), layout.shape.data(), layout.element,
                         nullptr, data, static_cast<int>(layout.element_size),
                         data == nullptr ? 0 : NPY_ARRAY_CARRAY, nullptr));
}

template <typename T>
T* DataOf(nb::handle array) {
  return static_cast<T*>(PyArray_DATA(reinterpret_cast<PyArrayObject*>(array.ptr())));
}

int64_t SizeOf(const ColumnValues& values, int64_t row) { return std::ssize(values[row]); }

// The first of `rows` that differs in size from those before it, or their end.
int64_t FindOtherSize(const ColumnValues& values, Range rows) {
  int64_t row = rows.begin + 1;
  while (row < rows.end && SizeOf(values, row) == SizeOf(values, rows.begin)) ++row;
  return row;
}

absl::Status CheckOneShape(const Field& field, const ColumnValues& values, Range rows) {
  const int64_t other = FindOtherSize(values, rows);
  if (other == rows.end) return absl::OkStatus();
  const auto shape = [&](int64_t row) {
    return ShapeToString(mindrecord::ShapeOf(field, SizeOf(values, row)));
  };
  return InvalidArgument("batch: column \"", field.name, "\": expected one shape, found ",
                         shape(rows.begin), " and ", shape(other),
                         "; leave the column out, or read it without batch()");
}

struct Loan {
  ColumnValues values;
  SpareValues spare;
};

void GiveBack(void* memory) noexcept {
  const std::unique_ptr<Loan> loan(static_cast<Loan*>(memory));
  if (loan->spare->size() < kMaxSpare) loan->spare->push_back(std::move(loan->values));
}

// For values that are laid out as the array is.
nb::object MakeContiguous(const Layout& layout, ColumnValues& values, Range rows,
                          const SpareValues& spare) {
  const int64_t begin = values.offsets()[rows.begin];
  const size_t size = values.offsets()[rows.end] - begin;
  if (size < kLargeColumn || rows.size() != values.size()) {
    nb::object array = NewArray(layout);
    std::copy_n(values.bytes().data() + begin, size, DataOf<char>(array));
    return array;
  }
  auto* const loan = new Loan(std::exchange(values, {}), spare);
  nb::capsule owner(loan, GiveBack);
  if (!spare->empty()) {
    values = std::move(spare->back());
    spare->pop_back();
  }
  nb::object array = NewArray(layout, const_cast<char*>(loan->values.bytes().data()));
  PyArray_SetBaseObject(reinterpret_cast<PyArrayObject*>(array.ptr()), owner.release().ptr());
  return array;
}

// NumPy pads text with zeros, so it cannot tell those from any that a value ends in.
bool AnyEndsInZero(const ColumnValues& values, Range rows) {
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    if (values[row].ends_with('\0')) return true;
  }
  return false;
}

nb::object MakeObjects(const Layout& layout, FieldType type, const ColumnValues& values,
                       Range rows) {
  nb::object array = NewArray(layout);
  for (int64_t i = 0; i < rows.size(); ++i) {
    DataOf<PyObject*>(array)[i] = MakePlain(type, values[rows.begin + i]).release().ptr();
  }
  return array;
}

// As in MindSpore, each value is an array of one element.
nb::object MakeBytes(Layout layout, ColumnValues& values, Range rows, const SpareValues& spare) {
  layout.shape.push_back(1);
  const bool one_size = FindOtherSize(values, rows) == rows.end;
  if (!one_size && AnyEndsInZero(values, rows)) {
    return MakeObjects(layout, FieldType::kBytes, values, rows);
  }
  layout.element = NPY_STRING;
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    layout.element_size = std::max(layout.element_size, SizeOf(values, row));
  }
  if (layout.element_size == 0) {
    // Only the constructor makes elements of no bytes. All else gives them one, a zero.
    nb::list shape;
    for (const int64_t size : layout.shape) shape.append(size);
    return layout.type(shape, "S0");
  }
  if (one_size) return MakeContiguous(layout, values, rows, spare);
  nb::object array = NewArray(layout);
  char* out = DataOf<char>(array);
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    out = std::ranges::copy(values[row], out).out;
    out = std::fill_n(out, layout.element_size - SizeOf(values, row), 0);
  }
  return array;
}

nb::object MakeStrings(Layout layout, const ColumnValues& values, Range rows) {
  if (AnyEndsInZero(values, rows)) return MakeObjects(layout, FieldType::kString, values, rows);
  int64_t length = 1;
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    length = std::max(length, CountCharacters(values[row]));
  }
  layout.element = NPY_UNICODE;
  layout.element_size = length * int64_t{sizeof(Py_UCS4)};
  nb::object array = NewArray(layout);
  Py_UCS4* out = DataOf<Py_UCS4>(array);
  std::fill_n(out, length * rows.size(), 0);
  for (int64_t row = rows.begin; row < rows.end; ++row, out += length) {
    if (!PyUnicode_AsUCS4(ToStr(values[row]).ptr(), out, length, 0)) nb::raise_python_error();
  }
  return array;
}

}  // namespace

RowMaker::RowMaker(const std::vector<Field>& fields, RowForm form) : form_(std::move(form)) {
  // Each source file has its own table of NumPy's functions.
  if (PyArray_ImportNumPyAPI() < 0) nb::raise_python_error();
  for (const Field& field : fields) {
    columns_.emplace_back(field, Own(PyUnicode_InternFromString(field.name.c_str())));
  }
}

nb::object RowMaker::MakeValue(const Column& column, ColumnValues& values, Range rows) const {
  const Field& field = column.field;
  const bool is_text = field.type == FieldType::kString || field.type == FieldType::kBytes;
  if (is_text ? form_.plain_text : form_.plain_numbers && !field.is_array()) {
    return MakePlain(field.type, values[rows.begin]);
  }
  Layout layout = {.type = form_.array_type};
  if (field.is_array()) {
    ThrowIfError(CheckOneShape(field, values, rows));
    layout.shape = mindrecord::ShapeOf(field, SizeOf(values, rows.begin));
  }
  if (form_.batched) layout.shape.insert(layout.shape.begin(), rows.size());
  if (field.type == FieldType::kBytes)
    return MakeBytes(std::move(layout), values, rows, column.spare);
  if (field.type == FieldType::kString) return MakeStrings(std::move(layout), values, rows);
  layout.element = NumberType(field.type);
  return MakeContiguous(layout, values, rows, column.spare);
}

nb::object RowMaker::Make(mindrecord::Batch& batch, Range rows) const {
  nb::object row = Own(form_.as_dict ? PyDict_New() : PyList_New(std::ssize(columns_)));
  for (int i = 0; i < std::ssize(columns_); ++i) {
    nb::object value = MakeValue(columns_[i], batch.columns[i], rows);
    const int result = form_.as_dict
                           ? PyDict_SetItem(row.ptr(), columns_[i].name.ptr(), value.ptr())
                           : PyList_SetItem(row.ptr(), i, value.release().ptr());
    if (result < 0) nb::raise_python_error();
  }
  return row;
}

}  // namespace sluice::python
