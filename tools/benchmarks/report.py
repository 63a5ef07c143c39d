"""Turns the benchmark's measurements into a Markdown table."""

from dataclasses import dataclass
from statistics import geometric_mean, median, quantiles

from tools.benchmarks.common import machine, table_row
from tools.benchmarks.jobs import ENGINES, PEERS, Contender
from tools.benchmarks.works import Row


@dataclass(frozen=True)
class Measurement:
    version: str
    round_seconds: list[float]
    """The median time of a run, in each round."""
    growth_bytes: int

    @property
    def seconds(self) -> float:
        return median(self.round_seconds)


@dataclass(frozen=True)
class Result:
    row: Row
    threads: int
    engines: dict[str, Measurement]
    """Each at the setting that does best against Sluice."""
    ratios: list[float]
    """Of the best peer, in each round. Its times are close together, which cancels drift."""

    @staticmethod
    def of(row: Row, threads: int, measured: dict[Contender, Measurement]) -> "Result":
        ours = measured[row.ours].round_seconds
        ratios = {
            peer: [a / b for a, b in zip(measured[peer].round_seconds, ours, strict=True)]
            for peer in row.peers
        }
        best_last = sorted(row.peers, key=lambda peer: -median(ratios[peer]))
        engines = {each.engine: measured[each] for each in (row.ours, *best_last)}
        return Result(row, threads, engines, ratios[best_last[-1]])

    @property
    def ratio(self) -> float:
        return median(self.ratios)


def header() -> str:
    titles = [
        "Threads",
        *(f"{engine}, ms" for engine in ENGINES),
        "Faster peer / Sluice",
        "Rounds",
        "Target",
        *(f"{engine}, MiB" for engine in ENGINES),
    ]
    return table_row("Work", *titles) + "\n|---|" + "--:|" * len(titles)


def row(result: Result) -> str:
    target = result.row.target
    low, _, high = quantiles(result.ratios, method="inclusive")
    found = [result.engines.get(engine) for engine in ENGINES]
    return table_row(
        result.row.title,
        result.threads,
        *(
            f"{each.seconds * 1e3:.{2 if each.seconds < 0.1 else 0}f}" if each else ""
            for each in found
        ),
        f"{result.ratio:.2f} ({low:.2f} to {high:.2f})",
        len(result.ratios),
        f"{target}{' **missed**' * (result.ratio < target)}" if target else "",
        *(f"{each.growth_bytes / 2**20:.0f}" if each else "" for each in found),
    )


def footer(results: list[Result]) -> str:
    versions = {name: each.version for r in results for name, each in r.engines.items()}
    means = {
        threads: geometric_mean(r.ratio for r in results if r.threads == threads)
        for threads in sorted({r.threads for r in results})
    }
    return (
        f"\n{machine()}; {', '.join(f'{peer} {versions[peer]}' for peer in PEERS)}.\n"
        "Times are medians. The ratio has the median and quartiles of the rounds; "
        "above 1, Sluice is faster.\n"
        "Geometric mean of the ratios, by threads: "
        + ", ".join(f"{mean:.2f} at {threads}" for threads, mean in means.items())
        + ".\nMiB is the process's peak resident size less its size before loading."
    )
