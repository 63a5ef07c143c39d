"""Small data sets for the tests."""

import tempfile
import unittest
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

import sluice.mindrecord as mr

Row = dict[str, Any]

SCHEMA: dict[str, Row] = {
    "id": {"type": "int64"},
    "label": {"type": "int32"},
    "weight": {"type": "float32"},
    "score": {"type": "float64"},
    "name": {"type": "string"},
    "data": {"type": "bytes"},
    "box": {"type": "float32", "shape": [2, 2]},
    "tokens": {"type": "int32", "shape": [-1]},
}


def row(i: int) -> Row:
    return {
        "id": i,
        "label": i % 3,
        "weight": i / 4,
        "score": i / 10,
        "name": f"猫{i}",
        "data": bytes([i % 256, 0]),
        "box": np.array([[i, 1], [2, 3]], np.float32),
        "tokens": np.arange(1 + i % 2, dtype=np.int32) - i,
    }


def plain(values: Row) -> Row:
    return {k: (v.dtype, v.tolist()) if isinstance(v, np.ndarray) else v for k, v in values.items()}


def ids(rows: Iterable[list[Any]]) -> list[Any]:
    """The first column of each."""
    return [values[0].tolist() for values in rows]


class RecordsTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.addCleanup(setattr, mr.config, "_seed", None)

    def writer(
        self,
        name: str = "rows",
        schema: dict[str, Row] = SCHEMA,
        shards: int = 1,
        page_size: int = 1 << 15,
        overwrite: bool = False,
    ) -> mr.FileWriter:
        writer = mr.FileWriter(self.folder / name, shards, overwrite)
        writer.set_header_size(1 << 16)
        writer.set_page_size(page_size)
        writer.add_schema(schema, "for tests")
        return writer

    def write(
        self,
        rows: int | list[Row] = 10,
        name: str = "rows",
        index: list[str] | None = None,
        **settings: Any,
    ) -> str:
        """Returns the path of the first shard."""
        writer = self.writer(name, **settings)
        if index:
            writer.add_index(index)
        writer.write_raw_data([row(i) for i in range(rows)] if isinstance(rows, int) else rows)
        writer.commit()
        return str(min(self.folder.glob(name + "*")))

    def assert_fails(
        self, kind: type[Exception], parts: Iterable[str], work: Callable[[], object]
    ) -> None:
        """With a message that has all of `parts`, in order."""
        with self.assertRaises(kind) as caught:
            work()
        rest = message = str(caught.exception)
        for part in parts:
            self.assertIn(part, rest, message)
            rest = rest.partition(part)[2]
