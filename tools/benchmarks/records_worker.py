"""What the records benchmark measures in the process of one library."""

import functools
import itertools
import os
import re
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tools.benchmarks.records_libraries import LABEL_BYTES, LIBRARIES, Reading, Row, Way


class Workload(NamedTuple):
    title: str
    row_bytes: int
    rows: int
    batch: int

    @property
    def block(self) -> int:
        return 16 * self.batch


@functools.cache
def library(name: str) -> Any:
    return LIBRARIES[name](name)


@functools.cache
def make_rows(workload: Workload) -> list[Row]:
    """Random bytes, which stand for images and the like in that they do not compress."""
    rng = np.random.default_rng(0)
    size = workload.row_bytes - LABEL_BYTES
    data = rng.bytes(size * workload.rows)
    return [{"label": i, "data": data[i * size : (i + 1) * size]} for i in range(workload.rows)]


def write_ways(name: str) -> list[str]:
    return list(library(name).writers())


def write(name: str, way: str, folder: Path, workload: Workload, rows: int) -> tuple[float, float]:
    """Rows a second until the files are closed, and until they are on disk. The rows may repeat."""
    source, step, folder = make_rows(workload), workload.block, folder / way
    batches = (
        source[(first := i % len(source)) : first + min(step, rows - i)]
        for i in range(0, rows, step)
    )
    writer = library(name).writers()[way]
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    os.sync()
    start = time.perf_counter()
    writer(folder, batches)
    closed = time.perf_counter()
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("rb") as file:
            os.fsync(file.fileno())
    return rows / (closed - start), rows / (time.perf_counter() - start)


def check(way: Way, unit: Any, workload: Workload) -> list[int]:
    """Returns the labels."""
    source = make_rows(workload)
    decoded = way.decode(unit)
    if not decoded or any(data != source[label]["data"] for label, data in decoded):
        raise AssertionError("a row differs from the one that was written")
    return [label for label, _ in decoded]


def consume(units: Iterator[Any], step: int, seconds: float) -> tuple[int, Any]:
    """Takes units until they end or the time is up. Returns their count and the last."""
    count, last, deadline = 0, None, time.perf_counter() + seconds
    while time.perf_counter() < deadline:
        taken = 0
        for taken, last in enumerate(itertools.islice(units, step), 1):  # noqa: B007
            pass
        count += taken
        if taken < step:
            break
    return count, last


def read_ways(name: str, folder: Path, reading: Reading) -> list[str]:
    return list(library(name).readers(folder, reading))


def read(
    name: str, way_name: str, folder: Path, workload: Workload, reading: Reading, seconds: float
) -> float:
    """Rows a second over one epoch, or as much of it as the time allows. Opening is not counted."""
    way = library(name).readers(folder, reading)[way_name]
    size = reading.batch or 1
    units = way.start()
    start = time.perf_counter()
    # Whole blocks, so that no library has fetched rows that are not counted.
    count, last = consume(units, reading.block // size, seconds)
    elapsed = time.perf_counter() - start

    in_order = list(range((count - 1) * size, count * size))
    labels = check(way, last, workload)
    if len(labels) != size or (not reading.shuffled and labels != in_order):
        raise AssertionError(f"{name}, {way_name}: expected rows {in_order}, found {labels}")
    return count * size / elapsed


def private_bytes() -> int:
    """Resident memory, but for pages of files, which the system shares and can drop."""
    return int(re.findall(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())[0]) << 10


def open_in_order(name: str, folder: Path, workload: Workload, rows: int) -> float:
    """The seconds until the first row."""
    way = next(
        iter(library(name).readers(folder, Reading(rows, False, None, workload.batch)).values())
    )
    start = time.perf_counter()
    next(way.start())
    return time.perf_counter() - start


def open_large(name: str, folder: Path, workload: Workload, rows: int) -> tuple[float, float]:
    """The seconds until the first shuffled row, and the bytes a row held after two more seconds."""
    reading = Reading(rows, True, None, workload.batch)
    way = next(iter(library(name).readers(folder, reading).values()))
    make_rows(workload)
    before, start = private_bytes(), time.perf_counter()
    units = way.start()
    first = next(units)
    seconds = time.perf_counter() - start
    check(way, first, workload)
    consume(itertools.islice(units, rows // 2), reading.block, 2)
    return seconds, (private_bytes() - before) / rows
