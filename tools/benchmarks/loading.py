"""Times loading a model and running it once, each time in a new process, and prints a table.

The files are in the page cache. Starting Python and importing the library are not counted.
"""

import argparse
import importlib
import os
import sys
import tempfile
import time
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tools.benchmarks.common import positive, table_row
from tools.benchmarks.jobs import ONNX_RUNTIME
from tools.benchmarks.works import TOKENS
from tools.dev.workspace import build_program, output_of
from tools.models import catalog
from tools.models.agreement import check_agreement

SPARE_BYTES = 1 << 30


class Job(NamedTuple):
    title: str
    library: str
    model: Path
    settings: dict[str, str]


class Result(NamedTuple):
    seconds: float
    cpu_seconds: float
    output: NDArray[Any]


def load_and_run(job: Job, threads: int, inputs: catalog.Inputs) -> Result:
    """The two libraries take the same calls, at their default optimisation."""
    library = importlib.import_module(job.library)
    options = library.SessionOptions()
    options.intra_op_num_threads = threads
    extra = {"options": job.settings} if job.settings else {}
    # The host of a virtual machine takes back pages that stay free, and is slow to return them. So
    # each job starts with more than it needs just freed, whatever the job before it left.
    np.ones(SPARE_BYTES, np.uint8)
    start, cpu_start = time.perf_counter(), time.process_time()
    session = library.InferenceSession(str(job.model), options, ["CPUExecutionProvider"], **extra)
    outputs = session.run(None, inputs)
    return Result(time.perf_counter() - start, time.process_time() - cpu_start, outputs[0])


def measure(
    jobs: list[Job], threads: int, inputs: catalog.Inputs, rounds: int
) -> dict[str, list[Result]]:
    results: dict[str, list[Result]] = {job.title: [] for job in jobs}
    # One round more, which fills the page cache and the compile cache.
    for index in range(rounds + 1):
        first = index % len(jobs)
        for job in jobs[first:] + jobs[:first]:
            with get_context("spawn").Pool(1) as process:
                results[job.title].append(process.apply(load_and_run, (job, threads, inputs)))
    for job in jobs[1:]:
        check_agreement(results[job.title][-1].output, results[jobs[0].title][-1].output, job.title)
    return {title: series[1:] for title, series in results.items()}


def cells(results: dict[str, list[Result]], field: str) -> list[str]:
    theirs, *ours = ([getattr(result, field) for result in series] for series in results.values())
    row = [f"{median(theirs) * 1e3:.0f}"]
    for times in ours:
        # Times of one round were taken close together, so their ratio cancels the machine's drift.
        ratio = median(a / b for a, b in zip(theirs, times, strict=True))
        row.append(f"{median(times) * 1e3:.0f} ({ratio:.2f}x)")
    return row


def jobs_for(source: Path, folder: Path) -> list[Job]:
    cache = {"ge.graph_compiler_cache_dir": str(folder / "cache")}
    return [
        Job(ONNX_RUNTIME, "onnxruntime", source, {}),
        Job("Sluice from ONNX", "sluice", source, {}),
        Job("Sluice from the cache", "sluice", source, cache),
        Job("Sluice from a compiled file", "sluice", folder / "model.sluice", {}),
    ]


def main() -> None:
    names = (*catalog.MODELS, "bert_base", "bert_base_script")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=names, default=["resnet50", "bert_base"])
    parser.add_argument("--threads", nargs="+", type=positive, default=[1, 2])
    parser.add_argument("--rounds", type=positive, default=7)
    parser.add_argument("--cpu_time", action="store_true", help="for a machine that is busy")
    options = parser.parse_args()

    if missing := [model for model in options.models if not catalog.model_path(model).exists()]:
        output_of(sys.executable, "-m", "tools.models.export", "--models", *missing)
    # Builds the package and puts it on the path, which new processes inherit.
    importlib.import_module("tools.python_package.built")
    program = build_program("//tools/cli:sluice")

    titles = ["Threads", *(f"{job.title}, ms" for job in jobs_for(Path(), Path()))]
    print(table_row("Model", *titles) + "\n|---|" + "--:|" * len(titles))
    for model in options.models:
        is_vision = model in catalog.VISION_MODELS
        inputs = catalog.image_inputs(1) if is_vision else catalog.text_inputs([TOKENS])
        with tempfile.TemporaryDirectory() as folder:
            jobs = jobs_for(catalog.model_path(model), Path(folder))
            output_of(program, "compile", jobs[0].model, f"--output={jobs[-1].model}")
            for threads in options.threads:
                results = measure(jobs, threads, inputs, options.rounds)
                row = cells(results, "cpu_seconds" if options.cpu_time else "seconds")
                print(table_row(model, threads, *row), flush=True)
    version = importlib.import_module("onnxruntime").__version__
    print(
        f"\n{len(os.sched_getaffinity(0))} CPUs; {ONNX_RUNTIME} {version}; fp32, batch 1. "
        f"Medians of {options.rounds} rounds, with the median speed-up in brackets."
    )


if __name__ == "__main__":
    main()
