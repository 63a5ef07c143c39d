"""Times Sluice, ONNX Runtime and OpenVINO in alternating turns, and prints a Markdown table."""

import argparse
import importlib
import math
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import onnx

from tools.benchmarks import chart, report
from tools.benchmarks.common import positive
from tools.benchmarks.jobs import Contender, Job
from tools.benchmarks.worker import Worker, start_worker
from tools.benchmarks.works import HELD_OUT, TARGETS, UNPADDED, WORKS, Work
from tools.dev.workspace import output_of
from tools.models import catalog, sentences
from tools.models.agreement import check_agreement

# A shared host's speed changes within a second, so turns that are compared must lie close together.
TURN_SECONDS = 0.05
MIN_ROUNDS = 5


def free_sizes(model: Path, inputs: catalog.Inputs) -> dict[str, int]:
    return {
        dim.dim_param: size
        for port in onnx.load(model).graph.input
        if port.name in inputs
        for dim, size in zip(port.type.tensor_type.shape.dim, inputs[port.name].shape, strict=True)
        if dim.dim_param
    }


def take_turns(workers: list[Worker], seconds: float) -> list[list[float]]:
    """Returns each worker's median time in each round."""
    firsts = [worker.time(1)[0] for worker in workers]
    # A first run may be far slower than the others, but not by a second.
    lengths = [
        first if first > 1 else min(worker.time(2))
        for worker, first in zip(workers, firsts, strict=True)
    ]
    # The first run of a turn wakes the threads and refills the caches. A long one hides that.
    runs = [1 if length > 0.15 else 1 + math.ceil(TURN_SECONDS / length) for length in lengths]
    rounds: list[list[float]] = [[] for _ in workers]
    end = time.monotonic() + seconds
    while (done := len(rounds[0])) < MIN_ROUNDS or time.monotonic() < end:
        for turn in range(done, done + len(workers)):
            i = turn % len(workers)
            times = workers[i].time(runs[i])
            rounds[i].append(median(times[1:] or times))
    return rounds


def compare(work: Work, threads: int, seconds: float) -> list[report.Result]:
    model, batches = catalog.model_path(work.model), work.batches()
    sizes = free_sizes(model, batches[0])
    contenders = list(dict.fromkeys(c for row in work.rows for c in (row.ours, *row.peers)))
    with ExitStack() as stack:
        workers: dict[Contender, Worker] = {}
        for contender in contenders:
            own = sentences.sorted_by_length(batches) if contender.sorted_by_length else batches
            job = Job(contender, str(model), threads, own, work.state, sizes)
            workers[contender] = stack.enter_context(start_worker(job))
        times = take_turns(list(workers.values()), seconds)
        measured = {
            contender: report.Measurement(worker.version, rounds, worker.growth())
            for (contender, worker), rounds in zip(workers.items(), times, strict=True)
        }
        # The time of a wrong answer is not worth printing.
        expected = workers[work.rows[0].peers[0]].output()
        for row in work.rows:
            kept = batches[-1]["attention_mask"][..., None] > 0 if row.ours == UNPADDED else True
            check_agreement(workers[row.ours].output(), expected * kept, row.title, row.bound)
    return [report.Result.of(row, threads, measured) for row in work.rows]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--works", nargs="+", choices=WORKS, default=list(TARGETS))
    parser.add_argument("--held_out", dest="works", action="store_const", const=list(HELD_OUT))
    parser.add_argument("--threads", nargs="+", type=positive, default=[1, 2])
    parser.add_argument(
        "--seconds", type=positive, default=10, help="of turns, for each work and thread count"
    )
    parser.add_argument("--chart", type=Path, help="an SVG file to draw the ratios in")
    options = parser.parse_args()

    works = [WORKS[name] for name in options.works]
    if missing := {work.model for work in works if not catalog.model_path(work.model).exists()}:
        output_of(sys.executable, "-m", "tools.models.export", "--models", *missing)
    importlib.import_module("tools.python_package.built")  # Once, for all the workers.
    print(report.header())
    results: list[report.Result] = []
    for work in works:
        by_threads = [compare(work, threads, options.seconds) for threads in options.threads]
        for same_row in zip(*by_threads, strict=True):
            results += same_row
            print(*map(report.row, same_row), sep="\n", flush=True)
    print(report.footer(results))
    if options.chart:
        options.chart.write_text(chart.draw(results))


if __name__ == "__main__":
    main()
