"""Times a call of `run` on a graph of one node, in Sluice and in ONNX Runtime."""

import argparse
import functools
import timeit
from collections.abc import Callable
from statistics import median
from typing import Any

import numpy as np
import onnx.parser
import onnxruntime

from tools.benchmarks.common import positive, table_row
from tools.benchmarks.jobs import ONNX_RUNTIME, SLUICE
from tools.python_package.built import sluice

MODEL = """<ir_version: 10, opset_import: ["": 21]>
    add(float[n] a, float[n] b) => (float[n] y) { y = Add(a, b) }"""
SIZES = (1, 1024)
CALLS_A_TURN = 5000


def calls(library: Any, size: int) -> dict[str, Callable[[], object]]:
    options = library.SessionOptions()
    options.intra_op_num_threads = 1
    session = library.InferenceSession(onnx.parser.parse_model(MODEL).SerializeToString(), options)
    feed = {"a": np.arange(size, dtype=np.float32), "b": np.ones(size, np.float32)}
    binding = session.io_binding()
    for name, array in feed.items():
        binding.bind_cpu_input(name, array)
    total = library.OrtValue.ortvalue_from_shape_and_type([size], np.float32)
    binding.bind_ortvalue_output("y", total)

    session.run_with_iobinding(binding)
    for result in (total.numpy(), session.run(None, feed)[0]):
        np.testing.assert_array_equal(result, feed["a"] + feed["b"])
    return {
        "run": functools.partial(session.run, None, feed),
        "run_with_iobinding": functools.partial(session.run_with_iobinding, binding),
    }


def microseconds(rivals: list[Callable[[], object]], rounds: int) -> list[list[float]]:
    """For each rival, the time of a call in each round. They take turns to go first."""
    times: list[list[float]] = [[] for _ in rivals]
    for index in range(rounds):
        for call, own in list(zip(rivals, times, strict=True))[:: -1 if index % 2 else 1]:
            own.append(timeit.timeit(call, number=CALLS_A_TURN) / CALLS_A_TURN * 1e6)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=positive, default=21)
    rounds = parser.parse_args().rounds

    titles = f"{SLUICE}, µs", f"{ONNX_RUNTIME}, µs", f"{ONNX_RUNTIME} / {SLUICE}"
    print(table_row("Call", "Elements", *titles) + "\n|---|--:|--:|--:|--:|")
    for size in SIZES:
        own_calls, peer_calls = calls(sluice, size), calls(onnxruntime, size)
        for name in own_calls:
            ours, theirs = microseconds([own_calls[name], peer_calls[name]], rounds)
            ratios = [peer / own for own, peer in zip(ours, theirs, strict=True)]
            spread = f"{median(ratios):.1f} ({min(ratios):.1f} to {max(ratios):.1f})"
            print(table_row(name, size, f"{median(ours):.2f}", f"{median(theirs):.2f}", spread))
    print(f"\nMedians of {rounds} rounds, one thread; {ONNX_RUNTIME} {onnxruntime.__version__}.")


if __name__ == "__main__":
    main()
