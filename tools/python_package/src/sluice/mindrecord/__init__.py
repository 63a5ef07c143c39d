"""Reads and writes MindRecord files, through the interface of MindSpore.

This module stands in for both `mindspore.mindrecord` and `mindspore.dataset`.

dataset = MindDataset("train.mindrecord", ["image", "label"]).batch(32)
for batch in dataset.create_dict_iterator(num_epochs=1, output_numpy=True): ...
"""

from sluice.mindrecord import config
from sluice.mindrecord._dataset import MindDataset
from sluice.mindrecord._reader import FileReader
from sluice.mindrecord._rows import Iterator
from sluice.mindrecord._samplers import (
    DistributedSampler,
    PKSampler,
    RandomSampler,
    SequentialSampler,
    Shuffle,
    SubsetRandomSampler,
    SubsetSampler,
)
from sluice.mindrecord._writer import FileWriter
from sluice.mindrecord.config import set_seed

__all__ = [
    "DistributedSampler",
    "FileReader",
    "FileWriter",
    "Iterator",
    "MindDataset",
    "PKSampler",
    "RandomSampler",
    "SequentialSampler",
    "Shuffle",
    "SubsetRandomSampler",
    "SubsetSampler",
    "config",
    "set_seed",
]
