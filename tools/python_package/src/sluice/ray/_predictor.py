"""A model as a stage of a pipeline. The rows are scored by the code behind `sluice run`."""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pyarrow as pa
import ray
import ray.data

from sluice import InferenceSession
from sluice._native import Scorer
from sluice.mindrecord._checks import Path
from sluice.ray._columns import ROW, Field, Values, from_arrow, is_uniform, to_table

if TYPE_CHECKING:
    from sluice._native import _Column, _Result, _Scoring


def _pack(table: pa.Table, name: str) -> "_Column":
    field, values = from_arrow(table, name)
    if isinstance(values, np.ndarray):
        data = np.ascontiguousarray(values).reshape(-1).view(np.uint8)
        offsets = np.arange(len(values) + 1) * (data.size // len(values))
    else:
        cells = [
            value.encode() if isinstance(value, str) else bytes(memoryview(value))
            for value in values
        ]
        data = np.frombuffer(b"".join(cells), np.uint8)
        offsets = np.cumsum([0, *map(len, cells)])
    return name, field["type"], field.get("shape"), data, offsets


def _unpack(result: "_Result") -> tuple[Field, Values]:
    _, kind, shape, data, ends = result
    field: Field = {"type": kind} if shape is None else {"type": kind, "shape": shape}
    offsets = np.frombuffer(ends, np.int64).tolist()
    if is_uniform(field):
        return field, np.frombuffer(data, kind).reshape(len(offsets) - 1, *shape or ())
    cells = [data[begin:end] for begin, end in zip(offsets, offsets[1:], strict=False)]  # noqa: RUF007
    if shape is None:
        return field, cells
    return field, [np.frombuffer(cell, kind).reshape(shape) for cell in cells]


def _cpu_share() -> int | None:
    """None outside a task or an actor."""
    if not ray.is_initialized() or (context := ray.get_runtime_context()).get_task_id() is None:
        return None
    return max(int(context.get_assigned_resources().get("CPU", 1)), 1)


class Predictor:
    """For `map_batches` with `batch_format="pyarrow"`. It has a thread for each CPU of its actor.

    The arguments are the flags of `sluice run`, and the result has the columns of its tables.
    """

    def __init__(
        self,
        model: Path | bytes,
        *,
        bind: Mapping[str, str | Sequence[str]] | None = None,
        preprocess: Path | None = None,
        top_k: int | None = None,
        precision: Literal["fp32", "mixed"] = "fp32",
        options: Mapping[str, str | int] | None = None,
    ) -> None:
        if top_k is not None and top_k < 1:
            raise ValueError(f"top_k: expected at least 1, found {top_k}")
        self._threads = _cpu_share()
        session = InferenceSession(
            model, threads=self._threads, precision=precision, options=options
        )
        settings: _Scoring = {
            "bind": {
                name: [columns] if isinstance(columns, str) else list(columns)
                for name, columns in (bind or {}).items()
            },
            "preprocess": os.fspath(preprocess or ""),
            "top_k": top_k or 0,
        }
        self._scorer = Scorer(session._native, settings)
        inputs = (port.name for port in session.get_inputs())
        self._needed = {c for name in inputs for c in settings["bind"].get(name, [name])}

    def __call__(self, batch: pa.Table) -> pa.Table:
        if batch.num_rows == 0:
            return pa.table({})
        has_numbers = ROW in batch.column_names and batch[ROW].type == pa.int64()
        numbers = batch[ROW].to_numpy() if has_numbers else np.arange(batch.num_rows)
        columns, passed_on = [], []
        for name in sorted(set(batch.column_names) - ({ROW} if has_numbers else set())):
            try:
                columns.append(_pack(batch, name))
            except (TypeError, ValueError):
                if name in self._needed:
                    raise
                passed_on.append(name)
        results = self._scorer.run(columns, numbers)
        # The first counts within the batch.
        scored = {result[0]: _unpack(result) for result in results[1:]}
        table = to_table({ROW: ({"type": "int64"}, numbers), **scored} if has_numbers else scored)
        for name in passed_on:
            table = table.append_column(batch.field(name), batch[name])
        return table


def predict(
    dataset: ray.data.Dataset,
    model: Path,
    *,
    threads: int = 1,
    workers: int | None = None,
    **settings: Any,
) -> ray.data.Dataset:
    """Scores each row in actors of `threads` CPUs, each of which loads the model once.

    Without `workers` their number follows the work. `settings` are those of Predictor.
    """
    if settings.get("preprocess") not in (None, "imagenet"):
        settings["preprocess"] = os.path.abspath(settings["preprocess"])
    return dataset.map_batches(
        Predictor,
        fn_constructor_args=[os.path.abspath(model)],
        fn_constructor_kwargs=settings,
        batch_format="pyarrow",
        compute=ray.data.ActorPoolStrategy(size=workers),
        num_cpus=threads,
    )
