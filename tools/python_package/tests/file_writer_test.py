"""FileWriter, and what FileReader then gives."""

import pickle

import numpy as np
from records import SCHEMA, RecordsTest, plain, row

import sluice.mindrecord as mr


class FileWriterTest(RecordsTest):
    def read(self, name="rows"):
        return [plain(values) for values in mr.FileReader(self.folder / name).get_next()]

    def test_every_type_comes_back_from_many_pages(self):
        self.write(2000)
        rows = self.read()
        self.assertEqual(rows, [plain(row(i)) for i in range(2000)])
        kinds = {name: type(value) for name, value in plain(row(0)).items()}
        self.assertEqual({name: type(value) for name, value in rows[0].items()}, kinds)

    def test_shards_are_numbered(self):
        self.write(22, shards=11)
        names = sorted(path.name for path in self.folder.glob("*[0-9]"))
        self.assertEqual(names, [f"rows{i:02}" for i in range(11)])
        self.assertEqual([values["id"] for values in self.read("rows07")], list(range(22)))
        two = mr.FileReader([self.folder / "rows03", self.folder / "rows01"])
        self.assertEqual([values["id"] for values in two], [6, 7, 2, 3])

    def test_takes_other_forms_of_the_same_values(self):
        forms = {
            "id": np.int32(7),
            "label": np.array(1),
            "weight": np.float32(1.75),
            "name": np.array("猫7"),
            "data": bytearray([7, 0]),
            "box": np.asfortranarray(row(7)["box"]),
            "unknown": None,
        }
        self.write([row(7) | forms])
        self.assertEqual(self.read(), [plain(row(7))])

    def test_takes_the_rows_of_a_data_set(self):
        source = mr.MindDataset(self.write(name="source"), shuffle=False)
        self.write(list(source.create_dict_iterator()))
        self.assertEqual(self.read(), self.read("source"))

    def test_an_invalid_row_is_named_and_none_of_its_batch_is_written(self):
        writer = self.writer()
        writer.write_raw_data([row(0)])
        for name, value, found in [
            ("label", 2**31, "2147483648"),
            ("id", 2**63, "beyond 64 bits"),
            ("id", np.uint64(2**63), "beyond 64 bits"),
            ("id", 1.0, "float"),
            ("id", True, "bool"),
            ("id", np.True_, "bool"),
            ("id", np.timedelta64(1, "ns"), "timedelta64"),
            ("id", np.array([1]), "ndarray"),
            ("id", None, "NoneType"),
            ("score", 1, "int"),
            ("weight", 1e39, "1e+39"),
            ("name", b"a", "bytes"),
            ("name", "\udc80", "surrogates"),
            ("data", "a", "str"),
            ("data", np.zeros(1), "ndarray"),
            ("data", bytes(1 << 15), "larger page size"),
            ("box", np.zeros((2, 2)), "float64"),
            ("box", np.zeros(3, np.float32), "[3]"),
            ("tokens", [1], "list"),
            ("tokens", np.ma.array([1], np.int32, mask=[True]), "MaskedArray"),
        ]:
            with self.subTest(name=name, value=value):
                rows = [row(1), row(2) | {name: value}]
                parts = [f'rows: row 2: field "{name}": expected', "found", found]
                self.assert_fails(ValueError, parts, lambda: writer.write_raw_data(rows))  # noqa: B023
        self.assert_fails(
            ValueError, ['row 1: field "id"', "no such key"], lambda: writer.write_raw_data([{}])
        )
        self.assert_fails(
            ValueError, ["row 1: expected a dict"], lambda: writer.write_raw_data([1])
        )
        writer.commit()
        self.assertEqual(self.read(), [plain(row(0))])

    def test_refuses_bad_settings_at_once(self):
        def new():
            return mr.FileWriter(self.folder / "new")

        for kind, part, work in [
            (ValueError, "shard_num", lambda: mr.FileWriter("a", 0)),
            (ValueError, "a*b", lambda: mr.FileWriter("a*b")),
            (TypeError, "file_name", lambda: mr.FileWriter(None)),
            (TypeError, "overwrite", lambda: mr.FileWriter("a", 1, "yes")),
            (ValueError, "1000", lambda: new().set_page_size(1000)),
            (ValueError, "1000", lambda: new().set_header_size(1000)),
            (ValueError, "field", lambda: new().add_schema({})),
            (ValueError, "a b", lambda: new().add_schema({"a b": {"type": "int32"}})),
            (ValueError, "uint8", lambda: new().add_schema({"a": {"type": "uint8"}})),
            (ValueError, '"a"', lambda: new().add_schema({"a": "int32"})),
            (ValueError, '"a"', lambda: new().add_schema({"a": {"type": "bytes", "shape": [1]}})),
            (ValueError, "data", lambda: self.writer().add_index(["data"])),
            (ValueError, "other", lambda: self.writer().add_index(["other"])),
            (TypeError, "raw_data", lambda: self.writer().write_raw_data(row(0))),
            (RuntimeError, "one schema", lambda: self.writer().add_schema(SCHEMA)),
            (RuntimeError, "add_schema first", lambda: new().commit()),
            (FileNotFoundError, "new", lambda: mr.FileWriter.open_for_append(self.folder / "new")),
        ]:
            with self.subTest(part):
                self.assert_fails(kind, [part], work)
        self.assertEqual(list(self.folder.iterdir()), [])

    def test_calls_have_an_order(self):
        writer = self.writer()
        writer.write_raw_data([row(0)])
        self.assert_fails(RuntimeError, ["before"], lambda: writer.set_page_size(1 << 16))
        writer.commit()
        writer.commit()
        self.assert_fails(RuntimeError, ["open_for_append"], lambda: writer.write_raw_data([]))
        self.assertEqual(len(self.read()), 1)

    def test_appends(self):
        writer = mr.FileWriter.open_for_append(self.write(2))
        self.assert_fails(RuntimeError, ["add_schema"], lambda: writer.add_schema(SCHEMA))
        for i in (2, 3):
            writer.write_raw_data([row(i)])
            self.assertEqual(len(self.read()), i)
            writer.commit()
        self.assertEqual(self.read(), [plain(row(i)) for i in range(4)])

    def test_overwrites_only_when_told_and_only_at_commit(self):
        self.write(2)
        self.assert_fails(RuntimeError, ["overwrite"], lambda: self.write(3))
        self.writer(overwrite=True).write_raw_data([row(5)])
        self.assertEqual(len(self.read()), 2)
        self.write(0, overwrite=True)
        self.assertEqual(self.read(), [])


class FileReaderTest(RecordsTest):
    def setUp(self):
        super().setUp()
        self.reader = mr.FileReader(self.write(index=["label", "name", "weight"]), 1, ["id"])

    def test_describes_the_data_set(self):
        self.assertEqual((self.reader.schema(), self.reader.len()), (SCHEMA, 10))

    def test_get_next_goes_on_and_iter_starts_again(self):
        self.assertEqual([next(self.reader.get_next()) for _ in range(2)], [{"id": 0}, {"id": 1}])
        self.assertEqual([len(list(self.reader.get_next())) for _ in range(2)], [8, 0])
        self.assertEqual([len(list(self.reader)) for _ in range(2)], [10, 10])

    def test_gives_rows_by_number(self):
        for index, expected in [(3, 3), (-1, 9), (np.int64(4), 4), (np.array(5), 5)]:
            self.assertEqual(self.reader[index], {"id": expected})
        for index, expected in [([7, 7, -9], [7, 7, 1]), (slice(8, 99), [8, 9]), ([], [])]:
            self.assertEqual(self.reader[index], [{"id": i} for i in expected])
        for index in (10, -11, [0, 2**70]):
            self.assert_fails(IndexError, ["below 10"], lambda: self.reader[index])  # noqa: B023
        self.assertRaises(TypeError, lambda: self.reader[np.ones(10, bool)])

    def test_finds_rows_by_an_index_field(self):
        find = self.reader.find
        self.assertEqual(find("label", 1), [1, 4, 7])
        self.assertEqual([find("name", "猫3"), find("weight", 2), find("label", 9)], [[3], [8], []])
        self.assert_fails(ValueError, ['"id"', "label, name, weight"], lambda: find("id", 1))
        self.assert_fails(ValueError, ["label", "found str"], lambda: find("label", "1"))

    def test_can_be_pickled_until_it_is_closed(self):
        copy = pickle.loads(pickle.dumps(self.reader))
        self.reader.close()
        self.reader.close()
        self.assertEqual(copy[2], {"id": 2})
        for work in (
            self.reader.get_next,
            lambda: self.reader[0],
            lambda: pickle.dumps(self.reader),
        ):
            self.assertRaises(RuntimeError, work)
