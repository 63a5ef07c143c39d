#include "tools/python_package/native/arrays.h"

#include <algorithm>
#include <array>
#include <functional>
#include <numeric>
#include <string>
#include <vector>

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include "numpy/arrayobject.h"
#include "runtime/base/status.h"
#include "tools/python_package/native/gil.h"

namespace sluice::python {
namespace {

// Copying this much takes longer than handing the GIL to another thread and back.
constexpr int64_t kLargeCopy = 256 << 10;

PyArrayObject* AsArray(nb::handle array) { return reinterpret_cast<PyArrayObject*>(array.ptr()); }

// It lives for ever. ml_dtypes is imported only when one of its types is needed.
PyArray_Descr* Descriptor(DType dtype) {
  static std::array<PyObject*, static_cast<size_t>(DType::kString) + 1> known = {};
  PyObject*& descriptor = known.at(static_cast<size_t>(dtype));
  if (descriptor == nullptr) {
    if (IsNarrow(dtype) && dtype != DType::kFloat16) nb::module_::import_("ml_dtypes");
    const std::string name = dtype == DType::kString ? "object" : DTypeName(dtype);
    descriptor = nb::module_::import_("numpy").attr("dtype")(name.c_str()).release().ptr();
  }
  return reinterpret_cast<PyArray_Descr*>(descriptor);
}

// For the functions of NumPy that take over a reference.
PyArray_Descr* NewDescriptor(DType dtype) {
  PyArray_Descr* descriptor = Descriptor(dtype);
  Py_INCREF(reinterpret_cast<PyObject*>(descriptor));
  return descriptor;
}

// Null if NumPy has raised an exception, which stays set.
nb::object Convert(nb::handle value, PyArray_Descr* descriptor) {
  return nb::steal(PyArray_FromAny(value.ptr(), descriptor, 0, 0, NPY_ARRAY_CARRAY_RO, nullptr));
}

// Makes a status of NumPy's complaint about a value, so that the input's name can be added.
absl::Status ConversionError() {
  nb::python_error error;
  if (!error.matches(PyExc_ValueError) && !error.matches(PyExc_TypeError) &&
      !error.matches(PyExc_OverflowError)) {
    error.restore();
    nb::raise_python_error();
  }
  return InvalidArgument(nb::str(error.value()).c_str());
}

absl::Status CheckElements(PyArrayObject* array, DType dtype) {
  PyArray_Descr* found = PyArray_DESCR(array);
  PyArray_Descr* expected = Descriptor(dtype);
  if (found == expected || PyArray_CanCastTypeTo(found, expected, NPY_EQUIV_CASTING)) {
    return absl::OkStatus();
  }
  const nb::handle name(reinterpret_cast<PyObject*>(found));
  return InvalidArgument("expected ", dtype, ", found ", nb::str(name).c_str());
}

Shape ShapeOf(PyArrayObject* array) {
  return Shape(PyArray_DIMS(array), PyArray_DIMS(array) + PyArray_NDIM(array));
}

// NumPy reads any byte but 0 as true, and ml_dtypes only the low bits of a type narrower than a
// byte. The engine needs 0 or 1, and an integer's sign extended.
absl::StatusOr<Tensor> WithEngineBytes(Tensor tensor) {
  const DType dtype = tensor.dtype();
  if (SizeOf(dtype) > 1) return tensor;
  const std::span<uint8_t> bytes = tensor.values<uint8_t>();
  const int bits = dtype == DType::kBool ? 1 : BitWidth(dtype);
  if (bits == 8) return tensor;
  const bool is_signed = dtype == DType::kInt4 || dtype == DType::kInt2;
  const uint8_t used = std::reduce(bytes.begin(), bytes.end(), uint8_t{0}, std::bit_or<uint8_t>());
  if (used >> (bits - is_signed) == 0) return tensor;

  SLUICE_ASSIGN_OR_RETURN(Tensor copy, Tensor::Allocate(dtype, tensor.shape()));
  std::ranges::transform(bytes, copy.data<uint8_t>(), [&](uint8_t byte) -> uint8_t {
    if (dtype == DType::kBool) return byte != 0;
    const uint8_t high = byte << (8 - bits);
    return (is_signed ? int{static_cast<int8_t>(high)} : int{high}) >> (8 - bits);
  });
  return copy;
}

absl::StatusOr<std::string> ReadString(nb::handle element) {
  if (PyList_Check(element.ptr()) || PyTuple_Check(element.ptr()) || PyArray_Check(element.ptr())) {
    return WrongKind("a string", element);
  }
  // As in ONNX Runtime, a missing value in a column of text becomes "None" or "nan".
  const auto bytes = nb::borrow<nb::bytes>(
      PyBytes_Check(element.ptr())
          ? nb::borrow(element)
          : Own(PyUnicode_AsEncodedString(nb::str(element).ptr(), "utf-8", "surrogateescape")));
  return std::string(bytes.c_str(), bytes.size());
}

}  // namespace

void ImportNumpy() {
  if (PyArray_ImportNumPyAPI() < 0) nb::raise_python_error();
}

absl::Status WrongKind(std::string_view expected, nb::handle value) {
  return InvalidArgument("expected ", expected, ", found ", nb::inst_name(value).c_str());
}

absl::StatusOr<Tensor> ReadArray(nb::handle value, DType dtype, Owners& owners) {
  PyObject* object = value.ptr();
  nb::object array = nb::borrow(value);
  if (!PyArray_Check(object)) {
    if (value.is_none()) return WrongKind("an array", value);
    const bool untyped = PyList_Check(object) || PyTuple_Check(object) || PyLong_Check(object) ||
                         PyFloat_CheckExact(object);
    array = nb::steal(PyArray_FromAny(object, untyped ? NewDescriptor(dtype) : nullptr, 0, 0,
                                      NPY_ARRAY_FORCECAST, nullptr));
    if (!array) return ConversionError();
  }
  SLUICE_RETURN_IF_ERROR(CheckElements(AsArray(array), dtype));
  if (!PyArray_ISCARRAY_RO(AsArray(array))) array = Convert(array, NewDescriptor(dtype));
  if (!array) return ConversionError();
  PyArrayObject* usable = AsArray(owners.emplace_back(std::move(array)));
  Tensor tensor(dtype, ShapeOf(usable), PyArray_DATA(usable));
  // An empty array's other sizes can be anything.
  SLUICE_RETURN_IF_ERROR(ByteSize(dtype, tensor.shape()).status());
  return WithEngineBytes(std::move(tensor));
}

absl::StatusOr<Tensor> ReadStrings(nb::handle value) {
  if (value.is_none()) return WrongKind("an array", value);
  if (PyArray_Check(value.ptr()) && PyArray_ISNUMBER(AsArray(value))) {
    SLUICE_RETURN_IF_ERROR(CheckElements(AsArray(value), DType::kString));
  }
  // A copy, which no element's __str__ can change.
  const nb::object array = nb::steal(
      PyArray_FromAny(value.ptr(), NewDescriptor(DType::kString), 0, 0,
                      NPY_ARRAY_CARRAY | NPY_ARRAY_ENSURECOPY | NPY_ARRAY_ENSUREARRAY, nullptr));
  if (!array) return ConversionError();
  auto* const* elements = static_cast<PyObject**>(PyArray_DATA(AsArray(array)));
  std::vector<std::string> texts(PyArray_SIZE(AsArray(array)));
  for (size_t i = 0; i < texts.size(); ++i) {
    SLUICE_ASSIGN_OR_RETURN(texts[i], ReadString(elements[i] ? elements[i] : Py_None));
  }
  return Tensor::FromStrings(ShapeOf(AsArray(array)), std::move(texts));
}

nb::object MakeArray(const Tensor& tensor) {
  nb::object array =
      Own(PyArray_NewFromDescr(&PyArray_Type, NewDescriptor(tensor.dtype()), tensor.rank(),
                               tensor.shape().data(), nullptr, nullptr, 0, nullptr));
  void* data = PyArray_DATA(AsArray(array));
  if (tensor.dtype() == DType::kString) {
    std::ranges::transform(tensor.values<std::string_view>(), static_cast<PyObject**>(data),
                           [](std::string_view text) { return ToStr(text).release().ptr(); });
    return array;
  }
  const int64_t size = tensor.byte_size();
  const auto copy = [&] { std::copy_n(tensor.bytes(), size, static_cast<std::byte*>(data)); };
  size < kLargeCopy ? copy() : WithoutGil(copy);
  if (IsNarrow(tensor.dtype())) FinishBuffer(Tensor(tensor.dtype(), tensor.shape(), data));
  return array;
}

nb::object TakeArray(Tensor tensor) {
  if (tensor.byte_size() < kLargeCopy) return MakeArray(tensor);
  FinishBuffer(tensor);
  nb::object array = Own(PyArray_NewFromDescr(&PyArray_Type, NewDescriptor(tensor.dtype()),
                                              tensor.rank(), tensor.shape().data(), nullptr,
                                              tensor.bytes(), NPY_ARRAY_CARRAY, nullptr));
  nb::capsule owner(new Tensor(std::move(tensor)),
                    [](void* kept) noexcept { delete static_cast<Tensor*>(kept); });
  if (PyArray_SetBaseObject(AsArray(array), owner.release().ptr()) < 0) nb::raise_python_error();
  return array;
}

absl::StatusOr<Tensor> BorrowBuffer(nb::handle value, DType dtype, Owners& owners) {
  if (IsIndirect(dtype)) return InvalidArgument("a buffer cannot hold ", dtype);
  if (!PyArray_Check(value.ptr())) return WrongKind("an array", value);
  PyArrayObject* array = AsArray(owners.emplace_back(nb::borrow(value)));
  SLUICE_RETURN_IF_ERROR(CheckElements(array, dtype));
  if (!PyArray_ISCARRAY(array)) {
    return InvalidArgument("expected a writable, contiguous, aligned array in native byte order");
  }
  SLUICE_RETURN_IF_ERROR(ByteSize(dtype, ShapeOf(array)).status());
  return Tensor(dtype, ShapeOf(array), PyArray_DATA(array));
}

// ml_dtypes leaves the high bits of a negative integer clear.
void FinishBuffer(const Tensor& buffer) {
  if (buffer.dtype() != DType::kInt4 && buffer.dtype() != DType::kInt2) return;
  const uint8_t mask = (1 << BitWidth(buffer.dtype())) - 1;
  for (uint8_t& byte : buffer.values<uint8_t>()) byte &= mask;
}

}  // namespace sluice::python
