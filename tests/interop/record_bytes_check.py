"""Given the same batches, Sluice and MindSpore write the same data files and the same indexes."""

import contextlib
import shutil
import sqlite3
import tempfile
import unittest
from pathlib import Path

import mindspore.mindrecord
import numpy as np

from tests.interop.program import sluice as run_program
from tests.interop.record_values import FIELDS_WITHOUT_SHAPE, integers
from tools.python_package.built import sluice

THEIRS, OURS = mindspore.mindrecord, sluice.mindrecord

FIELDS = FIELDS_WITHOUT_SHAPE | {
    "a_i32": {"type": "int32", "shape": [-1]},
    "a_i64": {"type": "int64", "shape": [-1, 2]},
    "a_f32": {"type": "float32", "shape": [3]},
}


def random_rows(rng, count, names):
    makers = {
        "i32": lambda: int(integers(rng, np.int32, 1)[0]),
        "i64": lambda: int(integers(rng, np.int64, 1)[0]),
        "f32": lambda: float(rng.choice([rng.random(), 0.5, 3.0])),
        "f64": lambda: float(rng.choice([rng.random(), -0.25, 1e300])),
        "text": lambda: "é" * int(rng.integers(0, 900)),
        "blob": lambda: rng.bytes(rng.integers(1, 6000)),
        "a_i32": lambda: integers(rng, np.int32, rng.integers(1, 30)),
        "a_i64": lambda: integers(rng, np.int64, (rng.integers(1, 30), 2)),
        "a_f32": lambda: rng.random(3, np.float32),
    }
    return [{name: makers[name]() for name in names} for _ in range(count)]


def index_rows(path):
    with contextlib.closing(sqlite3.connect(path)) as database:
        queries = ("INDEXES ORDER BY ROW_ID", "SHARD_NAME", "pragma_table_info('INDEXES')")
        return [database.execute(f"SELECT * FROM {query}").fetchall() for query in queries]


def write(library, folder, sessions, shards):
    folder.mkdir()
    for number, batches in enumerate(sessions):
        if number == 0:
            writer = library.FileWriter(str(folder / "data"), shards)
            writer.set_header_size(1 << 16)
            writer.set_page_size(1 << 15)
            writer.add_schema({name: FIELDS[name] for name in batches[0][0]}, 'a "note"\n, é')
        else:
            writer = library.FileWriter.open_for_append(str(min(folder.iterdir())))
        for batch in batches:
            writer.write_raw_data(batch)
        writer.commit()


class BytesCheck(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def assert_same(self, ours, theirs):
        names = sorted(file.name for file in theirs.iterdir())
        self.assertEqual(sorted(file.name for file in ours.iterdir()), names)
        for name in names:
            read = index_rows if name.endswith(".db") else Path.read_bytes
            self.assertTrue(read(ours / name) == read(theirs / name), name)

    def test_random_batches(self):
        choices = (list(FIELDS), ["text", "i64"], ["text", "blob"], ["blob"], ["a_i64"])
        for seed in range(20):
            with self.subTest(seed=seed):
                rng = np.random.default_rng(seed)
                # MindSpore deals at random the rows that do not divide among the shards.
                shards, names = int(rng.choice([1, 1, 3])), choices[seed % len(choices)]
                sessions = [
                    [random_rows(rng, shards * rng.choice([1, 4, 50]), names) for _ in range(8)]
                    for _ in range(rng.integers(1, 4))
                ]
                ours, theirs = self.folder / f"ours{seed}", self.folder / f"theirs{seed}"
                write(OURS, ours, sessions, shards)
                write(THEIRS, theirs, sessions, shards)
                self.assert_same(ours, theirs)

    def test_repair_gives_back_what_mindspore_wrote(self):
        theirs, copy = self.folder / "theirs", self.folder / "copy"
        write(THEIRS, theirs, [[random_rows(np.random.default_rng(0), 200, FIELDS)]], 2)
        shutil.copytree(theirs, copy)
        self.assertIn("Nothing to repair", run_program("record", "repair", str(copy / "data0")))
        for old, new in (("data", "other"), ("other", "data")):
            for number in "01":
                (copy / f"{old}{number}").rename(copy / f"{new}{number}")
                (copy / f"{old}{number}.db").unlink()
            run_program("record", "repair", str(copy / f"{new}0"))
            self.assertEqual(THEIRS.FileReader(str(copy / f"{new}1")).len(), 200)
        self.assert_same(copy, theirs)


if __name__ == "__main__":
    unittest.main()
