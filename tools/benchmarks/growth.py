"""Runs each command on a usual input and on ten times that, under a cap on memory.

It fails if one grows faster than its job. Run it with `tools/python --with=clients -m`.
"""

import contextlib
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import onnx.parser

from tools.benchmarks.common import machine, table_row
from tools.dev import debugging, serving
from tools.dev.workspace import build_program

CAP = ("prlimit", f"--data={2 << 30}")
ROWS, NODES, ELEMENTS, REQUESTS = 200_000, 3_000, 4_000_000, 1_000
# Sorting, and leaving the caches, cost a little more than their share.
MOST_TIME_RATIO = 20
SLACK_SECONDS, SLACK_MIB = 0.5, 64

# Each with what is multiplied. Memory may grow with anything but rows and requests.
COMMANDS = [
    ("rows", "record create rows.csv --output=rows.mindrecord"),
    ("rows", "record create rows.jsonl --output=lines.mindrecord"),
    ("rows", "record info rows.mindrecord"),
    ("rows", "record cat rows.mindrecord"),
    ("rows", "record verify rows.mindrecord"),
    ("rows", "record repair lines.mindrecord"),
    ("rows", "run small.onnx --data=rows.mindrecord --output=y.jsonl"),
    ("rows", "run small.onnx --data=rows.csv --output=y.parquet"),
    ("rows", "run small.onnx --data=y.parquet --output=y.mindrecord --bind=x=x"),
    ("rows", "debug check small.onnx --data=rows.mindrecord"),
    ("rows", "debug diff small.onnx --data=rows.mindrecord"),
    ("elements", "run small.onnx --input=x=x.npy --output_dir=out"),
    ("nodes", "inspect long.onnx --plan"),
    ("nodes", "compile long.onnx --output=long.sluice"),
    ("nodes", "bench long.sluice --runs=10"),
    ("nodes", "profile long.onnx --runs=10 --html=long.html"),
    ("nodes", "run long.onnx --data=one.csv --dump=dump"),
    ("nodes", "debug diff dump dump"),
    ("nodes", "debug diff long.onnx --data=one.csv"),
    ("nodes", "debug check long.onnx --data=one.csv --condition=tensor_too_large,max_gt=1e30"),
    ("requests", "replay small.onnx --data=capture"),
    ("requests", "profile decode served.bin"),
]


class Cost(NamedTuple):
    seconds: float
    """In user mode. What the kernel takes to give a virtual machine new pages varies tenfold."""
    mib: int


def save_model(name: str, nodes: int) -> None:
    kinds = ["Sin({0})", "Add({0}, x)", "Softsign({0})"]
    lines = [f"v{i + 1} = {kinds[i % 3].format(f'v{i}' if i else 'x')}" for i in range(nodes)]
    text = f"g (float[N,1] x) => (float[N,1] v{nodes}) {{ {' '.join(lines)} }}"
    onnx.save(onnx.parser.parse_model('<ir_version: 8, opset_import: ["": 17]>' + text), name)


def write_inputs(scale: int) -> None:
    numbers = range(ROWS * scale)
    with open("rows.csv", "w") as csv, open("rows.jsonl", "w") as lines:
        csv.write("name,x\n")
        csv.writelines(f"n{i},{i}.5\n" for i in numbers)
        lines.writelines(f'{{"name":"n{i}","x":[{i}.5,1]}}\n' for i in numbers)
    Path("one.csv").write_text("x\n0.5\n")
    np.save("x.npy", np.ones((ELEMENTS * scale, 1), np.float32))
    save_model("small.onnx", 3)
    save_model("long.onnx", NODES * scale)


def cost_so_far(pid: int) -> Cost:
    ticks = int(Path(f"/proc/{pid}/stat").read_text().split()[13])
    peak = Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]
    return Cost(ticks / os.sysconf("SC_CLK_TCK"), int(peak) >> 10)


def serve(program: Path, scale: int) -> Cost:
    flags = ("--capture=capture", "--option=sluice.external_profiling_capture=served.bin")
    with serving.serve(program, "small.onnx", *flags, prefix=CAP) as server:
        for _ in range(REQUESTS * scale):
            server.infer("small", {"x": np.ones((1, 1), np.float32)})
        return cost_so_far(server.process.pid)


def debug_serve(program: Path, _: int) -> Cost:
    with debugging.serve(program, "long.onnx", "--data=one.csv", prefix=CAP) as debugger:
        debugger.post("create-watchpoint", condition={"id": "tensor_all_zero", "params": []})
        debugger.step()
        return cost_so_far(debugger.pid)


def run(program: Path, line: str) -> Cost:
    if line.startswith("record repair"):
        os.remove("lines.mindrecord.db")
    # Started from here, it would count this process's memory as its own.
    measure = ("/usr/bin/time", "--output=cost", "--format=%U %M")
    result = subprocess.run(
        [*measure, *CAP, program, *line.split()],
        check=False,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )
    if result.returncode != 0:
        sys.exit(f"sluice {line}: {result.stderr}")
    user, peak = Path("cost").read_text().split()
    return Cost(float(user), int(peak) >> 10)


SERVERS: dict[tuple[str, str], Callable[[Path, int], Cost]] = {
    ("requests", "serve small.onnx --capture=capture"): serve,
    ("nodes", "debug serve long.onnx --data=one.csv"): debug_serve,
}


def measure(program: Path, scale: int) -> dict[tuple[str, str], Cost]:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        write_inputs(scale)
        costs = {key: start(program, scale) for key, start in SERVERS.items()}
        return costs | {(grown, line): run(program, line) for grown, line in COMMANDS}


def main() -> int:
    program = build_program("//:sluice")
    usual, large = measure(program, 1), measure(program, 10)
    print(machine())
    print(table_row("Command", "Ten times the", "User seconds", "Peak MiB", ""))
    failures = 0
    for (grown, line), a in usual.items():
        b = large[grown, line]
        most_mib = a.mib * (1 if grown in ("rows", "requests") else 10) + SLACK_MIB
        is_sound = b.seconds <= a.seconds * MOST_TIME_RATIO + SLACK_SECONDS and b.mib <= most_mib
        failures += not is_sound
        times, sizes = f"{a.seconds:.2f} → {b.seconds:.2f}", f"{a.mib} → {b.mib}"
        print(table_row(line, grown, times, sizes, "" if is_sound else "grows too fast"))
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
