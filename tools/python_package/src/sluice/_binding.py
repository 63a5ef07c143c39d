"""Inputs and outputs that are given once, for many runs."""

import ctypes
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sluice._description import type_string

if TYPE_CHECKING:
    from sluice._session import InferenceSession

# By their numbers in ONNX's TensorProto.DataType.
_ONNX_TYPES = dict(
    enumerate(["f4", "u1", "i1", "u2", "i2", "i4", "i8", "O", "?", "f2", "f8", "u4", "u8"], start=1)
)


def _dtype(element_type: DTypeLike | int) -> np.dtype[Any]:
    if not isinstance(element_type, int):
        return np.dtype(element_type)
    if element_type not in _ONNX_TYPES:
        raise ValueError(f"expected a dtype or an ONNX type from 1 to 13, found {element_type}")
    return np.dtype(_ONNX_TYPES[element_type])


def _check_device(device_type: str, device_id: int) -> None:
    if device_type != "cpu":
        raise NotImplementedError(f"expected the device cpu, found {device_type}:{device_id}")


def _array_at(address: int, element_type: DTypeLike | int, shape: Sequence[int]) -> NDArray[Any]:
    dtype = _dtype(element_type)
    size = math.prod(shape) * dtype.itemsize
    if min(shape, default=1) <= 0:
        return np.empty(shape, dtype)
    if address <= 0:
        raise ValueError(f"expected the address of a buffer, found {address}")
    memory = memoryview((ctypes.c_char * size).from_address(address))
    return np.frombuffer(memory, dtype).reshape(shape)


class OrtValue:
    """A value that a binding holds. It shares the memory of the array that it is made from."""

    def __init__(self, value: Any) -> None:
        self._value = value

    @classmethod
    def ortvalue_from_numpy(
        cls, numpy_obj: NDArray[Any], /, device_type: str = "cpu", device_id: int = 0
    ) -> "OrtValue":
        _check_device(device_type, device_id)
        return cls(np.asarray(numpy_obj, order="C"))

    @classmethod
    def ortvalue_from_shape_and_type(
        cls,
        shape: Sequence[int],
        element_type: DTypeLike | int,
        device_type: str = "cpu",
        device_id: int = 0,
    ) -> "OrtValue":
        _check_device(device_type, device_id)
        return cls(np.zeros(shape, _dtype(element_type)))

    def is_tensor(self) -> bool:
        return isinstance(self._value, np.ndarray)

    def numpy(self) -> NDArray[Any]:
        if not isinstance(self._value, np.ndarray):
            raise ValueError(f"expected a tensor, found {type(self._value).__name__}")
        return self._value

    def shape(self) -> list[int]:
        return list(self.numpy().shape)

    def data_type(self) -> str:
        dtype = self.numpy().dtype
        return type_string("string" if dtype.kind in "OSTU" else dtype.name)

    def data_ptr(self) -> int:
        return self.numpy().ctypes.data

    def device_name(self) -> str:
        return "cpu"

    def update_inplace(self, data: NDArray[Any]) -> None:
        if data.shape != self.numpy().shape:
            raise ValueError(f"expected shape {self.shape()}, found {list(data.shape)}")
        np.copyto(self.numpy(), data, casting="equiv")

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        array = np.asarray(self.numpy(), dtype)
        return array.copy() if copy else array


class IOBinding:
    """For one thread at a time. Memory that is bound by its address must outlive the binding."""

    def __init__(self, session: "InferenceSession") -> None:
        self._session = session
        self._inputs: dict[str, Any] = {}
        # None stands for a new array in each run.
        self._outputs: dict[str, NDArray[Any] | None] = {}
        self._results: list[Any] | None = None

    def bind_cpu_input(self, name: str, arr_on_cpu: Any) -> None:
        self._inputs[name] = arr_on_cpu

    def bind_ortvalue_input(self, name: str, ortvalue: OrtValue) -> None:
        self._inputs[name] = ortvalue._value

    def bind_input(
        self,
        name: str,
        device_type: str,
        device_id: int,
        element_type: DTypeLike | int,
        shape: Sequence[int],
        buffer_ptr: int,
    ) -> None:
        _check_device(device_type, device_id)
        self._inputs[name] = _array_at(buffer_ptr, element_type, shape)

    def bind_output(
        self,
        name: str,
        device_type: str = "cpu",
        device_id: int = 0,
        element_type: DTypeLike | int | None = None,
        shape: Sequence[int] | None = None,
        buffer_ptr: int | None = None,
    ) -> None:
        _check_device(device_type, device_id)
        if buffer_ptr is None:
            self._outputs[name] = None
        elif element_type is None or shape is None:
            raise ValueError(f"output '{name}': a buffer_ptr needs an element_type and a shape")
        else:
            self._outputs[name] = _array_at(buffer_ptr, element_type, shape)

    def bind_ortvalue_output(self, name: str, ortvalue: OrtValue) -> None:
        self._outputs[name] = ortvalue.numpy()

    def get_outputs(self) -> list[OrtValue]:
        """The results of the last run, in the order in which the outputs were bound."""
        return [OrtValue(result) for result in self._last_results()]

    def copy_outputs_to_cpu(self) -> list[Any]:
        return [r.copy() if isinstance(r, np.ndarray) else r for r in self._last_results()]

    def clear_binding_inputs(self) -> None:
        self._inputs.clear()

    def clear_binding_outputs(self) -> None:
        self._outputs.clear()
        self._results = None

    def synchronize_inputs(self) -> None:
        """There is no device to wait for."""

    def synchronize_outputs(self) -> None:
        """There is no device to wait for."""

    def _last_results(self) -> list[Any]:
        if self._results is None:
            raise RuntimeError("the binding has no results: run it first")
        return self._results

    def _run(self, session: "InferenceSession") -> None:
        if session is not self._session:
            raise ValueError("the binding belongs to another session")
        if not self._outputs:
            raise ValueError("no output is bound")
        self._results = None
        buffers = {name: array for name, array in self._outputs.items() if array is not None}
        self._results = session._native.run(self._outputs, self._inputs, buffers)
