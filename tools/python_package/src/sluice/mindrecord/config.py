"""The seed of shuffles, as in `mindspore.dataset.config`."""

import random

import numpy as np

from sluice.mindrecord._checks import integer

__all__ = ["get_seed", "set_seed"]

_seed: int | None = None


def set_seed(seed: int) -> None:
    """Fixes the order of later iterators. As MindSpore's does, it seeds `random` and NumPy too."""
    global _seed  # noqa: PLW0603
    _seed = integer("seed", seed, 0, 2**32 - 1)
    random.seed(_seed)
    np.random.seed(_seed)


def get_seed() -> int:
    """Until one is set, 5489."""
    return 5489 if _seed is None else _seed
