"""Starts `sluice serve` on loopback, and speaks HTTP to it, for checks and benchmarks."""

import contextlib
import json
import subprocess
import urllib.request
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Tensors = Mapping[str, NDArray[Any]]
DATATYPES = {"float32": "FP32", "int64": "INT64"}
JSON_LENGTH = "Inference-Header-Content-Length"


class Server(NamedTuple):
    process: subprocess.Popen[str]
    port: int
    grpc_port: int

    def ask(self, path: str, body: bytes | None = None) -> Any:
        with urllib.request.urlopen(f"http://127.0.0.1:{self.port}{path}", body) as response:
            return json.loads(response.read() or "null")

    def infer(self, model: str, inputs: Tensors, **parameters: object) -> dict[str, NDArray[Any]]:
        body, headers = binary_request(inputs, **parameters)
        url = f"http://127.0.0.1:{self.port}/v2/models/{model}/infer"
        with urllib.request.urlopen(urllib.request.Request(url, body, headers)) as response:
            described, rest = (
                json.loads(response.read(int(response.headers[JSON_LENGTH]))),
                response,
            )
            types = {name: dtype for dtype, name in DATATYPES.items()}
            return {
                each["name"]: np.frombuffer(
                    rest.read(each["parameters"]["binary_data_size"]), types[each["datatype"]]
                ).reshape(each["shape"])
                for each in described["outputs"]
            }

    def statistics(self, model: str) -> Any:
        return self.ask(f"/v2/models/{model}/stats")["model_stats"][0]


def binary_request(inputs: Tensors, **parameters: object) -> tuple[bytes, dict[str, str]]:
    """The body and the headers."""
    described = [
        {
            "name": name,
            "datatype": DATATYPES[array.dtype.name],
            "shape": array.shape,
            "parameters": {"binary_data_size": array.nbytes},
        }
        for name, array in inputs.items()
    ]
    head = json.dumps(
        {"inputs": described, "parameters": {"binary_data_output": True, **parameters}}
    )
    body = head.encode() + b"".join(array.tobytes() for array in inputs.values())
    return body, {JSON_LENGTH: str(len(head))}


@contextlib.contextmanager
def serve(program: Path, *arguments: str | Path, prefix: Sequence[str] = ()) -> Iterator[Server]:
    """On leaving, the server must stop cleanly."""
    ports = ("--port=0", "--grpc_port=0", "--metrics_port=off")
    command = [*prefix, program, "serve", *arguments, *ports]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        try:
            http, grpc = (int(process.stdout.readline().rpartition(":")[2]) for _ in range(2))
            yield Server(process, http, grpc)
        finally:
            process.terminate()
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)
