"""The ways in which each library of the records benchmark can write and read the same rows.

Each peer has several settings, and the benchmark keeps the fastest. Sluice has its defaults.
"""

import functools
import itertools
import multiprocessing
import os
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tools.benchmarks.jobs import SLUICE

MINDSPORE = "MindSpore"
CORES = len(os.sched_getaffinity(0))
LABEL_BYTES = 8

Row = dict[str, Any]
Write = Callable[[Path, Iterable[list[Row]]], None]


class Reading(NamedTuple):
    rows: int
    shuffled: bool
    batch: int | None
    block: int
    """The most rows that a library may fetch in one call, to hand them out in smaller units."""


class Way(NamedTuple):
    start: Callable[[], Iterator[Any]]
    """Opens the files, and returns the rows or the batches."""
    decode: Callable[[Any], list[tuple[int, bytes]]]
    """The labels and the data in one of those. It is not timed."""


def blocks(reading: Reading, size: int) -> Iterator[Any]:
    order = np.random.default_rng(0).permutation(reading.rows)
    for first in range(0, reading.rows, size):
        yield order[first : first + size]


def decode_dict(row: Row) -> list[tuple[int, bytes]]:
    return [(row["label"], row["data"])]


def decode_arrays(unit: list[Any]) -> list[tuple[int, bytes]]:
    labels, data = (array.reshape(-1) for array in unit)
    return [(int(label), data[i : i + 1].tobytes()) for i, label in enumerate(labels)]


class MindRecord:
    """Sluice and MindSpore, which take the same calls."""

    def __init__(self, name: str) -> None:
        self.is_peer = name == MINDSPORE
        # Its parallel writer must fork, though this process was spawned.
        multiprocessing.set_start_method("fork", force=True)
        self.records = import_module(
            "mindspore.mindrecord" if self.is_peer else "sluice.mindrecord"
        )
        self.datasets = import_module("mindspore.dataset") if self.is_peer else self.records

    def writers(self) -> dict[str, Write]:
        ways: dict[str, Write] = {"plain": functools.partial(self.write, 1)}
        if self.is_peer:
            ways["parallel"] = functools.partial(self.write, CORES)
        return ways

    def write(self, processes: int, folder: Path, batches: Iterable[list[Row]]) -> None:
        writer = self.records.FileWriter(str(folder / "rows"), processes)
        writer.add_schema({"label": {"type": "int64"}, "data": {"type": "bytes"}})
        writer.add_index(["label"])
        for batch in batches:
            writer.write_raw_data(batch, parallel_writer=processes > 1)
        writer.commit()

    def readers(self, folder: Path, reading: Reading) -> dict[str, Way]:
        path = str(folder / "plain/rows")

        def dataset(workers: int | None) -> Any:
            rows = self.datasets.MindDataset(path, ["label", "data"], workers, reading.shuffled)
            rows = rows.batch(reading.batch) if reading.batch else rows
            return rows.create_tuple_iterator(num_epochs=1, output_numpy=True)

        def reader(workers: int | None) -> Any:
            return self.records.FileReader(path, *([workers] if workers else [])).get_next()

        ways = {}
        for workers in dict.fromkeys([CORES, 1]) if self.is_peer else [None]:
            note = f", {workers} workers" if workers else ""
            ways[f"MindDataset{note}"] = Way(functools.partial(dataset, workers), decode_arrays)
            if not reading.shuffled and not reading.batch:
                ways[f"FileReader{note}"] = Way(functools.partial(reader, workers), decode_dict)
        return ways


class ArrayRecord:
    """It has no schema. A record is the label and then the data, and is not taken apart."""

    def __init__(self, name: str) -> None:
        self.module = import_module("array_record.python.array_record_module")

    def writers(self) -> dict[str, Write]:
        return {f"groups of {size}": functools.partial(self.write, size) for size in (1, 64)}

    def write(self, group_size: int, folder: Path, batches: Iterable[list[Row]]) -> None:
        options = f"group_size:{group_size},uncompressed"
        writer = self.module.ArrayRecordWriter(str(folder / "rows"), options)
        for row in itertools.chain.from_iterable(batches):
            writer.write(row["label"].to_bytes(LABEL_BYTES) + row["data"])
        writer.close()

    def readers(self, folder: Path, reading: Reading) -> dict[str, Way]:
        def start(path: Path, options: str, size: int) -> Iterator[Any]:
            reader = self.module.ArrayRecordReader(str(path), options)
            if reading.shuffled:
                fetched = (reader.read(block.tolist()) for block in blocks(reading, size))
            else:
                firsts = range(0, reading.rows, size)
                fetched = (reader.read(i, min(i + size, reading.rows)) for i in firsts)
            if (batch := reading.batch) is None:
                return itertools.chain.from_iterable(fetched)
            return (got[i : i + batch] for got in fetched for i in range(0, len(got), batch))

        def decode(unit: Any) -> list[tuple[int, bytes]]:
            records = unit if reading.batch else [unit]
            return [(int.from_bytes(each[:LABEL_BYTES]), each[LABEL_BYTES:]) for each in records]

        # Its documentation's advice for random access, and its defaults.
        settings = {"no readahead": "readahead_buffer_size:0,max_parallelism:0", "readahead": ""}
        return {
            f"{groups}, {setting}, {size} a call": Way(
                functools.partial(start, folder / groups / "rows", options, size), decode
            )
            for groups in list(self.writers())[: 1 if reading.shuffled else None]
            for setting, options in settings.items()
            for size in (reading.block, reading.block // 16)
        }


class Lance:
    """A batch is an Arrow table, and a row a dict."""

    def __init__(self, name: str) -> None:
        self.lance = import_module("lance")
        self.arrow = import_module("pyarrow")

    def writers(self) -> dict[str, Write]:
        return {"plain": self.write}

    def write(self, folder: Path, batches: Iterable[list[Row]]) -> None:
        arrow = self.arrow
        schema = arrow.schema([("label", arrow.int64()), ("data", arrow.binary())])
        converted = (arrow.RecordBatch.from_pylist(batch, schema) for batch in batches)
        self.lance.write_dataset(converted, folder / "rows", schema)

    def readers(self, folder: Path, reading: Reading) -> dict[str, Way]:
        def start(size: int) -> Iterator[Any]:
            dataset = self.lance.dataset(folder / "plain/rows")
            if reading.shuffled:
                fetched = (dataset.take(block) for block in blocks(reading, size))
            else:
                fetched = dataset.to_batches(batch_size=size)
            if (batch := reading.batch) is None:
                return itertools.chain.from_iterable(got.to_pylist() for got in fetched)
            return (got.slice(i, batch) for got in fetched for i in range(0, len(got), batch))

        def decode(unit: Any) -> list[tuple[int, bytes]]:
            return [decode_dict(row)[0] for row in (unit.to_pylist() if reading.batch else [unit])]

        return {
            f"{size} a call": Way(functools.partial(start, size), decode)
            for size in (reading.block, reading.block // 16)
        }


LIBRARIES: dict[str, type[MindRecord | ArrayRecord | Lance]] = {
    SLUICE: MindRecord,
    MINDSPORE: MindRecord,
    "ArrayRecord": ArrayRecord,
    "Lance": Lance,
}
