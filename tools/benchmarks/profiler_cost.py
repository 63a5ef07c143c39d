"""What recording costs: a span, MobileNetV2, and a graph of tiny nodes beside ONNX Runtime."""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import onnx.parser
import onnxruntime

from tools.benchmarks.common import positive, table_row
from tools.benchmarks.jobs import ONNX_RUNTIME, SLUICE
from tools.dev.workspace import build_program, output_of
from tools.models import catalog
from tools.python_package.built import sluice

NODES = 1000
RUNS = 30
ROUNDS = 9
# Each library, and the category of its nodes' events.
LIBRARIES = {SLUICE: (sluice, "step"), ONNX_RUNTIME: (onnxruntime, "Node")}


def chain() -> bytes:
    nodes = " ".join(f"t{i + 1} = {('Neg', 'Abs')[i % 2]}(t{i})" for i in range(NODES))
    text = f"""<ir_version: 10, opset_import: ["": 21]>
        chain(float[16] t0) => (float[16] t{NODES}) {{ {nodes} }}"""
    return bytes(onnx.parser.parse_model(text).SerializeToString())


def node_nanoseconds(library: Any, category: str, prefix: Path | None) -> tuple[float, float]:
    """A node's time in the median run, and its processor time until the trace is written."""
    options = library.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = library.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_profiling = prefix is not None
    options.profile_file_prefix = str(prefix)
    session = library.InferenceSession(chain(), options)
    feed = {"t0": np.ones(16, np.float32)}
    session.run(None, feed)

    times = []
    processor_start = time.process_time_ns()
    for _ in range(RUNS):
        start = time.perf_counter_ns()
        session.run(None, feed)
        times.append(time.perf_counter_ns() - start)
    trace = session.end_profiling() if prefix else None
    processor = time.process_time_ns() - processor_start
    if trace:
        events = json.loads(Path(trace).read_text())
        assert sum(event.get("cat") == category for event in events) == NODES * (RUNS + 1)
        Path(trace).unlink()
    return median(times) / NODES, processor / NODES / RUNS


def print_tiny_nodes(folder: Path) -> None:
    titles = "A node, off", "A node, on", "Added", "Added processor time, with writing"
    print(table_row("Engine", *titles) + "\n|---|--:|--:|--:|--:|")
    for name, (library, category) in LIBRARIES.items():
        rounds = [
            [node_nanoseconds(library, category, prefix) for prefix in (None, folder / "trace")]
            for _ in range(ROUNDS)
        ]
        (off, off_total), (on, on_total) = np.median(rounds, axis=0)
        print(
            table_row(name, *(f"{ns:.0f} ns" for ns in (off, on, on - off, on_total - off_total)))
        )
    print(f"\n{ONNX_RUNTIME} {onnxruntime.__version__}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=positive, default=100, help="for each thread count")
    seconds = parser.parse_args().seconds

    model = catalog.model_path("mobilenet_v2")
    if not model.exists():
        output_of(sys.executable, "-m", "tools.models.export", "--models", "mobilenet_v2")
    program = build_program("//tools/benchmarks:span_cost")
    with tempfile.TemporaryDirectory() as folder:
        print(output_of(program, model, Path(folder) / "trace.json", str(seconds)))
        print_tiny_nodes(Path(folder))


if __name__ == "__main__":
    main()
