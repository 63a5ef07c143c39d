"""Between Arrow's columns and MindRecord's fields."""

import json
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from ray.data.block import BlockAccessor
from ray.data.extensions import ArrowTensorArray, ArrowVariableShapedTensorArray

ROW = "row"
"""The column of row numbers, since Ray keeps no order."""

_SHAPE = b"sluice.shape"

Field: TypeAlias = dict[str, Any]
"""As FileWriter.add_schema takes it."""

Values: TypeAlias = NDArray[Any] | list[Any]
"""One array if all are numbers of one shape, or else one item a row."""


def is_uniform(field: Field) -> bool:
    return field["type"] not in ("string", "bytes") and -1 not in field.get("shape", ())


def _to_arrow(field: Field, values: Values) -> pa.Array:
    if field["type"] in ("string", "bytes"):
        return pa.array(values, pa.string() if field["type"] == "string" else pa.binary())
    if not is_uniform(field):
        return ArrowVariableShapedTensorArray.from_numpy(values)
    array = np.asarray(values, field["type"])
    return ArrowTensorArray.from_numpy(array) if array.ndim > 1 else pa.array(array)


def to_table(columns: Mapping[str, tuple[Field, Values]]) -> pa.Table:
    """The types depend on the fields alone, so that all blocks have the same."""
    arrays = {name: _to_arrow(*column) for name, column in columns.items()}
    fields = [
        pa.field(
            name,
            arrays[name].type,
            metadata={_SHAPE: json.dumps(field["shape"])} if -1 in field.get("shape", ()) else None,
        )
        for name, (field, _) in columns.items()
    ]
    return pa.table(list(arrays.values()), pa.schema(fields))


def _has_null(array: pa.Array) -> bool:
    if array.null_count:
        return True
    is_list = isinstance(array.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)
    return is_list and _has_null(array.flatten())


def _dense(value: Any) -> NDArray[Any]:
    """Nested lists come as arrays of arrays."""
    array = np.asarray(value)
    is_nested = array.dtype == object and array.size > 0 and isinstance(array.flat[0], np.ndarray)
    return np.stack([_dense(each) for each in array]) if is_nested else array


def _number_type(name: str, dtype: np.dtype[Any]) -> str:
    kinds = ("float32", "float64") if dtype.kind == "f" else ("int32", "int64")
    for kind in kinds:
        if np.can_cast(dtype, kind):
            return kind
    raise TypeError(f'column "{name}": no MindRecord type holds {dtype}; convert it or drop it')


def _free_shape(column: pa.Field, arrays: list[NDArray[Any]]) -> list[int]:
    """Unless the column says, the free axis is the one along which they differ, or the first."""
    sizes = [set(axis) for axis in zip(*(array.shape for array in arrays), strict=True)]
    stated: list[int] = json.loads((column.metadata or {}).get(_SHAPE, "[]"))
    if len(stated) == len(sizes) and all(
        size == -1 or {size} == found for size, found in zip(stated, sizes, strict=True)
    ):
        return stated
    free = [axis for axis, found in enumerate(sizes) if len(found) > 1] or [0]
    if len(free) > 1:
        raise ValueError(f'column "{column.name}": its arrays may differ along only one axis')
    return [-1 if axis in free else min(found) for axis, found in enumerate(sizes)]


def from_arrow(table: pa.Table, name: str) -> tuple[Field, Values]:
    """`table` has at least one row. Narrow numbers are widened."""
    column = table[name]
    if pa.types.is_dictionary(column.type):
        return from_arrow(pa.table({name: column.cast(column.type.value_type)}), name)
    if any(map(_has_null, column.chunks)):
        raise ValueError(f'column "{name}": expected a value in every row, found a null')
    if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
        return {"type": "string"}, column.to_pylist()
    if pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type):
        return {"type": "bytes"}, column.to_pylist()
    values = BlockAccessor.for_block(table).to_numpy(name)
    if values.dtype == object and pa.types.is_fixed_size_list(column.type):
        values = _dense(values)
    if values.dtype != object:
        kind = _number_type(name, values.dtype)
        shape = {"shape": list(values.shape[1:])} if values.ndim > 1 else {}
        return {"type": kind, **shape}, values.astype(kind, copy=False)
    kind = _number_type(name, _dense(values[0]).dtype)
    arrays = [np.asarray(_dense(value), kind) for value in values]
    return {"type": kind, "shape": _free_shape(table.field(name), arrays)}, arrays
