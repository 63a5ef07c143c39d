"""The Python package installs with pip, lives beside its peers, and answers as they do."""

import functools
import itertools
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np
import onnx.parser
import onnxruntime
import pyarrow.parquet
import torch

from tools.dev.workspace import ROOT, output_of
from tools.models import catalog
from tools.models.agreement import check_agreement
from tools.python_package.built import sluice

DIGITS = ROOT / "tools/examples/digits"

# Each makes its library work, error handling included.
USES = {
    "sluice": """
session = sluice.InferenceSession(MODEL)
assert session.run(None, {"x": [[-1, 2]]})[0].tolist() == [[0, 2]]
with suppress(ValueError):
    sluice.InferenceSession(MODEL[:-5])""",
    "sluice.mindrecord": """
with tempfile.TemporaryDirectory() as folder:
    writer = sluice.mindrecord.FileWriter(folder + "/rows")
    writer.add_schema({"x": {"type": "int32"}})
    writer.write_raw_data([{"x": 3}])
    with suppress(ValueError):
        writer.write_raw_data([{}])
    writer.commit()
    assert list(sluice.mindrecord.FileReader(folder + "/rows")) == [{"x": 3}]""",
    "sqlite3": """
assert sqlite3.connect(":memory:").execute("SELECT 3").fetchall() == [(3,)]""",
    "torch": """
assert torch.ones(99, 99).mm(torch.ones(99, 99)).max() == 99
with suppress(RuntimeError):
    torch.ones(2).view(3)""",
    "onnx": """
onnx.checker.check_model(MODEL, full_check=True)
with suppress(onnx.checker.ValidationError):
    onnx.checker.check_model(onnx.ModelProto())""",
    "onnxruntime": """
peer = onnxruntime.InferenceSession(MODEL)
assert peer.run(None, {"x": [[-1, 2]]})[0].tolist() == [[0, 2]]""",
}


def model(text):
    header = '<ir_version: 10, opset_import: ["": 21, "ai.onnx.ml": 3]>'
    return onnx.parser.parse_model(header + text).SerializeToString()


RELU = model("g(float[n,2] x) => (float[n,2] y) { y = Relu(x) }")
PRELUDE = f"import tempfile\nfrom contextlib import suppress\nMODEL = {RELU!r}\n"


def run(*command, **keywords):
    result = subprocess.run(command, capture_output=True, text=True, check=False, **keywords)
    assert result.returncode == 0, f"{command} ended with {result.returncode}:\n{result.stderr}"
    return result


def ports(session):
    return [(p.name, p.type, p.shape) for p in session.get_inputs() + session.get_outputs()]


def plain(value):
    if isinstance(value, np.ndarray):
        return value.dtype.name, value.tolist()
    return [plain(item) for item in value] if isinstance(value, list) else value


def typical_script(ort):
    options = ort.SessionOptions()
    options.intra_op_num_threads = 2
    options.log_severity_level = 3
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.execution_mode = ort.ExecutionMode.ORT_SEQUENTIAL
    session = ort.InferenceSession(
        catalog.model_path("minilm"), sess_options=options, providers=["CPUExecutionProvider"]
    )
    feed = catalog.text_inputs([5, 9])
    name = session.get_outputs()[0].name
    (returned,) = session.run([name], feed, ort.RunOptions())

    binding = session.io_binding()
    for key, array in feed.items():
        binding.bind_ortvalue_input(key, ort.OrtValue.ortvalue_from_numpy(array))
    bound = torch.empty(returned.shape)
    binding.bind_output(name, "cpu", 0, np.float32, tuple(bound.shape), bound.data_ptr())
    session.run_with_iobinding(binding)

    meta = session.get_modelmeta()
    facts = ports(session), meta.producer_name, meta.graph_name, meta.custom_metadata_map
    return facts, returned, bound.numpy()


class Scores(torch.utils.data.Dataset):
    def __init__(self):
        self.session = sluice.InferenceSession(RELU, threads=2)

    def __len__(self):
        return 8

    def __getitem__(self, index):
        return self.session.run(None, {"x": torch.full((50_000, 2), index - 3.0)})[0].max()


class PeersCheck(unittest.TestCase):
    def test_a_script_for_onnx_runtime_gives_the_same(self):
        facts, *arrays = typical_script(sluice)
        peer_facts, *peer_arrays = typical_script(onnxruntime)
        self.assertEqual(facts, peer_facts)
        for ours, theirs in zip(arrays, peer_arrays, strict=True):
            check_agreement(ours, theirs, "MiniLM")

    def test_types_and_values_are_those_of_onnx_runtime(self):
        identity = "g({0} x) => ({0} y) {{ y = Identity(x) }}".format
        zipped = """g(float[n,2] x) => (seq(map(string, float)) y) {
            y = ai.onnx.ml.ZipMap<classlabels_strings=["a", "b"]>(x) }"""
        vector = """g(map(int64, float) x) => (float[1,2] y) {
            y = ai.onnx.ml.DictVectorizer<int64_vocabulary=[4, 5]>(x) }"""
        for text, value in [
            (identity("float16[n,?,1]"), np.float16([[[1.5]]])),
            (identity("int64[n]"), [1.7, -2]),
            (identity("bool"), np.array(True)),
            (identity("string[n]"), np.array(["é", None, 1.5], object)),
            (identity("seq(double[n])"), [np.zeros(2), np.ones(1)]),
            (identity("optional(seq(float[n]))"), None),
            (zipped, np.float32([[1, 2]])),
            (vector, {5: 2.0}),
        ]:
            with self.subTest(text):
                ours, theirs = (ort.InferenceSession(model(text)) for ort in (sluice, onnxruntime))
                self.assertEqual(ports(ours), ports(theirs))
                feed = {"x": value}
                self.assertEqual(plain(ours.run(None, feed)), plain(theirs.run(None, feed)))

    def test_imports_before_and_after_its_peers(self):
        environment = os.environ | {"PYTHONPATH": os.environ["SLUICE_PACKAGE"]}
        for order in (list(USES), list(reversed(USES))):
            steps = [f"import {name}{USES[name]}" for name in order]
            script = PRELUDE + "\n".join(itertools.chain(steps, steps))
            self.assertEqual(run(sys.executable, "-c", script, env=environment).stderr, "")

    def test_runs_in_the_forked_workers_of_a_data_loader(self):
        scores = Scores()
        self.assertEqual(scores[7], 4)
        loader = torch.utils.data.DataLoader(
            scores, batch_size=None, num_workers=2, multiprocessing_context="fork", timeout=60
        )
        self.assertEqual([float(score) for score in loader], [0, 0, 0, 0, 1, 2, 3, 4])

    def test_a_data_loader_gives_each_record_once(self):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        writer = sluice.mindrecord.FileWriter(f"{folder}/rows", 2)
        writer.add_schema(
            {"id": {"type": "int64"}, "s": {"type": "string"}, "z": {"type": "bytes"}}
        )
        writer.write_raw_data([{"id": i, "s": str(i), "z": bytes(i)} for i in range(500)])
        writer.commit()
        dataset = sluice.mindrecord.MindDataset(f"{folder}/rows0")
        reader = sluice.mindrecord.FileReader(f"{folder}/rows0")
        for source, batch_size, context in [
            (dataset, 32, "fork"),
            (dataset, 32, "spawn"),
            (reader, 32, "fork"),
            (reader, 32, "spawn"),
            (dataset.batch(32), None, "fork"),
        ]:
            loader = torch.utils.data.DataLoader(
                source, batch_size, num_workers=2, multiprocessing_context=context, timeout=60
            )
            rows = []
            for batch in loader:
                ids, texts, data = batch.values() if source is reader else batch
                rows += zip(ids.tolist(), texts, data if batch_size else data[:, 0], strict=True)
            self.assertEqual(sorted(rows), [(i, str(i), bytes(i)) for i in range(500)])


class InstallCheck(unittest.TestCase):
    def install_from_a_clone(self, python, by_wheel, environment):
        """The clone, and all that its build made, are gone afterwards."""
        with tempfile.TemporaryDirectory() as folder:
            clone = Path(folder, "clone")
            run("git", "clone", ROOT, clone)
            cache = Path(os.environ["SLUICE_CACHE"], "bazel-disk-cache")
            Path(folder, ".bazelrc").write_text(
                f"startup --output_user_root={folder}/output --batch\nbuild --disk_cache={cache}\n"
            )
            pip = functools.partial(run, python, "-m", "pip", env=environment | {"HOME": folder})
            if by_wheel:
                pip("wheel", "--no-deps", ".", cwd=clone)
                pip("install", *clone.glob("*.whl"))
            else:
                pip("install", f"git+{clone.as_uri()}")

    def check_install(self, lock, by_wheel):
        base = output_of("third_party/conda/install.sh", f"third_party/locks/{lock}.lock").strip()
        environment = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
        with tempfile.TemporaryDirectory() as folder:
            python = Path(folder, "bin/python")
            run(f"{base}/bin/python", "-m", "venv", folder)
            self.install_from_a_clone(python, by_wheel, environment)
            (package,) = Path(folder).glob("lib/python3.[0-9][0-9]/site-packages/sluice")
            for name in ("py.typed", "_native.pyi", "LICENSE", "licenses/libonnx/PACKAGE"):
                self.assertTrue((package / name).exists(), name)

            uses = USES["sluice"] + USES["sluice.mindrecord"]
            script = f"{PRELUDE}import sluice{uses}\nprint(open('/proc/self/maps').read())"
            maps = run(python, "-c", script, cwd=folder, env={}).stdout.splitlines()
            libraries = [line.split()[-1] for line in maps if "libsluice_" in line]
            self.assertTrue(libraries and all(path.startswith(folder) for path in libraries))
            self.assertEqual([line for line in maps if "bazel" in line or str(ROOT) in line], [])

            data = f"--data={DIGITS}/test.mindrecord"
            rows = run(f"{folder}/bin/sluice", "run", DIGITS / "model.onnx", data, env={}).stdout
            self.assertIn('"outputs"', rows.splitlines()[-1])

            program, table = f"{folder}/bin/sluice", f"{folder}/table.parquet"
            pyarrow.parquet.write_table(pyarrow.table({"x": [3, 4]}), table, compression="zstd")
            run(program, "record", "create", table, f"--output={folder}/rows", env={})
            rows = run(program, "record", "cat", f"{folder}/rows", env={}).stdout
            self.assertEqual(rows.split(), ['{"x":3}', '{"x":4}'])

    def test_installs_for_python_3_11(self):
        self.check_install("python", by_wheel=False)

    def test_installs_for_the_stable_abi(self):
        self.check_install("bindings", by_wheel=True)


if __name__ == "__main__":
    unittest.main()
