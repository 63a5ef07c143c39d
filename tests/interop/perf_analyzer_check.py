"""Triton's perf_analyzer works against the server, over HTTP, gRPC and a gRPC stream."""

import os
import re
import sys
from pathlib import Path

from tests.interop.program import program
from tools.dev.serving import serve
from tools.dev.workspace import ROOT, output_of

RELEASE = "perf-analyzer==2.60.0"


def perf_analyzer():
    """Its wheel needs glibc 2.38, so it gets a loader and libraries of its own."""
    folder = Path(os.environ["SLUICE_CACHE"], "perf_analyzer")
    install = [
        Path(sys.base_prefix, "bin/uv"),
        "pip",
        "install",
        "--quiet",
        "--python",
        sys.executable,
    ]
    output_of(
        *install,
        "--python-platform=x86_64-manylinux_2_38",
        "--no-deps",
        f"--target={folder}",
        RELEASE,
    )
    prefix = Path(output_of("third_party/conda/install.sh", "third_party/locks/glibc.lock").strip())
    glibc = prefix / "x86_64-conda-linux-gnu/sysroot/lib64"
    libraries = f"{glibc}:{prefix}/lib"
    return [
        glibc / "ld-linux-x86-64.so.2",
        "--library-path",
        libraries,
        folder / "perf_analyzer/bin/perf_analyzer",
    ]


def main():
    command = [*perf_analyzer(), "-m", "model", "--concurrency-range=4", "-p", "500", "-s", "999"]
    with serve(program(), ROOT / "tools/examples/digits/model.onnx", "--threads=1") as server:
        http, grpc = (["-u", f"127.0.0.1:{port}"] for port in (server.port, server.grpc_port))
        for flags in (
            http,
            [*http, "-b", "4"],
            [*grpc, "-i", "grpc"],
            [*grpc, "-i", "grpc", "--streaming", "--async"],
        ):
            report = output_of(*command, *flags)
            (rate,) = re.findall(r"Throughput: ([\d.]+)", report)
            (served,) = re.findall(r"Successful request count: (\d+)", report)
            assert float(rate) > 0 and int(served) > 0, report
            print(*flags[2:], f"{rate} inferences a second")
        assert server.statistics("model")["inference_stats"]["fail"]["count"] == 0


if __name__ == "__main__":
    main()
