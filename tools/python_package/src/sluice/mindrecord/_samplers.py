"""MindSpore's samplers, which here only describe an order."""

import enum
import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from sluice.mindrecord._checks import flag, integer, text, wrong_type


class Shuffle(enum.StrEnum):
    FALSE = "false"
    ADAPTIVE = "adaptive"
    GLOBAL = "global"
    PARTIAL = "partial"
    FILES = "files"
    INFILE = "infile"


def shuffle_mode(shuffle: object, if_true: Shuffle) -> Shuffle:
    if isinstance(shuffle, bool | np.bool_):
        return if_true if shuffle else Shuffle.FALSE
    if not isinstance(shuffle, str) or shuffle not in list(Shuffle):
        raise TypeError(f"shuffle: expected True, False or a Shuffle, found {shuffle!r}")
    return Shuffle(shuffle)


def sample_count(num_samples: int | None) -> int | None:
    if num_samples is None:
        return None
    if integer("num_samples", num_samples) < 1:
        raise ValueError(
            f"num_samples should be a positive integer value, but got num_samples={num_samples}. "
            "It is the most rows that an epoch has; for all of them, pass None."
        )
    return int(num_samples)


class Sampler:
    def __init__(self, num_samples: int | None, **stage: object) -> None:
        self._stage = {"num_samples": sample_count(num_samples), **stage}
        self._child: Sampler | None = None

    def add_child(self, sampler: "Sampler") -> None:
        """Makes this one pick from what `sampler` picks."""
        if not isinstance(sampler, Sampler):
            raise wrong_type("sampler", "a sampler of sluice.mindrecord", sampler)
        if self._child is not None:
            raise RuntimeError("this sampler has a child already; add the next one to that child")
        if any(stage is self._stage for stage in sampler._stages()):
            raise ValueError("sampler: expected a chain without a loop, found one back to this")
        self._child = sampler

    def get_child(self) -> "Sampler | None":
        return self._child

    def _stages(self) -> list[dict[str, Any]]:
        return [*(self._child._stages() if self._child else []), self._stage]


class SequentialSampler(Sampler):
    def __init__(self, start_index: int | None = None, num_samples: int | None = None) -> None:
        start = 0 if start_index is None else integer("start_index", start_index, 0)
        super().__init__(num_samples, kind="sequential", start=start)


class RandomSampler(Sampler):
    def __init__(
        self,
        replacement: bool = False,
        num_samples: int | None = None,
        shuffle: Shuffle = Shuffle.GLOBAL,
    ) -> None:
        mode = shuffle_mode(shuffle, Shuffle.GLOBAL)
        if mode is Shuffle.FALSE:
            raise TypeError("shuffle: expected a way to shuffle; for none, use SequentialSampler")
        replacement = flag("replacement", replacement)
        super().__init__(num_samples, kind="random", replacement=replacement, shuffle=mode)


class SubsetSampler(Sampler):
    _SHUFFLE = False

    def __init__(self, indices: Iterable[int] | int, num_samples: int | None = None) -> None:
        if isinstance(indices, np.ndarray) and indices.ndim == 1 and indices.dtype.kind == "i":
            array = indices.astype(np.int64)
        else:
            items = indices if isinstance(indices, Iterable) else [indices]
            array = np.array([integer("indices", item) for item in items], np.int64)
        super().__init__(num_samples, kind="subset", indices=array, shuffle=self._SHUFFLE)


class SubsetRandomSampler(SubsetSampler):
    _SHUFFLE = True


class PKSampler(Sampler):
    """`num_val` rows for each value of `class_column`, which must be an index field."""

    def __init__(
        self,
        num_val: int,
        num_class: None = None,
        shuffle: bool = False,
        class_column: str = "label",
        num_samples: int | None = None,
    ) -> None:
        if num_class is not None:
            raise NotImplementedError("num_class is not supported; every class is sampled")
        super().__init__(
            num_samples,
            kind="pk",
            num_val=integer("num_val", num_val, 1),
            shuffle=flag("shuffle", shuffle),
            class_column=text("class_column", class_column),
        )


class DistributedSampler(Sampler):
    """One rank's share of the rows."""

    def __init__(
        self,
        num_shards: int,
        shard_id: int,
        shuffle: bool | Shuffle = True,
        num_samples: int | None = None,
        offset: int = -1,
    ) -> None:
        num_shards = integer("num_shards", num_shards, 1)
        if not 0 <= integer("shard_id", shard_id) < num_shards:
            raise ValueError(
                f"Input shard_id is not within the required interval of (0 to {num_shards - 1}). "
                f"Found shard_id={shard_id} with num_shards={num_shards}; pass this process's "
                "rank, counted from 0."
            )
        offset = integer("offset", offset, -1, num_shards)
        super().__init__(
            num_samples,
            kind="distributed",
            num_shards=num_shards,
            shard_id=int(shard_id),
            shuffle=shuffle_mode(shuffle, Shuffle.GLOBAL),
            by_block=os.environ.get("MS_DEV_MINDRECORD_SHARD_BY_BLOCK", "").lower() == "true",
            offset=None if offset == -1 else offset,
        )


def choose_sampler(
    sampler: Sampler | None,
    shuffle: bool | Shuffle | None,
    num_shards: int | None,
    shard_id: int | None,
    num_samples: int | None,
) -> Sampler:
    """The one that a data set's arguments stand for."""
    if sampler is not None:
        sharding = shard_id if num_shards is None else num_shards
        for name, value, fix in [
            ("shuffle", shuffle, "leave shuffle out, even if it is False"),
            ("sharding", sharding, "make it the child of a DistributedSampler"),
            ("num_samples", num_samples, "give num_samples to the sampler"),
        ]:
            if value is not None:
                raise RuntimeError(
                    f"sampler and {name} cannot be specified at the same time. "
                    f"A sampler alone decides the rows and their order; {fix}."
                )
        if not isinstance(sampler, Sampler):
            raise ValueError(
                f"sampler: expected a sampler of sluice.mindrecord, found {type(sampler).__name__}"
                "; for rows of your own choice, use SubsetSampler(indices)"
            )
        return sampler

    mode = shuffle_mode(True if shuffle is None else shuffle, Shuffle.ADAPTIVE)
    if sample_count(num_samples) and mode in (Shuffle.FILES, Shuffle.INFILE):
        raise ValueError(
            "'Shuffle.FILES' or 'Shuffle.INFILE' and 'num_samples' cannot be specified at the same "
            "time. The rows would come from a few files only; use Shuffle.GLOBAL."
        )
    if num_shards is not None:
        integer("num_shards", num_shards, 1)
        if shard_id is None:
            raise RuntimeError(
                "num_shards is specified and currently requires shard_id as well. "
                "It says which share to read; pass this process's rank, counted from 0."
            )
        return DistributedSampler(num_shards, shard_id, mode, num_samples)
    if shard_id is not None:
        raise RuntimeError(
            "shard_id is specified but num_shards is not. "
            "It says how many shares there are; pass the number of processes."
        )
    if mode is Shuffle.FALSE:
        return SequentialSampler(0, num_samples)
    return RandomSampler(num_samples is not None, num_samples, mode)
