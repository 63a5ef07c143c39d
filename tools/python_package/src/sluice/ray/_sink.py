"""Writes a folder of parts that appears whole or not at all.

Ray may run a task again, even while its first try still runs. So each try writes to a folder of its
own, and only the tries whose results Ray reports are moved into the data set.
"""

import os
import shutil
import uuid
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import ray.data
from ray.data.block import BlockAccessor

from sluice.mindrecord import FileWriter, _checks
from sluice.ray._columns import Field, from_arrow

# It lists 6,000 pages of 32 MiB.
_HEADER_SIZE = 1 << 20


class _Written(NamedTuple):
    folder: Path
    schema: dict[str, Field]


def _rows(table: pa.Table) -> tuple[dict[str, Field], list[dict[str, Any]]]:
    schema, columns = {}, []
    for name in table.column_names:
        schema[name], values = from_arrow(table, name)
        is_scalar = not isinstance(values, list) and values.ndim == 1
        columns.append(values.tolist() if is_scalar else values)  # type: ignore[union-attr]
    return schema, [dict(zip(schema, row, strict=True)) for row in zip(*columns, strict=True)]


class _Sink(ray.data.Datasink):  # type: ignore[misc]
    min_rows_per_write: int | None = None

    def __init__(self, path: Path, schema: dict[str, Field], rows_per_part: int | None) -> None:
        self.min_rows_per_write = rows_per_part
        self._path = path
        self._given = schema
        self._staging = path.with_name(f"{path.name}.partial-{uuid.uuid4().hex}")

    def get_name(self) -> str:
        return "MindRecord"

    def write(self, blocks: Iterable[Any], context: Any) -> _Written | None:
        folder = self._staging / uuid.uuid4().hex
        writer = FileWriter(folder / f"part-{context.task_idx:08}.mindrecord")
        written = None
        for block in blocks:
            if (table := BlockAccessor.for_block(block).to_arrow()).num_rows == 0:
                continue
            schema, rows = _rows(table)
            if written is None:
                written = _Written(folder, schema | self._given)
                folder.mkdir()
                writer.set_header_size(_HEADER_SIZE)
                writer.add_schema(written.schema)
            writer.write_raw_data(rows)
        if written:
            writer.commit()
        return written

    def on_write_complete(self, result: Any) -> None:
        parts: list[_Written] = [part for part in result.write_returns if part]
        if not parts:
            raise ValueError(f"{self._path}: there are no rows to write")
        whole = self._staging / "whole"
        whole.mkdir()
        for part in parts:
            if part.schema != parts[0].schema:
                raise ValueError(
                    f"{self._path}: some rows have the fields {parts[0].schema}, and others "
                    f"{part.schema}; give `schema` for those that differ"
                )
            for file in part.folder.iterdir():
                file.rename(whole / file.name)
        whole.rename(self._path)

    def run(self, dataset: ray.data.Dataset) -> None:
        self._staging.mkdir(parents=True)
        try:
            dataset.write_datasink(self)
        finally:
            shutil.rmtree(self._staging, ignore_errors=True)


def write_mindrecord(
    dataset: ray.data.Dataset,
    path: _checks.Path,
    *,
    schema: dict[str, Field] | None = None,
    rows_per_part: int | None = None,
) -> None:
    """Runs `dataset`, and writes it to a new folder that every node can reach.

    `schema` gives the fields, as FileWriter takes them, of columns that are not to be inferred.
    A part has one block, or else at least `rows_per_part` rows.
    """
    folder = Path(os.path.abspath(path))
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise FileExistsError(f"{folder}: expected a new or empty folder")
    _Sink(folder, schema or {}, rows_per_part).run(dataset)
