"""One engine, with one model, in a process of its own that is stopped between its turns.

The process, engines.py, prints its engine's version, and then answers each line of standard input
with one line:

    load        loads the model                     ok
    time N      does the job N times                the N durations, in seconds
    save FILE   writes its output as a .npy file    ok
"""

import pickle
import re
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tools.benchmarks.jobs import Job


class Worker:
    def __init__(self, engine: str, process: subprocess.Popen[str], folder: Path) -> None:
        self._engine, self._process, self._folder = engine, process, folder
        self.version = self._answer()
        self._bytes_before_loading = self._memory("VmRSS")
        self._ask("load")

    def time(self, runs: int) -> list[float]:
        return [float(seconds) for seconds in self._ask(f"time {runs}").split()]

    def output(self) -> NDArray[Any]:
        self._ask(f"save {self._folder}/output.npy")
        return np.asarray(np.load(self._folder / "output.npy"))

    def growth(self) -> int:
        """The peak resident size less the size just before loading, in bytes."""
        return self._memory("VmHWM") - self._bytes_before_loading

    def _ask(self, request: str) -> str:
        self._process.send_signal(signal.SIGCONT)
        print(request, file=self._process.stdin, flush=True)
        return self._answer()

    def _answer(self) -> str:
        assert self._process.stdout
        if line := str(self._process.stdout.readline()):
            # Its idle threads would spin into the next engine's turn.
            self._process.send_signal(signal.SIGSTOP)
            return line.strip()
        raise SystemExit(f"the {self._engine} worker ended with status {self._process.wait()}")

    def _memory(self, field: str) -> int:
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(re.findall(rf"{field}:\s+(\d+) kB", status)[0]) * 1024


@contextmanager
def start_worker(job: Job) -> Iterator[Worker]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "job.pickle")
        path.write_bytes(pickle.dumps(job))
        command = [sys.executable, "-m", "tools.benchmarks.engines", str(path)]
        pipe = subprocess.PIPE
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:
            try:
                yield Worker(job.contender.engine, process, Path(folder))
            finally:
                process.kill()
