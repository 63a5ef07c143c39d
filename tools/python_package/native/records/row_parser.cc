#include "tools/python_package/native/records/row_parser.h"

#include <cmath>
#include <string>
#include <utility>

#include "runtime/base/status.h"

namespace sluice::python {
namespace {

using mindrecord::Field;
using mindrecord::FieldType;
using mindrecord::Row;
using mindrecord::Value;

// Fewer bytes are copied, into memory that the last batch left.
constexpr Py_ssize_t kLargeValue = 1024;

void Assign(const char* data, Py_ssize_t size, Value& value) {
  auto* const text = std::get_if<std::string>(&value);
  (text != nullptr ? *text : value.emplace<std::string>()).assign(data, size);
}

bool IsOfKind(FieldType type, PyObject* object) {
  if (type == FieldType::kString) return PyUnicode_Check(object);
  if (type == FieldType::kBytes) return PyBytes_Check(object);
  if (type == FieldType::kFloat32 || type == FieldType::kFloat64) return PyFloat_Check(object);
  return PyLong_Check(object) && !PyBool_Check(object);
}

absl::Status ParsePlain(const Field& field, nb::handle object, Value& value, Owners& owners) {
  Py_ssize_t size = 0;
  if (field.type == FieldType::kString) {
    const char* const text = PyUnicode_AsUTF8AndSize(object.ptr(), &size);
    if (text == nullptr) {
      return InvalidArgument("expected string, found ",
                             nb::str(nb::python_error().value()).c_str());
    }
    Assign(text, size, value);
  } else if (field.type == FieldType::kBytes) {
    char* data = nullptr;
    PyBytes_AsStringAndSize(object.ptr(), &data, &size);
    if (size < kLargeValue) {
      Assign(data, size, value);
    } else {
      owners.push_back(nb::borrow(object));
      value = Tensor(DType::kUint8, {size}, data);
    }
  } else if (PyFloat_Check(object.ptr())) {
    value = PyFloat_AsDouble(object.ptr());
  } else {
    int overflow = 0;
    value = int64_t{PyLong_AsLongAndOverflow(object.ptr(), &overflow)};
    if (overflow != 0) {
      return InvalidArgument("expected ", field.TypeString(), ", found an integer beyond 64 bits");
    }
  }
  return absl::OkStatus();
}

absl::Status MakeOwned(const Field& field, Value& value) {
  if (const auto* array = std::get_if<Tensor>(&value)) {
    if (field.is_array()) {
      SLUICE_ASSIGN_OR_RETURN(value, array->Clone());
    } else {
      value = std::string(array->data<char>(), array->size());
    }
  } else if (field.type == FieldType::kInt32) {
    const int64_t wide = std::get<int64_t>(value);
    if (std::in_range<int32_t>(wide)) value = static_cast<int32_t>(wide);
  } else if (field.type == FieldType::kFloat32) {
    const double wide = std::get<double>(value);
    const auto narrow = static_cast<float>(wide);
    if (std::isinf(narrow) == std::isinf(wide)) value = narrow;
  }
  return absl::OkStatus();
}

}  // namespace

RowParser::RowParser(std::vector<Field> fields) : fields_(std::move(fields)) {
  const nb::module_ numpy = nb::module_::import_("numpy");
  array_type_ = numpy.attr("ndarray");
  scalar_type_ = numpy.attr("generic");
  for (const Field& field : fields_) {
    names_.push_back(Own(PyUnicode_InternFromString(field.name.c_str())));
  }
}

// A masked array would lose its mask.
bool RowParser::IsArray(nb::handle object) const {
  return object.type().is(array_type_) ||
         (nb::isinstance(object, array_type_) && !nb::hasattr(object, "mask"));
}

nb::object RowParser::Unwrap(const Field& field, nb::handle object) const {
  const bool is_bytes = field.type == FieldType::kBytes;
  if (is_bytes && (PyByteArray_Check(object.ptr()) || PyMemoryView_Check(object.ptr()))) {
    return Own(PyBytes_FromObject(object.ptr()));
  }
  if (!IsArray(object) && !nb::isinstance(object, scalar_type_)) return {};
  if (nb::cast<int64_t>(object.attr("size")) != 1) return {};
  const char kind = *nb::str(object.attr("dtype").attr("kind")).c_str();
  // item() would drop the zeros at the end.
  if (is_bytes && kind == 'S') return object.attr("tobytes")();
  // That of a time may be an integer.
  if (kind == 'm' || kind == 'M' || nb::cast<int>(object.attr("ndim")) != 0) return {};
  return object.attr("item")();
}

absl::Status RowParser::ParseValue(const Field& field, nb::handle object, Value& value,
                                   Owners& owners) const {
  if (const std::optional<DType> dtype = field.dtype(); dtype && field.is_array()) {
    if (!IsArray(object)) {
      return WrongKind(absl::StrCat("a NumPy array of ", field.TypeString()), object);
    }
    SLUICE_ASSIGN_OR_RETURN(value, ReadArray(object, *dtype, owners));
    return absl::OkStatus();
  }
  if (IsOfKind(field.type, object.ptr())) return ParsePlain(field, object, value, owners);
  const nb::object plain = Unwrap(field, object);
  if (!plain || !IsOfKind(field.type, plain.ptr())) return WrongKind(field.TypeString(), object);
  return ParsePlain(field, plain, value, owners);
}

absl::Status RowParser::Parse(nb::handle dict, Row& row, Owners& owners) const {
  if (!PyDict_Check(dict.ptr())) return WrongKind("a dict", dict);
  row.resize(fields_.size());
  for (size_t i = 0; i < fields_.size(); ++i) {
    const Field& field = fields_[i];
    const nb::object object = nb::borrow(PyDict_GetItemWithError(dict.ptr(), names_[i].ptr()));
    if (!object && PyErr_Occurred()) nb::raise_python_error();
    const absl::Status status =
        object ? ParseValue(field, object, row[i], owners)
               : InvalidArgument("expected ", field.TypeString(), ", found no such key");
    if (!status.ok()) return Annotate(status, "field \"", field.name, "\"");
  }
  return absl::OkStatus();
}

absl::StatusOr<Row> RowParser::ParseOwned(nb::handle dict) const {
  Row row;
  Owners owners;
  SLUICE_RETURN_IF_ERROR(Parse(dict, row, owners));
  for (size_t i = 0; i < row.size(); ++i) SLUICE_RETURN_IF_ERROR(MakeOwned(fields_[i], row[i]));
  return row;
}

}  // namespace sluice::python
