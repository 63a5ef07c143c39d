"""What Sluice loses with twice as many threads as free cores."""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from statistics import median

from tools.benchmarks.common import machine, positive, table_row
from tools.benchmarks.compare import take_turns
from tools.benchmarks.jobs import Job
from tools.benchmarks.worker import start_worker
from tools.benchmarks.works import PLAIN, WORKS
from tools.models import catalog
from tools.python_package.built import sluice  # noqa: F401  # Once, for all the workers.

# The cores that the process may use, and how many of them another process leaves free.
CASES = {
    "2 threads, 1 core": (1, 1),
    "4 threads, 2 cores": (2, 2),
    "2 threads, 1 of 2 busy": (2, 1),
}


@contextmanager
def busy_core() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()


def loss(name: str, free: int, seconds: float) -> float:
    work = WORKS[name]
    job = Job(PLAIN, str(catalog.model_path(work.model)), free, work.batches(), {}, {})
    with start_worker(job) as fitting, start_worker(job._replace(threads=2 * free)) as crowded:
        few, many = take_turns([fitting, crowded], seconds)
    return median(b / a - 1 for a, b in zip(few, many, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--works", nargs="+", default=["resnet50", "mobilenet_v2", "minilm"])
    parser.add_argument("--seconds", type=positive, default=5)
    options = parser.parse_args()

    cpus = sorted(os.sched_getaffinity(0))
    print(machine(), end="\n\n")
    print(table_row("Extra time", *CASES), "|---|" + "--:|" * len(CASES), sep="\n")
    for name in options.works:
        cells = []
        for cores, free in CASES.values():
            os.sched_setaffinity(0, cpus[:cores])
            with busy_core() if free < cores else nullcontext():
                cells.append(f"{loss(name, free, options.seconds):.0%}")
        print(table_row(name, *cells), flush=True)


if __name__ == "__main__":
    main()
