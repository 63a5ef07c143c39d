"""Ray against `sluice run`, on the same cores. Run it with `tools/python --with=ray -m`."""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

from tools.benchmarks.common import machine, positive, table_row
from tools.dev.ray_cluster import two_nodes
from tools.dev.workspace import ROOT, build_program
from tools.python_package.built import sluice

RESNET = Path(os.environ["SLUICE_CACHE"], "models/resnet50.onnx")
DIGITS = ROOT / "tools/examples/digits/model.onnx"
WORKS = {"ResNet-50": (RESNET, [3, 224, 224], 1500), "digits": (DIGITS, [1, 8, 8], 500_000)}


def write_rows(path: Path, shape: list[int], count: int) -> None:
    writer = sluice.mindrecord.FileWriter(path)
    writer.add_schema({"image": {"type": "float32", "shape": shape}})
    images = np.random.default_rng(0).random((100, *shape), np.float32)
    for _ in range(count // len(images)):
        writer.write_raw_data([{"image": image} for image in images])
    writer.commit()


def measure(program: Path, model: Path, data: Path, cores: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        flags = (f"--data={data}", f"--output={folder}/alone.mindrecord", f"--threads={cores}")
        subprocess.run([program, "run", model, *flags], check=True, stdout=subprocess.DEVNULL)
        middle = time.perf_counter()
        scores = sluice.ray.predict(sluice.ray.read_mindrecord(data), model, workers=cores)
        sluice.ray.write_mindrecord(scores, f"{folder}/parts")
        return middle - start, time.perf_counter() - middle


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cores", type=positive, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--rounds", type=positive, default=3)
    options = parser.parse_args()
    cores = options.cores
    program = build_program("//:sluice")
    print(machine())
    print(table_row("Work", "Rows", "`sluice run`, s", "Ray, s", "Times as long"))
    print(table_row("---", *["--:"] * 4))
    # The nodes offer twice the cores, so that reading and writing find room beside the actors.
    with two_nodes(cpus=cores), tempfile.TemporaryDirectory() as folder:
        for name, (model, shape, count) in WORKS.items():
            for rows in (100, count):
                write_rows(data := Path(folder, f"{name}-{rows}"), shape, rows)
                rounds = [measure(program, model, data, cores) for _ in range(options.rounds)]
                alone, ray = (statistics.median(times) for times in zip(*rounds, strict=True))
                print(
                    table_row(name, f"{rows:,}", f"{alone:.2f}", f"{ray:.1f}", f"{ray / alone:.2f}")
                )


if __name__ == "__main__":
    main()
