"""MindSpore and Sluice read each other's files alike, and a script runs under either."""

import base64
import hashlib
import itertools
import json
import shutil
import tempfile
import unittest
from pathlib import Path

import mindspore.dataset
import mindspore.mindrecord
import numpy as np

from tests.interop.program import SHARED_DATA
from tests.interop.program import sluice as run_program
from tests.interop.record_values import FIELDS_WITHOUT_SHAPE, integers
from tools.python_package.built import sluice

THEIRS, OURS = mindspore.mindrecord, sluice.mindrecord

SAMPLES = (
    "imagenet_v2/imagenet.mindrecord0",
    "arrays_v2/aclImdb.mindrecord0",
    "graph_sns_v3/sns",
    "graph_floats_v3/testdata",
    "graph_early_v3/testdata",
)

SCHEMA = FIELDS_WITHOUT_SHAPE | {
    "a_i32": {"type": "int32", "shape": [-1]},
    "a_i64": {"type": "int64", "shape": [2, -1]},
    "a_f32": {"type": "float32", "shape": [3, 2]},
    "a_f64": {"type": "float64", "shape": [-1, 2]},
}
SMALLEST_PAGE = 32 << 10


def random_rows(count, names=SCHEMA, seed=0):
    rng = np.random.default_rng(seed)
    rows = [
        {
            "i32": int(integers(rng, np.int32, 1)[0]),
            "i64": int(integers(rng, np.int64, 1)[0]),
            "f32": rng.normal(),
            # MindSpore stores in four bytes what float32 holds exactly.
            "f64": rng.normal() if index % 2 else index / 4,
            "text": f'{index} "猫"\\\n\u2028' * int(rng.integers(0, 20)),
            "blob": rng.bytes(rng.integers(1, 600)),
            "a_i32": integers(rng, np.int32, rng.integers(1, 10)),
            "a_i64": integers(rng, np.int64, (2, rng.integers(1, 10))),
            "a_f32": rng.standard_normal((3, 2), np.float32),
            "a_f64": rng.standard_normal((rng.integers(1, 4), 2)),
        }
        for index in range(count)
    ]
    return [{name: row[name] for name in names} for row in rows]


def comparable(value, column):
    if column["type"] == "bytes":
        return base64.b64decode(value) if isinstance(value, str) else bytes(memoryview(value))
    if column["type"] == "string":
        return str(value)
    array = np.array(value, column["type"])
    return array.shape, array.tobytes()


SCRIPT = """
writer = FileWriter(file_name=path, shard_num=2, overwrite=True)
writer.add_schema({"file_name": {"type": "string"}, "label": {"type": "int32"},
                   "data": {"type": "bytes"}, "mask": {"type": "int64", "shape": [-1, 2]}}, "demo")
writer.add_index(["file_name", "label"])
rows = [{"file_name": f"{i}.jpg", "label": i, "data": b"x" * (i + 1), "mask": np.arange(4) * i}
        for i in range(12)]
writer.write_raw_data(rows)
writer.commit()

reader = FileReader(file_name=path + "0", num_consumer=2, columns=["label", "mask", "data"])
show(reader.len(), reader.schema(), *reader.get_next())
reader.close()

ds.config.set_seed(58)
dataset = ds.MindDataset(dataset_files=path + "1", num_parallel_workers=2)
show(dataset.get_dataset_size(), dataset.get_col_names(), dataset.output_shapes())
show(dataset.output_types(), dataset[3])
iterator = dataset.create_dict_iterator(num_epochs=2, output_numpy=True)
for epoch in range(2):
    show(*iterator)
for drop_remainder in (False, True):
    batches = ds.MindDataset(path + "0").batch(5, drop_remainder)
    show(len(batches), batches.get_batch_size(), *batches.create_tuple_iterator(output_numpy=True))
for mask, label in ds.MindDataset([path + "1"], ["mask", "label"], shuffle=ds.Shuffle.INFILE):
    show(mask.asnumpy(), label.shape, int(label))

padded = ds.MindDataset(path + "0", list(rows[0]), 1, False, 5, 4, None, rows[1] | {"label": -1}, 3)
show(*padded.create_tuple_iterator(["label", "file_name", "data"], 1, True))
for sampler in (ds.SequentialSampler(2, 3), ds.RandomSampler(), ds.SubsetSampler([5, 1]),
                ds.SubsetRandomSampler([0, 3, 4, 9]), ds.DistributedSampler(3, 1)):
    dataset = ds.MindDataset(path + "0", ["label"], sampler=sampler)
    show([row["label"].asnumpy() for row in dataset.create_dict_iterator(1)])
"""


def describe(value):
    """With its types and shapes."""
    if isinstance(value, dict):
        return {key: describe(item) for key, item in value.items()}
    if isinstance(value, list):
        return [describe(item) for item in value]
    if isinstance(value, np.ndarray):
        return type(value), value.dtype.str, value.shape, value.tobytes()
    return type(value), value


def read_files(library, path):
    reader = library.FileReader(path, num_consumer=1)
    try:
        return list(reader.get_next())
    finally:
        reader.close()


def read_data_set(library, path, columns=None):
    dataset = library.MindDataset(path, columns, 1, shuffle=False)
    return list(dataset.create_dict_iterator(num_epochs=1, output_numpy=True))


class Check(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, library, batches, shards=1, page_size=SMALLEST_PAGE):
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        writer = library.FileWriter(str(folder / "data"), shard_num=shards)
        if page_size:
            writer.set_header_size(1 << 16)
            writer.set_page_size(page_size)
        writer.add_schema({name: SCHEMA[name] for name in batches[0][0]})
        for batch in batches:
            writer.write_raw_data(batch)
        writer.commit()
        return str(min(folder.glob("data*")))

    def check(self, path, written=None):
        """All readers agree, with each other and with the rows given to the writer."""
        info = json.loads(run_program("record", "info", path, "--json"))

        def values(rows):
            self.assertEqual({len(row) for row in rows}, {len(info["columns"])})
            return [[comparable(row[c["name"]], c) for c in info["columns"]] for row in rows]

        def assert_same(rows, others):
            for index, (row, other) in enumerate(zip(rows, others, strict=True)):
                self.assertEqual(row, other, f"row {index}")

        expected = values(read_files(THEIRS, path))
        self.assertEqual(len(expected), info["rows"])
        printed = [json.loads(line) for line in run_program("record", "cat", path).splitlines()]
        assert_same(values(printed), expected)
        assert_same(values(read_files(OURS, path)), expected)
        if written:
            assert_same(*(map(describe, read_data_set(m, path)) for m in (OURS, mindspore.dataset)))
            # With several shards, MindSpore deals the odd rows of a batch at random.
            arrange = sorted if len(info["shards"]) > 1 else list
            assert_same(arrange(values(written)), arrange(expected))
        return info


class FilesCheck(Check):
    def check_both_ways(self, batches, **settings):
        """Returns the description of the files of each writer."""
        rows = list(itertools.chain(*batches))
        return [self.check(self.write(m, batches, **settings), rows) for m in (THEIRS, OURS)]

    @unittest.skipUnless(SHARED_DATA.is_dir(), f"{SHARED_DATA} does not exist")
    def test_samples_of_earlier_releases(self):
        # A copy, so that MindSpore can change nothing among the originals.
        copy = self.folder / "samples"
        shutil.copytree(SHARED_DATA / "mindrecord", copy, copy_function=shutil.copyfile)
        for sample in SAMPLES:
            with self.subTest(sample):
                self.check(str(copy / sample))

    def test_every_type_at_the_default_sizes(self):
        self.check_both_ways([random_rows(50)], page_size=None)

    def test_many_row_groups_from_uneven_batches(self):
        self.check_both_ways([random_rows(n, seed=n) for n in (1, 70, 300, 2, 45, 46, 500, 33)])

    def test_scalars_alone_with_groups_moved_between_raw_pages(self):
        self.check_both_ways([random_rows(90, ["i64", "text"], seed) for seed in range(12)])

    def test_one_blob_field_alone(self):
        for name in ("a_i64", "blob"):
            self.check_both_ways([random_rows(1000, [name])])

    def test_many_shards(self):
        for info in self.check_both_ways([random_rows(700), random_rows(5, seed=1)], shards=11):
            self.assertEqual((len(info["shards"]), info["rows"]), (11, 705))

    def test_shards_without_rows(self):
        for info in self.check_both_ways([random_rows(2)], shards=4):
            self.assertEqual(sorted(shard["rows"] for shard in info["shards"]), [0, 0, 1, 1])

    def test_appends_by_either_side(self):
        for shards, (one, other) in itertools.product((1, 3), [(THEIRS, OURS), (OURS, THEIRS)]):
            with self.subTest(shards=shards, first=one.__name__):
                rows = random_rows(100)
                path = self.write(one, [rows], shards)
                for seed, library in enumerate((one, other, one), 1):
                    writer = library.FileWriter.open_for_append(path)
                    writer.write_raw_data(more := random_rows(70, seed=seed))
                    writer.commit()
                    rows += more
                    self.check(path, rows)
                run_program("record", "verify", path)

    def test_columns_that_mindspore_takes_from_the_index(self):
        rows, columns = random_rows(300), ["i32", "i64", "f32", "f64", "text"]
        paths = [self.write(library, [rows]) for library in (THEIRS, OURS)]
        self.assertEqual(*(describe(read_data_set(mindspore.dataset, p, columns)) for p in paths))


class RefusalCheck(Check):
    def assert_refused(self, path, word):
        for work in (
            OURS.FileReader,
            OURS.FileWriter.open_for_append,
            lambda p: read_data_set(OURS, p),
        ):
            self.assertRaisesRegex(RuntimeError, word, work, path)
        self.assertRaisesRegex(AssertionError, word, run_program, "record", "cat", path)

    def test_encrypted_files(self):
        THEIRS.set_enc_key("0123456789abcdef")
        try:
            path = self.write(THEIRS, [random_rows(5)])
        finally:
            THEIRS.set_enc_key(None)
        self.assert_refused(path, "encrypted")

    def test_hashed_files(self):
        # Only MindSpore 2.3 and 2.4 add this trailer.
        path = self.write(THEIRS, [random_rows(5)])
        for file in (Path(path), Path(path + ".db")):
            content = file.read_bytes()
            file.write_bytes(content + hashlib.sha256(content).digest() + b"\0\0\0\x20HASH")
        self.assert_refused(path, "hashed")


class ScriptCheck(Check):
    def run_script(self, name, imports):
        shown = []
        names = {"np": np, "path": str(self.folder / name), "show": lambda *x: shown.extend(x)}
        exec(imports + SCRIPT, names)
        return describe(shown)

    def test_a_script_moves_over_by_changing_its_imports(self):
        imports = "from {} import FileReader, FileWriter\nimport {} as ds".format
        theirs = self.run_script("theirs", imports("mindspore.mindrecord", "mindspore.dataset"))
        ours = self.run_script("ours", imports("sluice.mindrecord", "sluice.mindrecord"))
        for index, (own, peer) in enumerate(zip(ours, theirs, strict=True)):
            self.assertEqual(own, peer, f"value {index}")


if __name__ == "__main__":
    unittest.main()
