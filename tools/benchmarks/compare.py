"""Times Sluice, ONNX Runtime and OpenVINO in alternating turns, and prints a Markdown table."""

import argparse
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import numpy as np

from tools.benchmarks import report
from tools.benchmarks.worker import Worker, start_worker
from tools.dev.workspace import build_program, output_of
from tools.models import catalog
from tools.models.agreement import ERROR_BOUNDS, check_agreement

TOKENS = 128

# Long enough for the spinning threads of the engine before to fall asleep.
PAUSE_SECONDS = 0.25
TURN_SECONDS = 0.5
MIN_RUNS_A_TURN = 3
WARM_UP_RUNS = 3

Commands = list[tuple[str, list[str]]]


def engine_commands(precision: str) -> Commands:
    """An engine that is listed twice is reported at the faster of its settings."""
    peer = [sys.executable, "-m", "tools.benchmarks.peer_worker"]
    return [
        (report.SLUICE, [str(build_program("//tools/benchmarks:sluice_worker")), precision]),
        # Fixed shapes slow ONNX Runtime down on MiniLM, by a tenth on Zen 3.
        (report.ONNX_RUNTIME, [*peer, "onnxruntime", "free"]),
        (report.ONNX_RUNTIME, [*peer, "onnxruntime", "fixed"]),
        (report.OPENVINO, [*peer, "openvino", "fixed"]),
    ]


def check_outputs(workers: list[Worker], folder: Path, bound: float) -> None:
    """The time of a wrong answer is not worth printing."""
    outputs = {}
    for worker in workers:
        worker.save_output(folder / "output.npy")
        outputs[worker.engine] = np.load(folder / "output.npy")
    for peer in report.PEERS:
        check_agreement(outputs[report.SLUICE], outputs[peer], f"Sluice against {peer}", bound)


def take_turn(worker: Worker, runs: int) -> float:
    time.sleep(PAUSE_SECONDS)
    # The first run wakes the threads and refills the caches.
    return median(worker.time(1 + runs)[1:])


def measure(workers: list[Worker], rounds: int) -> dict[str, report.Measurement]:
    fastest = min(min(worker.time(WARM_UP_RUNS)) for worker in workers)
    runs = max(MIN_RUNS_A_TURN, round(TURN_SECONDS / fastest))
    seconds: dict[Worker, list[float]] = {worker: [] for worker in workers}
    for index in range(rounds):
        first = index % len(workers)
        for worker in workers[first:] + workers[:first]:
            seconds[worker].append(take_turn(worker, runs))
    slowest_first = sorted(workers, key=lambda worker: -median(seconds[worker]))
    best = {worker.engine: worker for worker in slowest_first}.values()
    return {w.engine: report.Measurement(w.version, seconds[w], w.growth()) for w in best}


def compare(
    commands: Commands, model: str, threads: int, rounds: int, bound: float
) -> dict[str, report.Measurement]:
    is_vision = model in catalog.VISION_MODELS
    inputs = catalog.image_inputs(1) if is_vision else catalog.text_inputs([TOKENS])
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        arguments = [str(catalog.model_path(model)), str(threads)]
        arguments += catalog.save_inputs(inputs, folder)
        workers = [
            stack.enter_context(start_worker(engine, command + arguments))
            for engine, command in commands
        ]
        results = measure(workers, rounds)
        check_outputs(workers, folder, bound)
        return results


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected 1 or more, found {text}")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=catalog.MODELS, default=catalog.MODELS)
    parser.add_argument("--threads", nargs="+", type=positive, default=[1, 2])
    parser.add_argument("--rounds", type=positive, default=8)
    parser.add_argument("--precision", choices=ERROR_BOUNDS, default="fp32", help="of Sluice alone")
    options = parser.parse_args()

    if missing := [model for model in options.models if not catalog.model_path(model).exists()]:
        output_of(sys.executable, "-m", "tools.models.export", "--models", *missing)
    commands = engine_commands(options.precision)
    print(report.header())
    for model in options.models:
        for threads in options.threads:
            results = compare(
                commands, model, threads, options.rounds, ERROR_BOUNDS[options.precision]
            )
            print(report.row(model, threads, results), flush=True)
    print(report.footer(results, options.precision))


if __name__ == "__main__":
    main()
