"""Sluice reads the tables that pandas, pyarrow and NumPy write, and they read Sluice's."""

import base64
import datetime
import decimal
import gzip
import json
import struct
import tempfile
import unittest
import zlib
from pathlib import Path

import mindspore.dataset
import numpy as np
import onnx
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from google.protobuf import descriptor_pb2, message_factory

from tests.interop.program import sluice

RANDOM = np.random.default_rng(1)


def in_base64(data):
    return base64.b64encode(data).decode()


def example_class():
    """tf.train.Example, so that protobuf itself does the encoding."""
    field = descriptor_pb2.FieldDescriptorProto
    one, many = field.LABEL_OPTIONAL, field.LABEL_REPEATED
    messages = {
        "Bytes": [("value", many, field.TYPE_BYTES)],
        "Floats": [("value", many, field.TYPE_FLOAT)],
        "Integers": [("value", many, field.TYPE_INT64)],
        "Feature": [("bytes", one, "Bytes"), ("floats", one, "Floats"), ("ints", one, "Integers")],
        "Entry": [("key", one, field.TYPE_STRING), ("value", one, "Feature")],
        "Features": [("feature", many, "Entry")],
        "Example": [("features", one, "Features")],
    }
    file = descriptor_pb2.FileDescriptorProto(name="check", package="check", syntax="proto3")
    for name, fields in messages.items():
        message = file.message_type.add(name=name)
        for number, (member, label, kind) in enumerate(fields, 1):
            typed = {"type_name": kind} if isinstance(kind, str) else {"type": kind}
            message.field.add(name=member, number=number, label=label, **typed)
    return message_factory.GetMessages([file])["check.Example"]


def with_checksum(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    crc ^= 0xFFFFFFFF
    return data + struct.pack("<I", ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF)


class TablesCheck(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def convert(self, path, *flags):
        """Returns the types and the values of the data set made from `path`, by column."""
        output = self.folder / "out.mindrecord"
        report = sluice("record", "create", path, f"--output={output}", "--overwrite", *flags)
        types = dict(line.split()[1:] for line in report.splitlines() if line.startswith("Column"))
        rows = [json.loads(line) for line in sluice("record", "cat", output).splitlines()]
        return {name: (kind, [row[name] for row in rows]) for name, kind in types.items()}

    def test_text_from_pandas(self):
        columns = {
            "big": ("int64", [2**63 - 1, -(2**53) - 1, 0]),
            "flag": ("int32", [True, False, True]),
            "gap": ("float64", [1.5, None, 3.0]),
            "real": ("float64", [0.125, -1234.5, 1e-5]),
            "text": ("string", ['a, "b"; c', "two\nlines", "Noë"]),
            "vector": ("float64[-1]", [[1.5, 2.0], [], [3.0]]),
            "zip": ("string", ["00501", "10001", "99950"]),
        }
        frame = pd.DataFrame({name: values for name, (_, values) in columns.items()})
        columns["gap"][1][1] = "NaN"
        for name, options, flags in [
            ("t.csv", {}, []),
            ("t.csv.gz", {"lineterminator": "\r\n", "encoding": "utf-8-sig"}, []),
            ("t.csv", {"sep": ";", "decimal": ","}, []),
            ("t.csv", {"quoting": 1, "na_rep": "NA"}, []),
            ("t.tsv", {"sep": "\t", "encoding": "utf-16"}, ["--encoding=utf-16"]),
            ("t.csv", {"encoding": "cp1252"}, ["--encoding=windows-1252"]),
        ]:
            with self.subTest(name=name, **options):
                frame.to_csv(self.folder / name, index=False, **options)
                self.assertEqual(self.convert(self.folder / name, *flags), columns)
        frame.to_json(self.folder / "t.jsonl.gz", orient="records", lines=True)
        self.assertEqual(self.convert(self.folder / "t.jsonl.gz"), columns)

    def test_doubles_keep_every_bit(self):
        numbers = RANDOM.integers(0, 0x7FF << 52, 5000).view(np.float64)
        pd.DataFrame({"x": numbers}).to_csv(self.folder / "t.csv", index=False)
        np.savetxt(self.folder / "u.csv", numbers, header="x")
        for name in "t.csv", "u.csv":
            self.assertEqual(self.convert(self.folder / name), {"x": ("float64", numbers.tolist())})

    def test_parquet_types(self):
        moment = datetime.datetime(2024, 1, 2, 3, 4, 5, tzinfo=datetime.UTC)
        cents = [decimal.Decimal("1.25"), decimal.Decimal("-0.10")]
        grid = [[[1, 2], [3, 4]], [[5, 6]]]
        floats = pa.list_(pa.float32())
        # What is written, and its type; what it becomes, and its values if they differ.
        cases = [
            ([-128, 127], pa.int8(), "int32", None),
            ([0, 2**32 - 1], pa.uint32(), "int64", None),
            ([1, 2**64 - 1], pa.uint64(), "string", ["1", str(2**64 - 1)]),
            ([1, None], pa.int32(), "float64", [1.0, "NaN"]),
            ([2**53 + 1, None], pa.int64(), "string", [str(2**53 + 1), ""]),
            (np.array([0.5, -2], np.float16), pa.float16(), "float32", [0.5, -2]),
            ([0.1, None], pa.float32(), "float32", [0.1, "NaN"]),
            ([True, False], pa.bool_(), "int32", None),
            (["007", None], pa.string(), "string", ["007", ""]),
            (["é", "b"], pa.large_string(), "string", None),
            (["é", "b" * 20], pa.string_view(), "string", None),
            (["x", "y"], pa.dictionary(pa.int8(), pa.string()), "string", None),
            ([b"hi", b"\0\xff"], pa.binary(), "bytes", ["aGk=", "AP8="]),
            ([b"hi", b"\0\xff"], pa.binary(2), "bytes", ["aGk=", "AP8="]),
            ([moment.date(), None], pa.date32(), "string", ["2024-01-02", ""]),
            ([moment.time(), None], pa.time32("ms"), "string", ["03:04:05.000", ""]),
            ([moment, None], pa.timestamp("ms"), "string", ["2024-01-02T03:04:05.000", ""]),
            (
                [moment, None],
                pa.timestamp("ms", "Asia/Tokyo"),
                "string",
                ["2024-01-02T03:04:05.000Z", ""],
            ),
            ([1500, -1], pa.duration("ms"), "int64", None),
            (cents, pa.decimal128(9, 2), "float64", [1.25, -0.1]),
            (cents, pa.decimal128(30, 2), "string", ["1.25", "-0.10"]),
            ([[1, 2], [3, 4]], pa.list_(pa.float32(), 2), "float32[2]", None),
            (grid, pa.large_list(pa.list_(pa.uint8())), "int32[-1,2]", None),
            ([[0.5, None], [1, 2]], floats, "float32[2]", [[0.5, "NaN"], [1, 2]]),
            ([[], [[0.5]]], pa.list_(floats), "float32[-1,1]", None),
            ([[1, None], [2]], pa.list_(pa.int16()), "float64[-1]", [[1, "NaN"], [2]]),
            ([[True], [False]], pa.list_(pa.bool_()), "int32[1]", None),
            ([[[1], [2, 3]], []], pa.list_(floats), "string", ["[[1.0],[2.0,3.0]]", "[]"]),
            ([["a", None], []], pa.list_(pa.string()), "string", ['["a",null]', "[]"]),
            (
                [[("k", 1)], []],
                pa.map_(pa.string(), pa.int8()),
                "string",
                ['[{"key":"k","value":1}]', "[]"],
            ),
            ([None, None], pa.null(), "string", ["", ""]),
        ]
        table = {f"c{i}": pa.array(values, kind) for i, (values, kind, *_) in enumerate(cases)}
        table["image"] = pa.array([{"bytes": b"hi", "size": {"w": 3}}, None])
        pq.write_table(pa.table(table), self.folder / "t.parquet")
        found = self.convert(self.folder / "t.parquet")
        for i, (values, kind, expected_type, expected) in enumerate(cases):
            with self.subTest(kind):
                self.assertEqual(found[f"c{i}"], (expected_type, expected or values))
        self.assertEqual(found["image_bytes"], ("bytes", ["aGk=", ""]))
        self.assertEqual(found["image_size_w"], ("float64", [3, "NaN"]))
        chosen = self.convert(self.folder / "t.parquet", "--columns=image.size.w,c0")
        self.assertEqual(chosen, {name: found[name] for name in ("c0", "image_size_w")})

    def test_parquet_row_groups_and_codecs(self):
        vectors = [RANDOM.random(i % 7).tolist() for i in range(5000)]
        frame = pd.DataFrame({"n": range(5000), "v": vectors})
        expected = {"n": ("int64", list(range(5000))), "v": ("float64[-1]", vectors)}
        for codec in "none", "snappy", "gzip", "zstd", "lz4", "brotli":
            with self.subTest(codec):
                frame.to_parquet(self.folder / "t.parquet", compression=codec, row_group_size=1500)
                self.assertEqual(self.convert(self.folder / "t.parquet"), expected)

    def test_npy(self):
        numbers = RANDOM.integers(0, 100, (7, 3, 2))
        for dtype, kind in ("u1", "int32"), (">i8", "int64"), ("f2", "float32"), ("f8", "float64"):
            for order in "CF":
                with self.subTest(dtype=dtype, order=order):
                    np.save(self.folder / "t.npy", numbers.astype(dtype, order))
                    expected = {"data": (f"{kind}[3,2]", numbers.tolist())}
                    self.assertEqual(self.convert(self.folder / "t.npy"), expected)

    def test_tfrecord(self):
        example = example_class()
        images = [b"\xff" + RANDOM.bytes(i * 9) for i in range(30)]
        ids = [RANDOM.integers(-(2**63), 2**63, i % 4).tolist() for i in range(30)]
        data = b""
        for i in range(30):
            features = {
                "image": {"bytes": {"value": [images[i]]}},
                "name": {"bytes": {"value": [f"é{i}".encode()]}},
                "ids": {"ints": {"value": ids[i]}},
                "score": {"floats": {"value": [i / 4]}},
            }
            entries = [{"key": key, "value": value} for key, value in features.items()]
            record = example(features={"feature": entries}).SerializeToString()
            data += with_checksum(struct.pack("<Q", len(record))) + with_checksum(record)
        expected = {
            "ids": ("int64[-1]", ids),
            "image": ("bytes", [in_base64(image) for image in images]),
            "name": ("string", [f"é{i}" for i in range(30)]),
            "score": ("float32", [i / 4 for i in range(30)]),
        }
        path = self.folder / "t.tfrecord"
        for stored in gzip.compress(data), zlib.compress(data), data:
            path.write_bytes(stored)
            self.assertEqual(self.convert(path), expected)

        # MindSpore's reader vouches that this is TFRecord.
        dataset = mindspore.dataset.TFRecordDataset(str(path), columns_list=["ids"], shuffle=False)
        rows = dataset.create_tuple_iterator(num_epochs=1, output_numpy=True)
        self.assertEqual([row[0].tolist() for row in rows], ids)

    def test_pandas_reads_what_run_writes(self):
        model = onnx.parser.parse_model("""
            <ir_version: 10, opset_import: ["" : 21]>
            negate (double[n] x) => (double[n] y) { y = Neg(x) }""")
        onnx.save(model, self.folder / "model.onnx")
        x = RANDOM.integers(0, 0x7FF << 52, 300).view(np.float64)
        names = [f'a, "{i}"\né' for i in range(300)]
        pd.DataFrame({"name": names, "x": x}).to_parquet(self.folder / "in.parquet")
        for name, read in [
            ("t.csv", lambda path: pd.read_csv(path, float_precision="round_trip")),
            ("t.parquet", lambda path: pd.read_parquet(path, page_checksum_verification=True)),
        ]:
            with self.subTest(name):
                data, output = self.folder / "in.parquet", self.folder / name
                sluice("run", self.folder / "model.onnx", f"--data={data}", f"--output={output}")
                frame = read(output)
                self.assertEqual(frame["name"].tolist(), names)
                self.assertEqual(frame["y"].tolist(), (-x).tolist())


if __name__ == "__main__":
    unittest.main()
