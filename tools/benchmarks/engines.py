"""The far side of worker.py: one engine, loaded and run as its documentation advises for speed."""

import importlib
import pickle
import sys
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tools.benchmarks.jobs import ONNX_RUNTIME, OPENVINO, SLUICE, Job
from tools.models.catalog import Inputs

# Runs all of a job's batches, and returns the first output of the last.
Run = Callable[[], NDArray[Any]]
Call = Callable[[Inputs], list[NDArray[Any]]]


def carrying(call: Call, job: Job) -> NDArray[Any]:
    state = job.state
    for batch in job.batches:
        first, *others = call(batch | state)
        state = dict(zip(job.state, others, strict=False))
    return first


def load_sluice(package: Any, job: Job) -> Run:
    options = dict(job.contender.options)
    session = package.sluice.InferenceSession(job.model, threads=job.threads, options=options)
    if "sluice.grow_cache" in options:
        job = job._replace(state={name: a.swapaxes(1, 2) for name, a in job.state.items()})
    return partial(carrying, partial(session.run, None), job)


def load_onnxruntime(ort: Any, job: Job) -> Run:
    options = ort.SessionOptions()
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = job.threads
    for key, value in (("session.set_denormal_as_zero", "1"), *job.contender.options):
        options.add_session_config_entry(key, value)
    if job.contender.fixed_shapes:
        for name, size in job.free_sizes.items():
            options.add_free_dimension_override_by_name(name, size)
    session = ort.InferenceSession(job.model, options, providers=["CPUExecutionProvider"])
    if len(job.batches) > 1:
        return partial(carrying, partial(session.run, None), job)
    binding = session.io_binding()
    for name, array in job.batches[0].items():
        binding.bind_cpu_input(name, array)
    binding.bind_output(session.get_outputs()[0].name)
    session.run_with_iobinding(binding)
    output: NDArray[Any] = binding.get_outputs()[0].numpy()

    def run() -> NDArray[Any]:
        session.run_with_iobinding(binding)
        return output

    return run


def load_openvino(ov: Any, job: Job) -> Run:
    core = ov.Core()
    graph = core.read_model(job.model)
    if job.contender.fixed_shapes:
        graph.reshape({name: list(array.shape) for name, array in job.batches[0].items()})
    if job.contender.stateful:
        pairs = zip(job.state, graph.outputs[1:], strict=True)
        graph.reshape({name: [*a.shape[:2], -1, a.shape[3]] for name, a in job.state.items()})
        passes = importlib.import_module("openvino.passes")
        manager = passes.Manager()
        manager.register_pass(passes.MakeStateful({name: out.any_name for name, out in pairs}))
        manager.run_passes(graph)
    settings = {
        # Left alone, OpenVINO computes in bf16 where the CPU has it, and keeps a cache in 8 bits.
        "INFERENCE_PRECISION_HINT": "f32",
        "KV_CACHE_PRECISION": "f32",
        "INFERENCE_NUM_THREADS": job.threads,
        "PERFORMANCE_HINT": "LATENCY",
    }
    compiled = core.compile_model(graph, "CPU", settings)
    # The outputs of one request are the inputs of the other, so that no state is copied.
    requests = [compiled.create_infer_request() for _ in range(2 if job.state else 1)]

    def call(inputs: Inputs) -> list[NDArray[Any]]:
        if not job.contender.stateful:
            requests.reverse()
        return list(requests[0].infer(inputs, share_inputs=True, share_outputs=True).values())

    def run_stateful() -> NDArray[Any]:
        for state in requests[0].query_state():
            state.state = ov.Tensor(next(iter(job.state.values())))
        return carrying(call, job._replace(state={}))

    return run_stateful if job.contender.stateful else partial(carrying, call, job)


LIBRARIES: dict[str, tuple[str, Callable[[ModuleType, Job], Run]]] = {
    SLUICE: ("tools.python_package.built", load_sluice),
    ONNX_RUNTIME: ("onnxruntime", load_onnxruntime),
    OPENVINO: ("openvino", load_openvino),
}


def main() -> None:
    job: Job = pickle.loads(Path(sys.argv[1]).read_bytes())
    name, load = LIBRARIES[job.contender.engine]
    # Only this engine's library, so that the others add no threads or memory.
    library = importlib.import_module(name)
    print(getattr(library, "__version__", "this checkout").split("-")[0], flush=True)
    for line in sys.stdin:
        match line.strip().split(" ", 1):
            case ["load"]:
                run = load(library, job)
                print("ok", flush=True)
            case ["time", runs]:
                print(*timeit.repeat(run, repeat=int(runs), number=1), flush=True)
            case ["save", path]:
                np.save(path, run())
                print("ok", flush=True)
            case _:
                raise SystemExit(f"expected load, time N or save FILE, found {line!r}")


if __name__ == "__main__":
    main()
