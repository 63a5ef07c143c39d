"""Times what external profiling costs a chain of tiny nodes, and prints a table."""

import contextlib
import json
import os
import socket
import struct
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import onnx
import onnx.parser

from tools.benchmarks.common import table_row
from tools.dev.workspace import build_program, output_of

NODES = 200
ROUNDS = 5
NAME = f"sluice-benchmark-{os.getpid()}"
LOOK_FOR_PEER = f"--option=sluice.external_profiling_socket={NAME}"


@contextlib.contextmanager
def listening(program: Path, *flags: str) -> Iterator[None]:
    command = [str(program), "profile", "listen", f"--socket={NAME}", "--output=/dev/null", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as listener:
        assert listener.stderr and b"listening" in listener.stderr.readline()
        try:
            yield
        finally:
            listener.terminate()


@contextlib.contextmanager
def stalling() -> Iterator[None]:
    """A peer that acknowledges, activates the timeline, and reads nothing."""
    with socket.socket(socket.AF_UNIX) as server, contextlib.ExitStack() as connections:
        server.bind(f"\0{NAME}".ljust(108, "\0"))
        server.listen()

        def answer() -> None:
            target = connections.enter_context(server.accept()[0])
            target.sendall(struct.pack("=4I", 0x10000, 0, 0x60000, 0))

        threading.Thread(target=answer, daemon=True).start()
        yield


def measure(program: Path, model: Path) -> dict[str, float]:
    """Returns microseconds a run, by case."""
    cases: dict[str, tuple[contextlib.AbstractContextManager[None], list[str]]] = {
        "off": (contextlib.nullcontext(), []),
        "nobody listens": (contextlib.nullcontext(), [LOOK_FOR_PEER]),
        "the peer takes counters": (listening(program, "--timeline=false"), [LOOK_FOR_PEER]),
        "the peer takes the timeline": (listening(program), [LOOK_FOR_PEER]),
        "the peer stalls": (stalling(), [LOOK_FOR_PEER]),
    }
    times = {}
    for case, (peer, flags) in cases.items():
        with peer:
            text = output_of(
                program, "bench", model, "--threads=1", "--seconds=1", "--json", *flags
            )
        times[case] = 1e3 * json.loads(text)["latency_ms"]["p50"]
    return times


def main() -> None:
    program = build_program("//:sluice")
    nodes = " ".join(f"x{i + 1} = Sin(x{i})" for i in range(NODES))
    graph = f"chain (float[4] x0) => (float[4] x{NODES}) {{ {nodes} }}"
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "chain.onnx")
        header = '<ir_version: 8, opset_import: ["" : 17]>'
        onnx.save(onnx.parser.parse_model(f"{header} {graph}"), model)
        rounds = [measure(program, model) for _ in range(ROUNDS)]
    medians = {case: median(times[case] for times in rounds) for case in rounds[0]}
    print(table_row("External profiling", "Run, µs", "Added to a step, ns") + "\n|---|--:|--:|")
    for case, time in medians.items():
        print(table_row(case, f"{time:.1f}", f"{1e3 * (time - medians['off']) / NODES:.0f}"))


if __name__ == "__main__":
    main()
