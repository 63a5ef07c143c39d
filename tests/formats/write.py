"""Writes a small file of each stored format, for a new release. Old folders are never rewritten.

tools/python --with=clients tests/formats/write.py
"""

import contextlib
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import onnx.parser

from tests.interop.program import program
from tests.interop.program import sluice as run
from tools.dev.serving import serve
from tools.python_package.built import sluice

MODEL = """<ir_version: 8, opset_import: ["": 17]> g (int64[N] i) => (float[N,2] y)
    <float[3,2] table = {1, 2, 3, 4, 5, 6}> { [pick] a = Gather(table, i) [negate] y = Neg(a) }"""
# formats_test.cc gives the files this time again, since a job's progress records it.
FILE_TIME = 1_000_000_000


def write_records(name):
    writer = sluice.mindrecord.FileWriter(name)
    writer.set_header_size(1 << 14)
    writer.set_page_size(1 << 15)
    writer.add_schema({"i": {"type": "int64"}})
    writer.write_raw_data([{"i": i} for i in (2, 0, 1, 1, 0)])
    writer.commit()


def write_position():
    sluice.mindrecord.set_seed(7)
    rows = sluice.mindrecord.MindDataset("rows.mindrecord").create_dict_iterator()
    next(rows), next(rows)
    Path("position.json").write_text(json.dumps(rows.state_dict()))


def write_journal():
    """An append is killed just after the rename that decides it."""
    write_records("cut.mindrecord")
    command = [program(), "record", "create", "rows.csv", "--output=cut.mindrecord", "--append"]
    script = ["break rename", "run", "finish", "kill"]
    subprocess.run(
        [
            "gdb",
            "-batch",
            "-ex=set breakpoint pending on",
            *(f"-ex={line}" for line in script),
            "--args",
            *command,
        ],
        check=True,
        capture_output=True,
    )
    assert Path("cut.mindrecord.sluice-commit").exists(), os.listdir()


def main():
    (folder := Path(__file__).parent / sluice.__version__).mkdir()
    program()
    with contextlib.chdir(folder):
        onnx.save(onnx.parser.parse_model(MODEL), "model.onnx")
        Path("rows.csv").write_text("i\n2\n0\n7\n1\n")
        for name in ("model.onnx", "rows.csv"):
            os.utime(name, (FILE_TIME, FILE_TIME))
        write_records("rows.mindrecord")
        write_position()
        write_journal()
        run("compile", "model.onnx", "--output=model.sluice")
        run("run", "model.onnx", "--data=rows.mindrecord", "--dump=dump")
        Path("profile.json").write_text(run("profile", "model.onnx", "--runs=3", "--json"))
        with serve(program(), "model.onnx", "--capture=capture", "--capture_mib=1") as server:
            server.infer("model", {"i": np.int64([2, 0])})
        for output in ("y.jsonl", "y.csv"):
            flags = ("--data=rows.csv", f"--output={output}", "--resume")
            subprocess.run([program(), "run", "model.onnx", *flags], check=False)


if __name__ == "__main__":
    main()
