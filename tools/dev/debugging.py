"""Starts `sluice debug serve` on loopback, and calls its routes, for checks and benchmarks."""

import contextlib
import json
import subprocess
import time
import urllib.parse
import urllib.request
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any


class Debugger:
    def __init__(self, process: subprocess.Popen[str]) -> None:
        assert process.stdout
        self.pid = process.pid
        self.url = process.stdout.readline().split()[1] + "/v1/mindinsight/debugger/sessions"
        self.session = "/0/"

    def post(self, path: str, **body: object) -> Any:
        url = self.url + (self.session + path if path else "")
        with urllib.request.urlopen(url, json.dumps(body).encode()) as response:
            return json.load(response)

    def get(self, path: str, **query: object) -> Any:
        url = f"{self.url}{self.session}{path}?{urllib.parse.urlencode(query)}"
        with urllib.request.urlopen(url) as response:
            return json.load(response)

    def open_dump(self, folder: str) -> None:
        self.session = f"/{self.post('', session_type='OFFLINE', dump_dir=folder)}/"

    def step(self) -> None:
        self.post("control", mode="continue", steps=1)
        while self.post("retrieve", mode="all")["metadata"]["state"] != "waiting":
            time.sleep(0.01)

    def tensor(self, name: str, part: str = "") -> Any:
        while "value" not in (answer := self.get("tensors", name=name, shape=part)["tensor_value"]):
            time.sleep(0.01)
        return answer

    def peak_mib(self) -> int:
        return int(Path(f"/proc/{self.pid}/status").read_text().split("VmHWM:")[1].split()[0]) >> 10


@contextlib.contextmanager
def serve(sluice: Path, *arguments: str | Path, prefix: Sequence[str] = ()) -> Iterator[Debugger]:
    command = [*prefix, sluice, "debug", "serve", "--port=0", *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Debugger(process)
        finally:
            process.terminate()
