"""What the benchmarks share in reading their flags and printing their tables."""

import argparse
import os
import re
from pathlib import Path


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected 1 or more, found {text}")
    return int(text)


def table_row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo").read_text()
    name, family, model = (
        re.findall(rf"^{field}\s*: (.*)", cpuinfo, re.MULTILINE)[0]
        for field in ("model name", "cpu family", "model")
    )
    return f"{name} (family {family}, model {model}), {len(os.sched_getaffinity(0))} CPUs"
