"""The server's speed and its conduct under stress. Run it with `tools/python --with=servers`."""

import argparse
import contextlib
import importlib.metadata
import json
import os
import socket
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx

from tools.benchmarks import serving_peers
from tools.benchmarks.common import machine, positive, table_row
from tools.benchmarks.serving_load import SERVER_CORE, http_request, load, program, resident_mib
from tools.dev.serving import Server, Tensors, binary_request, serve
from tools.dev.workspace import output_of
from tools.models.catalog import model_path

TOKENS = np.ones((1, 128), np.int64)
INPUTS: dict[str, Tensors] = {
    "resnet50": {"pixel_values": np.random.default_rng(0).random((1, 3, 224, 224), np.float32)},
    "minilm": {"input_ids": TOKENS, "attention_mask": TOKENS, "token_type_ids": TOKENS},
}
TINY_INPUT = {"name": "x", "datatype": "FP32", "shape": [1, 16], "data": [0.5] * 16}
TINY_REQUEST = http_request(
    "tiny", json.dumps({"inputs": [TINY_INPUT]}).encode(), {"Content-Type": "application/json"}
)


def request_for(model: str) -> bytes:
    return http_request(model, *binary_request(INPUTS[model]))


def start(*arguments: str | Path) -> contextlib.AbstractContextManager[Server]:
    return serve(program("//:sluice"), *arguments, prefix=SERVER_CORE)


def write_tiny(folder: Path) -> Path:
    weights = ",".join(str(i / 64) for i in range(64))
    graph = (
        f"g (float[n,16] x) => (float[n,4] y) <float[16,4] w = {{{weights}}}>"
        " { p = MatMul(x, w) y = Softmax(p) }"
    )
    onnx.save(
        onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> {graph}'),
        folder / "tiny.onnx",
    )
    return folder / "tiny.onnx"


def header(*titles: str) -> None:
    print("", table_row(*titles), "|---" + "|--:" * (len(titles) - 1) + "|", sep="\n")


def in_process(model: str, seconds: float) -> float:
    shapes = (f"--shape={name}:{','.join(map(str, x.shape))}" for name, x in INPUTS[model].items())
    command = [*SERVER_CORE, str(program("//:sluice")), "bench", str(model_path(model)), *shapes]
    return float(
        json.loads(output_of(*command, f"--seconds={seconds}", "--json"))["runs_per_second"]
    )


def overhead(rounds: int) -> None:
    header("Model", "In process, a second", "Served, a second", "Share", "Least", "Most")
    for model in INPUTS:
        with start(model_path(model)) as server:
            pairs = []
            for _ in range(rounds):
                own, began = in_process(model, 2), time.monotonic()
                served = load(server.port, request_for(model), 2, 2)["200"]["count"]
                pairs.append((own, served / (time.monotonic() - began)))
        shares = [served / own for own, served in pairs]
        rates = (f"{statistics.median(side):.1f}" for side in zip(*pairs, strict=True))
        print(
            table_row(model, *rates, *(f"{f(shares):.0%}" for f in (statistics.median, min, max)))
        )


def peers(rounds: int) -> None:
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as stack:
        folder = Path(name)
        tiny = write_tiny(folder)
        ports = {
            "Sluice": stack.enter_context(start(tiny)).port,
            "Triton": stack.enter_context(serving_peers.triton(tiny, folder)),
            "MLServer": stack.enter_context(serving_peers.mlserver(tiny, folder)),
        }
        header(
            "Connections", *(f"{name}, {unit}" for name in ports for unit in ("a second", "p99 ms"))
        )
        for connections in (1, 8, 64, 256):
            reports = [
                [load(port, TINY_REQUEST, connections, 1) for port in ports.values()]
                for _ in range(rounds)
            ]
            cells = []
            for own in zip(*reports, strict=True):
                assert all(report["200"]["count"] == report["sent"] for report in own), own
                cells.append(f"{statistics.median(report['goodput'] for report in own):.0f}")
                cells.append(f"{statistics.median(report['200']['p99_ms'] for report in own):.3g}")
            print(table_row(connections, *cells))
    print(
        *(
            f"{name} {importlib.metadata.version(name)}"
            for name in ("nvidia-pytriton", "mlserver", "onnxruntime")
        )
    )


def latency(rounds: int) -> None:
    header("Model", "Load", "Requests a second", "p50, ms", "p99, ms")
    with tempfile.TemporaryDirectory() as name:
        for path, request, seconds in (
            (write_tiny(Path(name)), TINY_REQUEST, rounds / 3),
            (model_path("minilm"), request_for("minilm"), rounds * 2),
        ):
            with start(path) as server:
                peak = load(server.port, request, 64 if request is TINY_REQUEST else 2, 3)[
                    "goodput"
                ]
                for share in (0.1, 0.5, 0.75, 0.9):
                    report = load(server.port, request, 64, seconds, share * peak)
                    times = (f"{report['200'][key]:.3g}" for key in ("p50_ms", "p99_ms"))
                    print(table_row(path.stem, f"{share:.0%}", f"{report['goodput']:.0f}", *times))


def overload(_: int) -> None:
    request = request_for("resnet50")
    with start(model_path("resnet50")) as server, ThreadPoolExecutor(1) as pool:
        before = load(server.port, request, 2, 10)["goodput"]
        running, memory = pool.submit(load, server.port, request, 1000, 120, 5 * before), []
        for _ in range(6):
            time.sleep(19.9)
            memory.append(round(resident_mib(server.process.pid)))
        report = running.result()
        after = load(server.port, request, 2, 10)["goodput"]
    print(
        f"\nFive times the capacity: {report}\n"
        f"Peak before and after: {before}, {after}; MiB: {memory}"
    )


def unruly(_: int) -> None:
    """Many, slow and vanishing clients, reloads, and SIGTERM."""
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as stack:
        tiny = write_tiny(Path(name))
        server = stack.enter_context(start(tiny, "--model_control=explicit"))
        print("\n1,000 connections:", load(server.port, TINY_REQUEST, 1000, 5))
        print("MiB:", round(resident_mib(server.process.pid)))
        for _ in range(900):
            stack.enter_context(socket.create_connection(("127.0.0.1", server.port))).send(
                TINY_REQUEST[:-9]
            )
        with ThreadPoolExecutor(1) as pool:
            running, reloads = pool.submit(load, server.port, TINY_REQUEST, 64, 5), 0
            while not running.done():
                os.utime(tiny)
                server.ask("/v2/repository/models/tiny/load", b"")
                reloads += 1
                time.sleep(0.05)
        print(f"900 stalled clients, and {reloads} reloads:", running.result())

    with start(model_path("resnet50")) as server, contextlib.ExitStack() as stack:

        def send() -> socket.socket:
            client = socket.create_connection(("127.0.0.1", server.port))
            client.sendall(request_for("resnet50"))
            return client

        for client in [send() for _ in range(100)]:
            client.close()
        time.sleep(1)
        counts = server.statistics("resnet50")["inference_stats"]
        print("100 vanishing clients:", {key: counts[key]["count"] for key in ("success", "fail")})
        clients = [stack.enter_context(send()) for _ in range(100)]
        time.sleep(0.2)
        server.process.terminate()
        answered = sum(
            client.makefile("rb").read().count(b"HTTP/1.1 200") == 1 for client in clients
        )
        stack.close()
        server.process.wait()
        print(f"SIGTERM with 100 requests accepted: {answered} answered once")


PARTS = {part.__name__: part for part in (overhead, peers, latency, overload, unruly)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--rounds", type=positive, default=5)
    options = parser.parse_args()
    for target in ("//:sluice", "//tools/benchmarks:http_load"):
        program(target)
    print(machine())
    for part in options.parts:
        PARTS[part](options.rounds)


if __name__ == "__main__":
    main()
