"""Measures what the debugger costs, for docs/debugger.md."""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from tools.dev.debugging import serve
from tools.dev.workspace import build_program
from tools.models.catalog import model_path


def cost_of(*command: str | Path) -> tuple[float, int]:
    """Seconds and peak MiB. The peak is at least that of this process so far."""
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    assert child.returncode in (0, 3), command
    return time.perf_counter() - start, usage.ru_maxrss >> 10


def diff_memory(sluice: Path, folder: Path) -> None:
    ids = np.random.default_rng(0).integers(1000, 9000, (1, 128))
    inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    for name, array in inputs.items():
        np.save(folder / name, array)
    job = [
        str(model_path("bert_base")),
        *(f"--input={name}={folder / name}.npy" for name in inputs),
    ]
    _, plain = cost_of(sluice, "run", *job, f"--output_dir={folder}")
    seconds, diff = cost_of(sluice, "debug", "diff", *job, "--tolerance=1e-4")
    print(f"diff on BERT-base: {diff} MiB against {plain}, {diff / plain:.2f}x; {seconds:.1f} s")


def nan_watch(sluice: Path, folder: Path) -> None:
    np.save(
        folder / "rows", np.random.default_rng(0).standard_normal((40, 3, 224, 224), np.float32)
    )
    job = [str(model_path("resnet50")), f"--data={folder}/rows.npy", "--threads=1"]
    ratios = []
    for _ in range(7):
        plain, _ = cost_of(sluice, "run", *job, "--top_k=1", f"--output={folder}/out.jsonl")
        ratios.append(cost_of(sluice, "debug", "check", *job)[0] / plain - 1)
    low, median, high = statistics.quantiles(ratios)
    print(f"NaN watch on ResNet-50: {median:+.1%} ({low:+.1%} to {high:+.1%})")


def write_chain(path: Path, nodes: int) -> None:
    ports = [onnx.helper.make_tensor_value_info(f"t{i}", 1, [None]) for i in (0, nodes)]
    chain = [
        onnx.helper.make_node("Sin", [f"t{i}"], [f"t{i + 1}"], f"/s{i // 300}/n{i}")
        for i in range(nodes)
    ]
    graph = onnx.helper.make_graph(chain, "chain", ports[:1], ports[1:])
    onnx.save(onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", 17)]), path)
    np.save(path.with_suffix(".npy"), np.ones(4, np.float32))


def large_graph(sluice: Path, folder: Path) -> None:
    write_chain(folder / "chain.onnx", 100_000)
    start = time.perf_counter()
    with serve(sluice, folder / "chain.onnx", f"--input=t0={folder}/chain.npy") as debugger:
        assert debugger.post("retrieve", mode="all")["graph"]["nodes"]
        print(f"100,000 nodes: {time.perf_counter() - start:.1f} s, {debugger.peak_mib()} MiB")


def numpy_statistics(values: Any) -> tuple[Any, ...]:
    finite = values[np.isfinite(values)]
    tests = (np.isnan(values), values == np.inf, values == -np.inf, finite < 0, finite > 0)
    return finite.min(), finite.max(), finite.mean(dtype=np.float64), *map(np.count_nonzero, tests)


def large_tensor(sluice: Path, folder: Path) -> None:
    write_chain(folder / "one.onnx", 1)
    flags = (f"--input=t0={folder}/one.npy", f"--output_dir={folder}", f"--dump={folder}/dump")
    cost_of(sluice, "run", folder / "one.onnx", *flags)
    (path,) = folder.glob("dump/rank_0/model/0/0/Sin.*")
    values = np.lib.format.open_memmap(path, "w+", np.float32, (512, 1 << 20))
    values[:] = np.random.default_rng(0).standard_normal(1 << 20, np.float32)
    values.flush()
    with serve(sluice, f"--dump_root={folder}", "--grpc_port=off") as debugger:
        debugger.open_dump("dump")
        debugger.step()
        start = time.perf_counter()
        answer = debugger.tensor("s0/n0:0", "[300, 5:9]")
        ours = time.perf_counter() - start
        start = time.perf_counter()
        greatest = max(numpy_statistics(row)[1] for row in values)
        theirs = time.perf_counter() - start
        assert answer["value"] == values[300, 5:9].tolist()
        assert answer["statistics"]["overall_max"] == greatest
        print(f"2 GiB: {ours:.2f} s, {debugger.peak_mib()} MiB; NumPy {theirs / ours:.1f}x as long")


def main() -> None:
    sluice = build_program("//:sluice")
    for part in (diff_memory, nan_watch, large_graph, large_tensor):
        with tempfile.TemporaryDirectory() as folder:
            part(sluice, Path(folder))


if __name__ == "__main__":
    main()
