"""What MindDataset refuses: MindSpore's words, then the cause, then the fix."""

import os
import shutil
import sqlite3
import struct
from pathlib import Path
from unittest import mock

from records import RecordsTest, ids, row

import sluice.mindrecord as mr

INIT_FAILED = "MindRecordOp init failed"


class RecordErrorsTest(RecordsTest):
    def setUp(self):
        super().setUp()
        self.path = self.write(index=["label"])

    def assert_refused(self, kind, *parts, files=None, **arguments):
        self.assert_fails(kind, parts, lambda: mr.MindDataset(files or self.path, **arguments))

    def assert_unreadable(self, *parts, files=None, **arguments):
        dataset = mr.MindDataset(files or self.path, **arguments)
        for use in (dataset.get_dataset_size, lambda: next(dataset.create_dict_iterator())):
            self.assert_fails(RuntimeError, parts, use)

    def edit_index(self, statement):
        with sqlite3.connect(self.path + ".db") as index:
            index.execute(statement)
        index.close()

    def test_columns_that_are_not_a_list(self):
        self.assert_refused(TypeError, "columns_list", "a list", "found str", columns_list="id")
        self.assert_refused(ValueError, "columns_list", '"id" again', columns_list=["id", "id"])

    def test_a_worker_count_that_is_not_a_positive_integer(self):
        for kind, count in [(TypeError, "4"), (TypeError, 2.0), (TypeError, True), (ValueError, 0)]:
            self.assert_refused(kind, "num_parallel_workers: expected", num_parallel_workers=count)

    def test_a_missing_data_file(self):
        words = "does not exist or permission denied"
        gone = self.path + "x"
        for files in (gone, [self.path, gone]):
            self.assert_refused(ValueError, gone, words, "No such", "check the path", files=files)
        self.assert_refused(ValueError, words, "folder", "check the path", files=self.folder)
        first = self.write(name="part", shards=2)
        self.assert_refused(ValueError, words, f"such as {first}", files=first[:-1])
        os.remove(first[:-1] + "1")
        self.assert_refused(ValueError, words, "part1", "Put it back", files=first)

    def test_an_unreadable_data_file(self):
        os.chmod(self.path, 0)
        if os.geteuid() == 0:  # Who can read any file.
            self.enterContext(mock.patch("os.access", return_value=False))
        parts = "does not exist or permission denied", "Permission denied", "its permissions"
        self.assert_refused(ValueError, *parts)

    def test_a_sampler_with_what_it_decides_itself(self):
        for name, arguments, fix in [
            ("shuffle", {"shuffle": True}, "leave shuffle out"),
            ("shuffle", {"shuffle": False}, "leave shuffle out"),
            ("sharding", {"num_shards": 2, "shard_id": 0}, "DistributedSampler"),
            ("sharding", {"num_shards": 2}, "DistributedSampler"),
            ("num_samples", {"num_samples": 2}, "give num_samples to the sampler"),
        ]:
            words = f"sampler and {name} cannot be specified at the same time."
            self.assert_refused(RuntimeError, words, fix, sampler=mr.PKSampler(2), **arguments)

    def test_a_shard_outside_the_shards(self):
        words = "Input shard_id is not within the required interval of (0 to 4)."
        for shard in (-1, 5):
            parts = words, f"shard_id={shard}", "rank"
            self.assert_refused(ValueError, *parts, num_shards=5, shard_id=shard)
        self.assert_fails(ValueError, [words], lambda: mr.DistributedSampler(5, 5))

    def test_half_of_the_sharding(self):
        self.assert_refused(RuntimeError, "requires shard_id", "rank", num_shards=2)
        self.assert_refused(RuntimeError, "but num_shards is not", "processes", shard_id=0)
        self.assert_refused(ValueError, "num_shards", "at least 1", num_shards=0, shard_id=0)

    def test_no_samples(self):
        words = "num_samples should be a positive integer value, but got num_samples=0"
        self.assert_refused(ValueError, words, "pass None", num_samples=0)
        self.assert_fails(ValueError, [words], lambda: mr.RandomSampler(num_samples=0))

    def test_samples_of_a_shuffle_by_file(self):
        for mode in (mr.Shuffle.FILES, mr.Shuffle.INFILE):
            parts = "'num_samples' cannot be specified", "Shuffle.GLOBAL"
            self.assert_refused(ValueError, *parts, shuffle=mode, num_samples=2)

    def test_not_a_mindrecord_file(self):
        for content, cause in [
            (b"dummy", "not a MindRecord file"),
            (struct.pack("<Q", (128 << 20) + 1) + b"{}", "not a MindRecord file"),
            (struct.pack("<Q", 100) + b"{}", "100"),
            (struct.pack("<Q", 2) + b"{]", "JSON"),
        ]:
            with self.subTest(cause):
                Path(self.path).write_bytes(content)
                self.assert_unreadable(
                    INIT_FAILED, self.path, cause, "; name MindRecord data files"
                )

    def test_a_missing_index(self):
        os.remove(self.path + ".db")
        self.assert_unreadable(INIT_FAILED, "rows.db", "sluice record repair")

    def test_an_index_without_the_name_of_its_shard(self):
        for statement in ("UPDATE SHARD_NAME SET NAME = 'other'", "DROP TABLE SHARD_NAME"):
            self.edit_index(statement)
            self.assert_unreadable(INIT_FAILED, "rows.db", "sluice record repair")

    def test_a_renamed_shard(self):
        for suffix in ("", ".db"):
            shutil.move(self.path + suffix, f"{self.path}2{suffix}")
        self.assert_unreadable(INIT_FAILED, "rows2", "sluice record repair", files=self.path + "2")

    def test_an_index_with_another_number_of_rows(self):
        self.edit_index("DELETE FROM INDEXES WHERE ROW_ID = 9")
        self.assert_unreadable(INIT_FAILED, "10", "9", "sluice record repair")

    def test_files_that_differ(self):
        for name, settings, cause in [
            ("a", {"schema": {"label": {"type": "int32"}}}, "label int32"),
            ("b", {"page_size": 1 << 16, "index": ["label"]}, "65536"),
            ("c", {"index": ["id"]}, "index"),
        ]:
            with self.subTest(cause):
                files = [self.path, self.write(name=name, **settings)]
                self.assert_unreadable(INIT_FAILED, files[1], cause, "of one layout", files=files)

    def test_a_column_that_is_not_in_the_schema(self):
        self.assert_unreadable(
            INIT_FAILED, '"lable"', "choose from", "label", columns_list=["lable"]
        )

    def test_classes_that_are_not_an_index_field(self):
        parts = "MindRecordOp launch failed", '"id" is not an index field', "label", "add_index"
        self.assert_unreadable(*parts, sampler=mr.PKSampler(2, class_column="id"))

    def test_padding(self):
        good = {"columns_list": ["id"], "padded_sample": {"id": -1}, "num_padded": 2}
        for kind, change, *parts in [
            (RuntimeError, {"num_padded": None}, "requires num_padded", "pass 0 or more"),
            (RuntimeError, {"padded_sample": None}, "but padded_sample is not", "pass one"),
            (RuntimeError, {"columns_list": None}, "requires columns_list", "list the columns"),
            (ValueError, {"num_padded": -1}, "num_padded=-1", "0 or more"),
            (ValueError, {"columns_list": ["id", "name"]}, "cannot match columns_list", "name"),
        ]:
            self.assert_refused(kind, *parts, **good | change)
        self.assert_unreadable(
            "num_padded", "divide among 5", "10 and 2", **good, num_shards=5, shard_id=0
        )
        self.assert_unreadable(
            "padded_sample", '"id"', "str", **good | {"padded_sample": {"id": ""}}
        )

    def test_what_cannot_be_honoured_is_refused_by_name(self):
        self.assert_refused(NotImplementedError, "cache", cache=object())
        self.assert_refused(ValueError, "sampler", "SubsetSampler", sampler=[1, 2])
        dataset = mr.MindDataset(self.path)
        for name, work in [
            ("per_batch_map", lambda: dataset.batch(2, per_batch_map=print)),
            ("batch_size", lambda: dataset.batch(lambda info: 2)),
            ("batch_size", lambda: dataset.batch(2).batch(2)),
            ("num_class", lambda: mr.PKSampler(2, 3)),
            ("operator", lambda: mr.FileReader(self.path, operator=[])),
        ]:
            self.assert_fails(NotImplementedError, [name], work)

    def test_a_damaged_row_is_named_and_the_rest_follow(self):
        content = Path(self.path).read_bytes()
        Path(self.path).write_bytes(content.replace(row(4)["name"].encode(), "猫x".encode()))
        rows = mr.MindDataset(self.path, ["id"], shuffle=False).create_tuple_iterator()
        self.assertEqual(ids(next(rows) for _ in range(4)), [0, 1, 2, 3])
        self.assert_fails(ValueError, [f"{self.path}: row 4", "checksum"], lambda: next(rows))
        self.assertEqual(ids(rows), [5, 6, 7, 8, 9])
