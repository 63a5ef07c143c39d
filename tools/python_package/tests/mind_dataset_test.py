"""MindDataset's values, orders, batches and positions."""

import itertools
import json
import os
import pickle
from unittest import mock

import numpy as np
from records import SCHEMA, RecordsTest, ids, plain, row

import sluice.mindrecord as mr

# The order of the first epoch for the seed 0: std::shuffle with std::minstd_rand0(1).
SHUFFLED = [2, 7, 1, 6, 8, 0, 4, 9, 5, 3]


class ValuesTest(RecordsTest):
    def column(self, kind, values, batch=None):
        rows = [{"x": x} for x in values]
        path = self.write(rows, schema={"x": kind}, page_size=1 << 20, overwrite=True)
        dataset = mr.MindDataset(path, shuffle=False)
        dataset = dataset.batch(batch) if batch else dataset
        return [x for (x,) in dataset.create_tuple_iterator(output_numpy=True)]

    def test_a_row_has_the_types_and_shapes_of_mindspore(self):
        dataset = mr.MindDataset(self.write(), shuffle=False)
        values = list(dataset.create_dict_iterator(output_numpy=True))[1]
        self.assertEqual({type(value) for value in values.values()}, {np.ndarray})
        expected = row(1) | {
            "id": np.array(1),
            "label": np.array(1, np.int32),
            "weight": np.array(0.25, np.float32),
            "score": np.array(0.1),
            "name": np.array("猫1"),
            "data": np.array([b"\1\0"]),
        }
        self.assertEqual(plain(values), plain(expected))
        self.assertEqual(values["data"].tobytes(), b"\1\0")
        self.assertEqual(list(values), sorted(SCHEMA))
        self.assertEqual(dataset.get_col_names(), sorted(SCHEMA))

    def test_values_have_asnumpy_unless_they_are_asked_for_as_numpy(self):
        dataset = mr.MindDataset(self.write(), ["tokens", "id"], shuffle=False)
        for tokens, _ in (next(iter(dataset)), next(dataset.create_tuple_iterator())):
            self.assertIs(type(tokens.asnumpy()), np.ndarray)
            self.assertEqual(tokens.asnumpy().tolist(), [0])
        self.assertEqual(ids(dataset.create_tuple_iterator(["id"])), list(range(10)))
        self.assertRaises(RuntimeError, dataset.create_tuple_iterator, ["label"])

    def test_batches(self):
        rows = mr.MindDataset(self.write(), ["id", "box", "data", "name"], shuffle=False)
        batches = rows.batch(4)
        self.assertEqual(ids(batches), [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9]])
        self.assertEqual(ids(batches[i] for i in range(3)), ids(batches))
        self.assertEqual(batches.output_shapes(), [[4], [4, 2, 2], [4, 1], [4]])
        self.assertEqual([t.char for t in batches.output_types()], ["l", "f", "S", "U"])
        self.assertEqual(batches[2][1].tolist(), [row(i)["box"].tolist() for i in (8, 9)])
        sizes = [d.get_dataset_size() for d in (rows, batches, rows.batch(4, drop_remainder=True))]
        self.assertEqual(sizes, [10, 3, 2])
        self.assertEqual(len(list(rows.batch(4, True))), 2)

    def test_a_batch_needs_arrays_of_one_shape(self):
        batches = mr.MindDataset(self.write(), shuffle=False).batch(2)
        self.assert_fails(ValueError, ['"tokens"', "[1] and [2]"], lambda: list(batches))

    def test_batches_of_text_lose_nothing(self):
        for kind, values, dtype in [
            ("bytes", [b"abc", b"", b"\0d"], "S3"),
            ("bytes", [b"", b""], "S0"),
            ("bytes", [b"ab", b"c\0\0"], "O"),
            ("string", ["", "é😀", "a\0b"], "U3"),
            ("string", ["a\0", "b"], "O"),
        ]:
            (batch,) = self.column({"type": kind}, values, batch=3)
            self.assertEqual((batch.ravel().tolist(), batch.dtype), (values, np.dtype(dtype)))
        rows = self.column({"type": "bytes"}, [b"", b"\0"])
        self.assertEqual([value.tobytes() for value in rows], [b"", b"\0"])

    def test_large_values_outlive_their_iterator(self):
        values = [np.full(20_000, i, np.float64) for i in range(12)]
        for batch in (None, 2):
            read = self.column({"type": "float64", "shape": [-1]}, values, batch)
            np.testing.assert_array_equal(np.reshape(read, (12, -1)), values)
            self.assertTrue(read[0].flags.writeable)


class OrderTest(RecordsTest):
    def setUp(self):
        super().setUp()
        self.path = self.write(shards=2)
        mr.set_seed(0)

    def dataset(self, **arguments):
        return mr.MindDataset(self.path, ["id"], **arguments)

    def test_arguments_choose_the_order(self):
        chain = mr.SequentialSampler(1, 2)
        chain.add_child(mr.SubsetSampler([9, 8, 7, 6]))
        for arguments, expected in [
            ({}, SHUFFLED),
            ({"shuffle": False, "num_samples": 3}, [0, 1, 2]),
            ({"shuffle": False, "num_shards": 4, "shard_id": 2}, [2, 6, 0]),
            ({"num_shards": 2, "shard_id": 1}, SHUFFLED[1::2]),
            ({"sampler": mr.RandomSampler(num_samples=4)}, SHUFFLED[:4]),
            ({"sampler": mr.SubsetSampler(np.array([3, -1, 3]))}, [3, 9, 3]),
            ({"sampler": mr.SubsetRandomSampler(range(10))}, SHUFFLED),
            ({"sampler": mr.DistributedSampler(4, 1, False, offset=0)}, [3, 4, 5]),
            ({"sampler": chain}, [8, 7]),
        ]:
            with self.subTest(arguments):
                dataset = self.dataset(**arguments)
                self.assertEqual(ids(dataset), expected)
                self.assertEqual(ids(dataset[i] for i in range(len(dataset))), expected)

    def test_shuffles_by_file(self):
        infile = ids(self.dataset(shuffle=mr.Shuffle.INFILE))
        self.assertEqual([sorted(infile[:5]), sorted(infile[5:])], [[*range(5)], [*range(5, 10)]])
        self.assertNotEqual(infile, sorted(infile))
        firsts = self.dataset(shuffle=mr.Shuffle.FILES).create_tuple_iterator()
        orders = {tuple(ids(firsts)) for _ in range(8)}
        self.assertEqual(orders, {(*range(10),), (*range(5, 10), *range(5))})

    def test_num_samples_with_shuffle_draws_with_replacement(self):
        self.assertEqual(len(ids(self.dataset(num_samples=25))), 25)

    def test_shards_by_block_when_the_environment_says_so(self):
        with mock.patch.dict(os.environ, MS_DEV_MINDRECORD_SHARD_BY_BLOCK="true"):
            self.assertEqual(ids(self.dataset(shuffle=False, num_shards=4, shard_id=3)), [9, 0, 1])

    def test_samples_each_class(self):
        labels = mr.MindDataset(self.path, ["label"], sampler=mr.PKSampler(2))
        self.assertEqual(ids(labels), [0, 0, 1, 1, 2, 2])

    def test_pads(self):
        sample = row(99) | {"data": bytes(5000)}
        dataset = mr.MindDataset(self.path, list(SCHEMA), 1, False, 4, 3, None, sample, 2)
        self.assertEqual(ids(dataset), [3, 7, 99])
        last = dict(zip(SCHEMA, dataset[-1], strict=True))
        self.assertEqual((last["data"].tobytes(), last["weight"]), (bytes(5000), 24.75))
        self.assertEqual(last["box"].tolist(), sample["box"].tolist())

    def test_any_worker_count_gives_the_same_order(self):
        path = self.write(5000, name="more")
        orders = [ids(mr.MindDataset(path, ["id", "data"], n)) for n in (1, 3, 1000, 10**30)]
        self.assertEqual(orders[1:], orders[:1] * 3)
        self.assertEqual(sorted(orders[0]), list(range(5000)))

    def test_an_iterator_goes_through_its_epochs(self):
        rows = self.dataset().create_tuple_iterator(num_epochs=2)
        first, second = ids(rows), ids(rows)
        self.assertEqual((first, sorted(second)), (SHUFFLED, sorted(SHUFFLED)))
        self.assertNotEqual(first, second)
        self.assert_fails(RuntimeError, ["num_epochs=2"], lambda: next(rows))

    def test_without_a_seed_iterators_differ_and_copies_agree(self):
        mr.config._seed = None
        dataset = mr.MindDataset(self.write(100, name="more"), ["id"])
        self.assertNotEqual(ids(dataset), ids(dataset))
        copy = pickle.loads(pickle.dumps(dataset))
        self.assertEqual(ids(copy.__getitems__(range(100))), ids(dataset[i] for i in range(100)))

    def test_resumes_from_every_position(self):
        def steps(rows):
            """Two epochs, with None for the end of each."""
            for _ in range(2 * (len(dataset) + 1)):
                yield ids([next(rows, [np.array(None)])])[0], json.dumps(rows.state_dict())

        mr.config._seed = None
        for dataset in (self.dataset(), self.dataset().batch(3)):
            whole = list(steps(dataset.create_tuple_iterator()))
            for index, (_, state) in enumerate(whole):
                resumed = dataset.create_tuple_iterator()
                next(resumed)
                resumed.load_state_dict(json.loads(state))
                rest = whole[index + 1 :]
                self.assertEqual(list(itertools.islice(steps(resumed), len(rest))), rest)

    def test_refuses_the_position_of_another_order(self):
        state = self.dataset().create_dict_iterator().state_dict()
        other = self.dataset(shuffle=False).create_dict_iterator()
        self.assert_fails(ValueError, ["samplers"], lambda: other.load_state_dict(state))
        self.assert_fails(ValueError, ["saved position"], lambda: other.load_state_dict({}))
