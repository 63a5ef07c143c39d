"""sluice.ray on a real cluster of two nodes. Run it with `tools/python --with=ray`."""

import os
import struct
import tempfile
import threading
import time
import unittest
import zlib
from pathlib import Path

import numpy as np
import onnx.parser
import pyarrow as pa

from tests.interop.program import sluice as program
from tools.dev.ray_cluster import ray, two_nodes
from tools.dev.workspace import ROOT
from tools.python_package.built import sluice

DIGITS = ROOT / "tools/examples/digits/model.onnx"


def setUpModule():
    global CLUSTER, SECOND, FOLDER  # noqa: PLW0603
    FOLDER = Path(unittest.enterModuleContext(tempfile.TemporaryDirectory()))
    CLUSTER, SECOND = unittest.enterModuleContext(two_nodes(cpus=2))


def write(name, schema, rows, shards=1):
    writer = sluice.mindrecord.FileWriter(FOLDER / name, shards)
    writer.set_page_size(1 << 15)
    writer.add_schema(schema)
    writer.write_raw_data(rows)
    writer.commit()
    return FOLDER / (name + "0" * (shards > 1))


def model(name, graph):
    header = '<ir_version: 8, opset_import: ["": 17]>'
    onnx.save(onnx.parser.parse_model(header + graph), FOLDER / name)
    return FOLDER / name


def png(pixels):
    def chunk(kind, data):
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    head = struct.pack(">IIBBBBB", pixels.shape[1], pixels.shape[0], 8, 2, 0, 0, 0)
    body = zlib.compress(b"".join(b"\0" + line.tobytes() for line in pixels))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", head) + chunk(b"IDAT", body) + chunk(b"IEND", b"")


def digit_rows(name, count):
    images = np.random.default_rng(0).random((count, 1, 8, 8), np.float32)
    schema = {"image": {"type": "float32", "shape": [1, 8, 8]}, "name": {"type": "string"}}
    return write(name, schema, [{"image": x, "name": f"é{i}"} for i, x in enumerate(images)], 3)


def exactly(paths):
    """The schema, and the rows by their numbers with every array as its bytes."""
    reader = sluice.mindrecord.FileReader([str(path) for path in paths])
    rows = [
        {k: (v.shape, v.tobytes()) if isinstance(v, np.ndarray) else v for k, v in row.items()}
        for row in reader
    ]
    return reader.schema(), sorted(rows, key=lambda row: row.get("row", 0))


def parts(folder):
    return sorted(folder.glob("part-*.mindrecord"))


class RayCheck(unittest.TestCase):
    def setUp(self):
        self.output = FOLDER / self.id()

    def assert_as_one_process(self, model, data, *flags):
        alone = FOLDER / f"{self.id()}.mindrecord"
        program("run", model, "--data", data, "--output", alone, *flags)
        self.assertTrue(exactly(parts(self.output)) == exactly([alone]))
        self.assertEqual(list(FOLDER.glob("*.partial-*")), [])

    def test_every_kind_of_field_comes_back_as_it_was(self):
        schema = {
            "row": {"type": "int64"},
            "small": {"type": "int32"},
            "share": {"type": "float32"},
            "text": {"type": "string"},
            "data": {"type": "bytes"},
            "fixed": {"type": "float64", "shape": [2, 1]},
            "ids": {"type": "int32", "shape": [-1]},
            "boxes": {"type": "float32", "shape": [-1, 4]},
            "wide": {"type": "int64", "shape": [2, -1]},
        }
        rows = [
            {
                "row": 7 * i,
                "small": -i,
                "share": i / 3,
                "text": "é" * (i % 3),
                "data": bytes(i % 5),
                "fixed": np.float64([[i], [np.nan]]),
                "ids": np.arange(i // 400, dtype=np.int32),
                "boxes": np.full((i % 3, 4), i, np.float32),
                "wide": np.full((2, 1 + i // 900), i),
            }
            for i in range(1000)
        ]
        source = write("kinds", schema, rows)
        sluice.ray.write_mindrecord(sluice.ray.read_mindrecord(source), self.output)
        self.assertGreater(len(parts(self.output)), 1)
        self.assertTrue(exactly(parts(self.output)) == exactly([source]))
        again = sluice.ray.read_mindrecord(self.output, columns=["small"])
        self.assertEqual(again.sum("small"), -sum(range(1000)))
        self.assertEqual(again.sum("row"), 7 * sum(range(1000)))
        sluice.ray.write_mindrecord(again, FOLDER / "joined", rows_per_part=1000)
        self.assertEqual(len(parts(FOLDER / "joined")), 1)
        with self.assertRaisesRegex(FileExistsError, "a new or empty folder"):
            sluice.ray.write_mindrecord(again, self.output)

    def test_images_are_preprocessed_and_ranked_as_by_the_program(self):
        random = np.random.default_rng(0)
        rows = [
            {"file": png(random.integers(0, 256, (20 + i, 30, 3), np.uint8))} for i in range(40)
        ]
        data = write("images", {"file": {"type": "bytes"}}, rows)
        means = model(
            "means.onnx",
            """g (float[N,3,224,224] x) => (float[N,3] y) {
            y = ReduceMean<axes=[2,3], keepdims=0>(x) }""",
        )
        scores = sluice.ray.predict(
            sluice.ray.read_mindrecord(data), means, preprocess="imagenet", top_k=2
        )
        sluice.ray.write_mindrecord(scores, self.output)
        self.assert_as_one_process(means, data, "--preprocess=imagenet", "--top_k=2")

    def test_rows_of_differing_length_and_a_bad_row(self):
        lookup = model(
            "lookup.onnx",
            """g (int64[N,L] ids) => (float[N,L,2] y)
            <float[3,2] table = {1,2,3,4,5,6}> { y = Gather(table, ids) }""",
        )
        schema = {"words": {"type": "int64", "shape": [-1]}}
        rows = [{"words": np.arange(1 + i % 7) % 3} for i in range(50)]
        data = write("words", schema, rows)
        scores = sluice.ray.predict(sluice.ray.read_mindrecord(data), lookup, bind={"ids": "words"})
        sluice.ray.write_mindrecord(scores, self.output)
        self.assert_as_one_process(lookup, data)

        bad = sluice.ray.read_mindrecord(write("bad", schema, [*rows, {"words": np.int64([9])}]))
        with self.assertRaisesRegex(Exception, "row 50: "):
            sluice.ray.write_mindrecord(sluice.ray.predict(bad, lookup), FOLDER / "never")
        self.assertEqual(list(FOLDER.glob("never*")), [])

    def test_arrow_columns_of_other_kinds(self):
        predictor = sluice.ray.Predictor(
            model("neg.onnx", "g (float[N,1,2] x) => (float[N,1,2] y) { y = Neg(x) }")
        )
        others = {"when": pa.array([1], pa.timestamp("s")), "note": pa.array([None], pa.string())}
        kind = pa.array(["cat"]).dictionary_encode()
        result = predictor(pa.table({"x": [[[1.0, 2.0]]], "kind": kind, **others}))
        self.assertEqual(result.select(list(others)), pa.table(others))
        self.assertEqual(result["kind"].to_pylist(), ["cat"])
        self.assertEqual(np.ravel(result["y"].to_pylist()).tolist(), [-1, -2])
        with self.assertRaisesRegex(ValueError, 'column "x".*found a null'):
            predictor(pa.table({"x": [[[1.0, None]]]}))

    def test_a_worker_loads_the_model_once_and_keeps_to_its_cpus(self):
        class Reporter(sluice.ray.Predictor):
            def __call__(self, batch):
                super().__call__(batch)
                return {
                    "session": [f"{os.getpid()} {id(self._scorer)}"],
                    "threads": [self._threads],
                }

        rows = sluice.ray.read_mindrecord(digit_rows("few", 2000))
        for cpus, threads in [(0.5, 1), (2, 2)]:
            reports = rows.map_batches(
                Reporter,
                fn_constructor_args=[DIGITS],
                batch_format="pyarrow",
                compute=ray.data.ActorPoolStrategy(size=1),
                num_cpus=cpus,
            ).take_all()
            self.assertGreater(len(reports), 2)
            self.assertEqual({report["threads"] for report in reports}, {threads})
            self.assertEqual(len({report["session"] for report in reports}), 1)

    def test_zz_no_row_is_lost_or_doubled_when_a_node_is_killed(self):
        data = digit_rows("many", 30_000)
        visits = FOLDER / "visits"
        visits.mkdir()
        doomed = SECOND.node_id

        # The second node finishes a task, and hangs in a later one. The first dawdles until then.
        def stall(batch):
            node = ray.get_runtime_context().get_node_id()
            (visits / f"{node} {batch['row'][0]}").touch()
            if node == doomed and len(list(visits.glob(f"{doomed} *"))) > 2:
                (visits / "stalled").touch()
                time.sleep(600)
            if node != doomed and not (visits / "stalled").exists():
                time.sleep(1)
            return batch

        def kill():
            while not (visits / "stalled").exists():
                time.sleep(0.05)
            CLUSTER.remove_node(SECOND, allow_graceful=False)

        killer = threading.Thread(target=kill, daemon=True)
        killer.start()
        scores = sluice.ray.predict(sluice.ray.read_mindrecord(data), DIGITS, workers=1)
        staged = scores.map_batches(stall, batch_format="pyarrow", batch_size=500)
        sluice.ray.write_mindrecord(staged, self.output)
        killer.join(30)
        self.assertFalse(killer.is_alive(), f"the job ended before the kill: {os.listdir(visits)}")
        self.assertEqual(sum(node["Alive"] for node in ray.nodes()), 1)
        self.assert_as_one_process(DIGITS, data)
        self.assertIn("30000", program("record", "info", self.output).replace(",", ""))


if __name__ == "__main__":
    unittest.main()
