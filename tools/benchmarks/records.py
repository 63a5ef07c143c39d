"""Writes and reads records from Python with Sluice, MindSpore, ArrayRecord and Lance.

Each library has a process of its own, and they take turns. Files are read from the page cache.
"""

import argparse
import itertools
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module, metadata
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any, TypeVar

from tools.benchmarks import records_worker as worker
from tools.benchmarks.common import machine, table_row
from tools.benchmarks.jobs import SLUICE
from tools.benchmarks.records_libraries import LIBRARIES, MINDSPORE, Reading
from tools.benchmarks.records_worker import Workload

T = TypeVar("T")
Rates = dict[str, float]

SMALL = Workload("100 B", 100, 2**18, 256)
LARGE = Workload("100 KB", 100_000, 2**12, 16)
PACKAGES = {MINDSPORE: "mindspore", "ArrayRecord": "array_record", "Lance": "pylance"}


class Processes:
    def __init__(self) -> None:
        self.pools = {name: ProcessPoolExecutor(1, get_context("spawn")) for name in LIBRARIES}

    def call(self, name: str, function: Callable[..., T], *arguments: Any) -> T:
        return self.pools[name].submit(function, name, *arguments).result()

    def close(self) -> None:
        for pool in self.pools.values():
            pool.shutdown()


def race(
    title: str,
    ways: dict[str, list[str]],
    measure: Callable[[str, str], tuple[float, ...]],
    rounds: int,
) -> list[Rates]:
    """Tries each way once, and each library's best again. Gives the medians of each figure."""
    best, results = {}, {}
    for name in ways:
        trials = {way: measure(name, way) for way in ways[name]}
        best[name] = max(trials, key=trials.__getitem__)
        results[name] = [trials[best[name]]]
    for _, name in itertools.product(range(rounds - 1), ways):
        results[name].append(measure(name, best[name]))
    print(f"{title}: {best}", file=sys.stderr)
    figures = range(len(results[SLUICE][0]))
    return [{name: median(one[i] for one in results[name]) for name in ways} for i in figures]


def speed_row(workload: Workload, task: str, rates: Rates) -> str:
    ours = rates[SLUICE]
    best_peer = max(rates[peer] for peer in PACKAGES)
    cells = (f"{float(f'{rate:.3g}'):,.0f}" for rate in rates.values())
    ratios = f"{ours / rates[MINDSPORE]:.1f}", f"{ours / best_peer:.1f}"
    return table_row(workload.title, task, *cells, *ratios)


def compare_speed(root: Path, workload: Workload, rounds: int, seconds: float) -> list[str]:
    processes = Processes()

    def write(name: str, way: str) -> tuple[float, ...]:
        return processes.call(name, worker.write, way, root / name, workload, workload.rows)

    def read(reading: Reading) -> str:
        def measure(name: str, way: str) -> tuple[float]:
            return (
                processes.call(name, worker.read, way, root / name, workload, reading, seconds),
            )

        order = "shuffled" if reading.shuffled else "in order"
        task = f"read {order}, " + (f"batches of {reading.batch}" if reading.batch else "by row")
        ways = {
            name: processes.call(name, worker.read_ways, root / name, reading) for name in LIBRARIES
        }
        return speed_row(workload, task, race(task, ways, measure, rounds)[0])

    ways = {name: processes.call(name, worker.write_ways) for name in LIBRARIES}
    closed, on_disk = race("write", ways, write, rounds)
    lines = [
        speed_row(workload, "write, until on disk", on_disk),
        speed_row(workload, "write, until closed", closed),
    ]
    for shuffled, batch in itertools.product((False, True), (None, workload.batch)):
        lines.append(read(Reading(workload.rows, shuffled, batch, workload.block)))
    processes.close()
    shutil.rmtree(root)
    return lines


def compare_opening(root: Path, workload: Workload, rows: int) -> list[str]:
    # MindSpore opens Sluice's files, since it would take minutes to write its own.
    writers = Processes()
    for name in LIBRARIES.keys() - {MINDSPORE}:
        way = writers.call(name, worker.write_ways)[0]
        writers.call(name, worker.write, way, root / name, workload, rows)
    writers.close()
    (root / MINDSPORE).symlink_to(SLUICE)

    readers = Processes()
    plain = [readers.call(n, worker.open_in_order, root / n, workload, rows) for n in LIBRARIES]
    readers.close()
    readers = Processes()
    results = [readers.call(n, worker.open_large, root / n, workload, rows) for n in LIBRARIES]
    readers.close()
    return [
        table_row(f"{rows:,} rows of {workload.title}", *LIBRARIES) + "\n|---|" + "--:|" * 4,
        table_row("Seconds to the first row", *(f"{seconds:.2f}" for seconds in plain)),
        table_row("Seconds to the first shuffled row", *(f"{one[0]:.2f}" for one in results)),
        table_row("Bytes held a row", *(f"{one[1]:.1f}" for one in results)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="few rows and one round, for a trial")
    parser.add_argument("--folder", type=Path, help="where to put up to 5 GB of temporary files")
    args = parser.parse_args()
    shrink, rounds, seconds = (8, 1, 0.2) if args.quick else (1, 3, 0.5)
    small, large = (each._replace(rows=each.rows // shrink) for each in (SMALL, LARGE))

    import_module("tools.python_package.built")
    os.environ["GLOG_v"] = "3"  # noqa: SIM112
    titles = *(f"{name}, rows/s" for name in LIBRARIES), "Over MindSpore", "Over the best peer"
    print(table_row("Row", "Task", *titles) + "\n|---|---|" + "--:|" * len(titles))
    with tempfile.TemporaryDirectory(dir=args.folder) as folder:
        root = Path(folder, "records")
        for workload in (small, large):
            print(*compare_speed(root, workload, rounds, seconds), sep="\n", flush=True)
        print("", *compare_opening(root, small, 200_000 if args.quick else 10_000_000), sep="\n")
    versions = ", ".join(f"{name} {metadata.version(each)}" for name, each in PACKAGES.items())
    print(f"\n{machine()}; {versions}. Rates are medians of {rounds} rounds.")


if __name__ == "__main__":
    main()
