"""Triton and MLServer, each running one model in ONNX Runtime, on the server's core."""

import contextlib
import importlib.util
import json
import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator, Sequence
from pathlib import Path

from tools.benchmarks.serving_load import SERVER_CORE

SESSION = """
import numpy, onnxruntime
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession({model!r}, options)
"""

# The wheel has only Triton's Python back end. This goes to it directly, without PyTriton's proxy.
TRITON_MODEL = """
import triton_python_backend_utils as triton
class TritonPythonModel:
    def execute(self, requests):
        rows = [triton.get_input_tensor_by_name(each, "x").as_numpy() for each in requests]
        (y,) = session.run(None, {"x": numpy.concatenate(rows)})
        return [triton.InferenceResponse([triton.Tensor("y", row[None])]) for row in y]
"""
TRITON_CONFIG = """
backend: "python" max_batch_size: 64 dynamic_batching {} instance_group { kind: KIND_CPU }
input { name: "x" data_type: TYPE_FP32 dims: [16] }
output { name: "y" data_type: TYPE_FP32 dims: [4] }
"""

MLSERVER_MODEL = """
from mlserver import MLModel, codecs, types
class Tiny(MLModel):
    async def predict(self, request):
        (y,) = session.run(None, {"x": codecs.NumpyCodec.decode_input(request.inputs[0])})
        outputs = [codecs.NumpyCodec.encode_output("y", y)]
        return types.InferenceResponse(model_name="tiny", outputs=outputs)
"""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def is_ready(port: int) -> bool:
    try:
        with urllib.request.urlopen(f"http://127.0.0.1:{port}/v2/models/tiny/ready"):
            return True
    except OSError:
        return False


@contextlib.contextmanager
def running(
    command: Sequence[str | Path], port: int, folder: Path, **variables: str
) -> Iterator[int]:
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(
            [*SERVER_CORE, *command], cwd=folder, stdout=log, stderr=log, env=os.environ | variables
        ) as process,
    ):
        try:
            deadline = time.monotonic() + 60
            while not is_ready(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError((folder / "log").read_text())
                time.sleep(0.2)
            yield port
        finally:
            process.terminate()


def triton(model: Path, folder: Path) -> contextlib.AbstractContextManager[int]:
    package = importlib.util.find_spec("pytriton")
    assert package and package.origin
    home, port = Path(package.origin).parent / "tritonserver", free_port()
    own = folder / "triton/tiny"
    (own / "1").mkdir(parents=True)
    (own / "1/model.py").write_text(
        f"import sys\nsys.path[:0] = {sys.path}" + SESSION.format(model=str(model)) + TRITON_MODEL
    )
    (own / "config.pbtxt").write_text(TRITON_CONFIG)
    # The package leaves it to its own launcher to put the stub for this Python in place.
    backend = folder / "backends/python"
    shutil.copytree(home / "backends/python", backend)
    shutil.copy(home / "python_backend_stubs/3.11/triton_python_backend_stub", backend)
    flags = (
        f"--model-repository={own.parent}",
        f"--backend-directory={backend.parent}",
        *("--http-address=127.0.0.1", f"--http-port={port}", "--http-thread-count=1"),
        *("--allow-grpc=false", "--allow-metrics=false"),
    )
    return running(
        [home / "bin/tritonserver", *flags],
        port,
        own.parent,
        LD_LIBRARY_PATH=f"{sys.base_prefix}/lib:{home}/lib:{home.parents[1]}/nvidia_pytriton.libs",
        PYTHONHOME=sys.base_prefix,
        PYTHONPATH=str(home.parents[1]),
    )


def mlserver(model: Path, folder: Path) -> contextlib.AbstractContextManager[int]:
    own, port = folder / "mlserver", free_port()
    own.mkdir()
    (own / "tiny.py").write_text(SESSION.format(model=str(model)) + MLSERVER_MODEL)
    (own / "model-settings.json").write_text(
        json.dumps({"name": "tiny", "implementation": "tiny.Tiny"})
    )
    # On one core, workers would only add a hop.
    settings = {
        "debug": False,
        "parallel_workers": 0,
        "metrics_endpoint": None,
        "host": "127.0.0.1",
    }
    (own / "settings.json").write_text(
        json.dumps(settings | {"http_port": port, "grpc_port": free_port()})
    )
    return running([Path(sys.prefix, "bin/mlserver"), "start", "."], port, own)
