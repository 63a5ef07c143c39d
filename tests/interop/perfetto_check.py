"""Perfetto's trace processor loads Sluice's traces without errors, and finds the right slices."""

import json
import tempfile
import unittest
from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import onnx.parser

from tests.interop.perfetto_query import query
from tests.interop.program import sluice

NAME = '<b>"卷积" & \\ co'
MODEL = """<ir_version: 8, opset_import: ["": 17]>
    g(float[256,256] x) => (float[256,256] y) <int64 n = {5}, bool go = {1}> {
        p = MatMul(x, x)
        y = Loop(n, go, p) <body = b(int64 i, bool c, float[] a) => (bool c, float[] t) {
            t = Tanh(a)
        }>
    }"""
PROBLEMS = "select name from stats where value > 0 and severity != 'info'"
STEPS = """select child.name as step, parent.name as owner from slice child
    join slice parent on child.parent_id = parent.id where child.category = 'step'"""


class PerfettoTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.model, self.trace = self.folder / "model.onnx", self.folder / "trace.json"
        model = onnx.parser.parse_model(MODEL)
        model.graph.node[0].name, model.graph.node[1].name = NAME, "loop"
        model.graph.node[1].attribute[0].g.node[0].name = "tanh"
        onnx.save(model, self.model)

    def check(self, runs):
        problems, steps, slices = query(
            self.trace, PROBLEMS, STEPS, "select name, ts, dur from slice"
        )
        self.assertEqual(problems, [])
        counts = Counter(steps)
        found = counts[NAME, "run"], counts["loop", "run"], counts["tanh", "run"]
        self.assertEqual((*found, counts["tanh", "loop"]), (runs, runs, 0, 5 * runs))
        text = self.trace.read_text().rstrip().removesuffix("]") + "]"
        written = [
            (event["name"], round(event["ts"] * 1000), round(event["dur"] * 1000))
            for event in json.loads(text)
            if event["ph"] == "X"
        ]
        self.assertEqual(sorted(slices), sorted(written))
        self.assertLessEqual({"load", "import", "use_linear"}, {name for name, _, _ in slices})

    def test_profile(self):
        sluice("profile", self.model, "--runs=20", "--threads=2", "--trace", self.trace)
        self.check(runs=20)

    def test_run_and_its_trace_as_a_killed_process_leaves_it(self):
        np.save(self.folder / "x.npy", np.ones((256, 256), np.float32))
        inputs, outputs = f"--input=x={self.folder}/x.npy", f"--output_dir={self.folder}"
        sluice("run", self.model, inputs, outputs, "--threads=2", "--profile", self.trace)
        self.check(runs=1)
        self.trace.write_text(self.trace.read_text().removesuffix("\n]\n"))
        self.check(runs=1)

    def test_a_faulty_trace_is_noticed(self):
        self.trace.write_text('[{"name": "no time", "ph": "X", "pid": 1, "tid": 1}]')
        self.assertNotEqual(query(self.trace, PROBLEMS), [[]])


if __name__ == "__main__":
    unittest.main()
