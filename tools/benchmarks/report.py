"""Turns the benchmark's measurements into a Markdown table."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from statistics import median

SLUICE = "Sluice"
ONNX_RUNTIME = "ONNX Runtime"
OPENVINO = "OpenVINO"
PEERS = (ONNX_RUNTIME, OPENVINO)
ENGINES = (SLUICE, *PEERS)


@dataclass(frozen=True)
class Measurement:
    version: str
    round_seconds: list[float]
    """The median time of a run, in each round."""
    growth_bytes: int

    @property
    def seconds(self) -> float:
        return median(self.round_seconds)


def table_row(*cells: object) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def header() -> str:
    titles = [
        "Threads",
        *(f"{engine}, ms" for engine in ENGINES),
        "Faster peer / Sluice",
        *(f"{engine}, MiB" for engine in ENGINES),
    ]
    return table_row("Model", *titles) + "\n|---|" + "--:|" * len(titles)


def row(model: str, threads: int, results: dict[str, Measurement]) -> str:
    # Times of one round were taken close together, so their ratio cancels the machine's drift.
    peer = min((results[peer] for peer in PEERS), key=lambda result: result.seconds)
    rounds = zip(peer.round_seconds, results[SLUICE].round_seconds, strict=True)
    ratios = [theirs / ours for theirs, ours in rounds]
    return table_row(
        model,
        threads,
        *(f"{results[engine].seconds * 1e3:.2f}" for engine in ENGINES),
        f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})",
        *(f"{results[engine].growth_bytes / 2**20:.0f}" for engine in ENGINES),
    )


def machine() -> str:
    cpuinfo = Path("/proc/cpuinfo").read_text()
    name, family, model = (
        re.findall(rf"^{field}\s*: (.*)", cpuinfo, re.MULTILINE)[0]
        for field in ("model name", "cpu family", "model")
    )
    return f"{name} (family {family}, model {model}), {len(os.sched_getaffinity(0))} CPUs"


def footer(results: dict[str, Measurement], precision: str) -> str:
    return (
        f"\n{machine()}; "
        + ", ".join(f"{peer} {results[peer].version}" for peer in PEERS)
        + f" in fp32; Sluice in {precision}; batch 1.\n"
        f"Times are medians of {len(results[SLUICE].round_seconds)} rounds. "
        "The ratio is the median and range over rounds; above 1, Sluice is faster.\n"
        "MiB is the process's peak resident size less its size before loading."
    )
