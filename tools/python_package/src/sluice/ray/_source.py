"""A data set as read tasks, each a run of row groups of one shard."""

import functools
import os
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import ray.data
from ray.data.block import BlockMetadata

from sluice.mindrecord import FileReader, _records
from sluice.mindrecord._checks import Path
from sluice.mindrecord._files import check_columns, open_files
from sluice.ray._columns import ROW, to_table


@dataclass
class _Part:
    path: str
    first_row: int
    """That of the shard, in the data set."""
    groups: list[tuple[int, int]]
    """Their rows in the shard."""
    size: int = 0


def _read(part: _Part, columns: list[str]) -> Iterator[pa.Table]:
    # As a list, it is opened without the other shards.
    reader = FileReader([part.path], columns=columns)
    schema = reader.schema()
    for begin, end in part.groups:
        rows = reader[begin:end]
        numbers = {"type": "int64"}, np.arange(begin, end) + part.first_row
        read = {name: (schema[name], [row[name] for row in rows]) for name in columns}
        yield to_table({ROW: numbers, **read})


class _Source(ray.data.Datasource):  # type: ignore[misc]
    def __init__(self, path: str, columns: list[str] | None) -> None:
        super().__init__()
        self._shards: list[tuple[str, int, list[tuple[int, int, int]]]] = []
        self._columns = columns or []
        first_row = 0
        # One at a time, since there may be more parts than file descriptors.
        for part in _records.parts_in(os.fsencode(path)) or [os.fsencode(path)]:
            files = open_files(os.fsdecode(part))
            self._columns = self._columns or list(files.schema())
            if ROW in files.schema() and ROW not in self._columns:
                self._columns = [ROW, *self._columns]
            check_columns(files, self._columns, "columns")
            self._shards += [(at, first_row + row, groups) for at, row, groups in files.shards()]
            first_row += files.num_rows()

    def get_name(self) -> str:
        return "MindRecord"

    def estimate_inmemory_data_size(self) -> int:
        return sum(size for _, _, groups in self._shards for _, _, size in groups)

    def get_read_tasks(self, parallelism: int, **_: object) -> list[ray.data.ReadTask]:
        share = self.estimate_inmemory_data_size() / parallelism
        parts: list[_Part] = []
        for path, first_row, groups in self._shards:
            for index, (begin, end, size) in enumerate(groups):
                if index == 0 or parts[-1].size + size > share:
                    parts.append(_Part(path, first_row, []))
                parts[-1].groups.append((begin, end))
                parts[-1].size += size
        return [self._task(part) for part in parts]

    def _task(self, part: _Part) -> ray.data.ReadTask:
        rows = part.groups[-1][1] - part.groups[0][0]
        metadata = BlockMetadata(rows, part.size, exec_stats=None, input_files=(part.path,))
        return ray.data.ReadTask(functools.partial(_read, part, self._columns), metadata)


def read_mindrecord(path: Path, *, columns: list[str] | None = None) -> ray.data.Dataset:
    """`path` is any one shard, or a folder of parts. Every node must find it under that path.

    The rows are numbered in a column "row", unless they have one already.
    """
    return ray.data.read_datasource(_Source(os.path.abspath(path), columns))
