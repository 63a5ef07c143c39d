"""Load for a server on the first core, from the second."""

import functools
import json
import os
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tools.dev.workspace import build_program, output_of

SERVER_CORE, LOAD_CORE = (
    ("taskset", "-c", str(core)) for core in sorted(os.sched_getaffinity(0))[:2]
)


@functools.cache
def program(target: str) -> Path:
    return build_program(target)


def http_request(model: str, body: bytes, headers: Mapping[str, str]) -> bytes:
    fields = {"Host": "127.0.0.1", "Content-Length": str(len(body)), **headers}
    lines = [f"POST /v2/models/{model}/infer HTTP/1.1", *(f"{k}: {v}" for k, v in fields.items())]
    return "\r\n".join([*lines, "", ""]).encode() + body


def load(port: int, request: bytes, connections: int, seconds: float, rate: float = 0) -> Any:
    """The report of http_load.cc."""
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(request)
        flags = {
            "port": port,
            "request": file.name,
            "connections": connections,
            "seconds": seconds,
            "rate": rate,
        }
        command = (*LOAD_CORE, program("//tools/benchmarks:http_load"))
        return json.loads(
            output_of(*command, *(f"--{key}={value}" for key, value in flags.items()))
        )


def resident_mib(pid: int) -> float:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024
