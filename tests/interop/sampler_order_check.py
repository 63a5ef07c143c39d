"""With the same seed, every sampler gives MindSpore's order, or differs as the manual says."""

import itertools
import os
import tempfile
import unittest
from unittest import mock

import mindspore.dataset

from tools.python_package.built import sluice

THEIRS, OURS = mindspore.dataset, sluice.mindrecord
EPOCHS = 3
SEEDS = (0, 123456789, 2**32 - 2)
SHUFFLES = ("GLOBAL", "FILES", "INFILE", "PARTIAL", "ADAPTIVE")
PADDING = {"padded_sample": {"id": -1}, "num_padded": 3}


def chain(*samplers):
    """The last of `samplers`, each of which picks from the one before it."""
    for child, parent in itertools.pairwise(samplers):
        parent.add_child(child)
    return samplers[-1]


class SamplerOrderTest(unittest.TestCase):
    @classmethod
    def write(cls, *sizes):
        """Files of so many rows, which are numbered through all of them."""
        folder = cls.enterClassContext(tempfile.TemporaryDirectory())
        ids = itertools.count()
        paths = [f"{folder}/part_{index}" for index in range(len(sizes))]
        for path, size in zip(paths, sizes, strict=True):
            writer = OURS.FileWriter(path)
            writer.add_schema({"id": {"type": "int64"}, "label": {"type": "int32"}})
            writer.write_raw_data([{"id": i, "label": i % 14} for i in itertools.islice(ids, size)])
            writer.commit()
        return paths

    @classmethod
    def setUpClass(cls):
        cls.files = cls.write(20, 7, 13, 5)

    def orders(self, library, arguments, seed, files=None, epochs=EPOCHS):
        library.config.set_seed(seed)
        dataset = library.MindDataset(files or self.files, ["id"], 1, **arguments(library))
        rows = dataset.create_tuple_iterator(num_epochs=epochs, output_numpy=True)
        orders = [[int(row[0]) for row in rows] for _ in range(epochs)]
        if library is OURS:
            self.assertEqual({len(order) for order in orders}, {dataset.get_dataset_size()})
        return orders

    def assert_same(self, arguments, files=None, epochs=EPOCHS, seeds=SEEDS):
        """`arguments` takes a library, and gives keywords for its MindDataset."""
        for seed in seeds:
            with self.subTest(seed=seed, arguments=arguments(OURS)):
                ours = self.orders(OURS, arguments, seed, files, epochs)
                self.assertTrue(ours[0])
                self.assertEqual(ours, self.orders(THEIRS, arguments, seed, files, epochs))

    def assert_same_samplers(self, *samplers, **options):
        for sampler in samplers:
            self.assert_same(lambda ds, sampler=sampler: {"sampler": sampler(ds)}, **options)

    def test_sequential(self):
        self.assert_same(lambda _: {"shuffle": False, "num_samples": 9})
        self.assert_same_samplers(
            lambda ds: ds.SequentialSampler(7),
            lambda ds: ds.SequentialSampler(40, 9),
        )

    def test_shuffles(self):
        equal_files = self.write(6, 6, 6, 6, 6)
        for name, padding in itertools.product(SHUFFLES, ({}, PADDING)):

            def arguments(ds, name=name, padding=padding):
                return {"shuffle": ds.Shuffle[name], **padding}

            self.assert_same(arguments, epochs=1 if name == "FILES" else EPOCHS)
            if name == "FILES":
                self.assert_same(arguments, files=equal_files)

    def test_long_lists(self):
        """Past 46,340 rows the shuffle changes its method, and draws show how they are scaled."""
        for size in (46_340, 46_341):
            files = self.write(size)
            self.assert_same_samplers(
                lambda ds: ds.DistributedSampler(50, 49),
                files=files,
                seeds=SEEDS[1:2],
            )
        self.assert_same(lambda _: {"num_samples": 2000}, files=files, epochs=1, seeds=SEEDS[1:2])

    def test_a_sample_has_the_same_first_epoch(self):
        self.assert_same(lambda _: {"num_samples": 60}, epochs=1)
        self.assert_same(lambda ds: {"num_samples": 30, "shuffle": ds.Shuffle.PARTIAL}, epochs=1)
        self.assert_same_samplers(
            lambda ds: ds.RandomSampler(num_samples=10),
            lambda ds: ds.RandomSampler(replacement=True),
            lambda ds: chain(ds.RandomSampler(), ds.SequentialSampler(3, 8)),
            lambda ds: chain(ds.RandomSampler(), ds.SubsetSampler([5, 0, 9])),
            lambda ds: chain(ds.RandomSampler(), ds.RandomSampler()),
            lambda ds: chain(ds.DistributedSampler(2, 1), ds.RandomSampler()),
            epochs=1,
        )

    def test_only_mindspore_keeps_to_the_rows_of_the_first_epoch(self):
        def arguments(ds):
            return {"sampler": ds.RandomSampler(num_samples=10)}

        def rows_seen(library):
            return len(set(itertools.chain(*self.orders(library, arguments, 1))))

        self.assertEqual(rows_seen(THEIRS), 10)
        self.assertGreater(rows_seen(OURS), 10)

    def test_subsets(self):
        self.assert_same_samplers(
            lambda ds: ds.SubsetSampler([9, 3, 3, 50]),
            lambda ds: ds.SubsetSampler([9, 3, 3, 50], 2),
            lambda ds: ds.SubsetRandomSampler(list(range(1, 45, 2))),
            lambda ds: ds.SubsetRandomSampler(list(range(1, 45, 2)), 7),
        )

    def test_distributed(self):
        for by_block, name, extra in itertools.product(
            ("false", "true"), ("FALSE", *SHUFFLES), ({}, PADDING, {"num_samples": 5})
        ):
            if name in {"FILES", "INFILE"} and "num_samples" in extra:
                continue
            with mock.patch.dict(os.environ, MS_DEV_MINDRECORD_SHARD_BY_BLOCK=by_block):
                self.assert_same(
                    lambda ds, name=name, extra=extra: (
                        {"num_shards": 4, "shard_id": 3, "shuffle": ds.Shuffle[name]} | extra
                    ),
                    seeds=SEEDS[1:],
                )

    def test_offsets(self):
        for rank, offset in itertools.product(range(4), (0, 2, 4)):
            self.assert_same_samplers(
                lambda ds, rank=rank, offset=offset: ds.DistributedSampler(4, rank, offset=offset),
                seeds=SEEDS[1:2],
            )

    def test_chains(self):
        self.assert_same_samplers(
            lambda ds: chain(ds.SequentialSampler(2, 30), ds.RandomSampler()),
            lambda ds: chain(ds.SequentialSampler(2, 30), ds.DistributedSampler(4, 1)),
            lambda ds: chain(ds.SequentialSampler(2, 30), ds.SubsetRandomSampler([0, 4, 8, 9])),
            lambda ds: chain(ds.SubsetSampler([0, 4, 8, 9, 30]), ds.RandomSampler()),
            lambda ds: chain(ds.RandomSampler(), ds.DistributedSampler(4, 1)),
            lambda ds: chain(ds.RandomSampler(), ds.DistributedSampler(4, 1, shuffle=False)),
        )

    def test_pk_has_the_same_size(self):
        """MindSpore's draws are not seeded, so there is no order to compare."""

        def arguments(ds):
            return {"sampler": ds.PKSampler(2)}

        ours = self.orders(OURS, arguments, 1)[0]
        self.assertEqual(len(ours), len(self.orders(THEIRS, arguments, 1)[0]))
        self.assertEqual([i % 14 for i in ours], sorted(list(range(14)) * 2, key=str))


if __name__ == "__main__":
    unittest.main()
