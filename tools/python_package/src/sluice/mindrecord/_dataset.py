"""A data set in the order of its samplers, in rows or in batches."""

import contextlib
import copy
import dataclasses
import secrets
from collections.abc import Iterable
from typing import Any, Self, SupportsIndex

import numpy as np

from sluice.mindrecord import _checks, _records, config
from sluice.mindrecord._checks import Path
from sluice.mindrecord._files import LAUNCH_FAILED, check_columns, check_index_field, open_files
from sluice.mindrecord._rows import Form, Iterator, Plan, Tensor, places, useful_workers
from sluice.mindrecord._samplers import Sampler, Shuffle, choose_sampler

_DEFAULT_WORKERS = 8


def _check_padding(sample: object, count: int | None, columns: list[str]) -> None:
    if sample is None:
        if count is not None:
            raise RuntimeError(
                "num_padded is specified but padded_sample is not. "
                "There is no row to pad with; pass one, as a dict."
            )
        return
    if not isinstance(sample, dict):
        raise _checks.wrong_type("padded_sample", "a dict", sample)
    if count is None:
        raise RuntimeError(
            "padded_sample is specified and requires num_padded as well. "
            "It says how many copies to add; pass 0 or more."
        )
    if _checks.integer("num_padded", count) < 0:
        raise ValueError(f"num_padded is invalid, num_padded={count}. Pass 0 or more.")
    if not columns:
        raise RuntimeError(
            "padded_sample is specified and requires columns_list as well. "
            "It says which values the row needs; list the columns to read."
        )
    if missing := [column for column in columns if column not in sample]:
        raise ValueError(
            f"padded_sample cannot match columns_list. It lacks {', '.join(missing)}; "
            "give it a value for each column."
        )


def _is_shared(stage: dict[str, Any]) -> bool:
    """Whether ranks must agree on its order, seed or no seed."""
    return bool(stage["kind"] == "distributed" or (stage["kind"] == "subset" and stage["shuffle"]))


class MindDataset:
    """`dataset_files` is any one shard, which names the rest, or a list of just those to read."""

    def __init__(
        self,
        dataset_files: Path | list[Path] | list[str],
        columns_list: list[str] | None = None,
        num_parallel_workers: int | None = None,
        shuffle: bool | Shuffle | None = None,
        num_shards: int | None = None,
        shard_id: int | None = None,
        sampler: Sampler | None = None,
        padded_sample: dict[str, Any] | None = None,
        num_padded: int | None = None,
        num_samples: int | None = None,
        cache: None = None,
    ) -> None:
        _checks.refuse("cache", cache, "leave it out, and the system's file cache serves")
        self._paths = _checks.paths("dataset_files", dataset_files)
        columns = [] if columns_list is None else _checks.names("columns_list", columns_list)
        workers = _DEFAULT_WORKERS if num_parallel_workers is None else num_parallel_workers
        workers = useful_workers(_checks.worker_count("num_parallel_workers", workers))

        self._files: _records.Files | None = None
        # As in MindSpore, what is wrong within the files is raised by the first use.
        with contextlib.suppress(RuntimeError):
            self._open()

        stages = choose_sampler(sampler, shuffle, num_shards, shard_id, num_samples)._stages()
        _check_padding(padded_sample, num_padded, columns)
        # For `self[index]`, which must be the same row in each of a DataLoader's workers.
        seed = config._seed
        if seed is None and not any(map(_is_shared, stages)):
            seed = secrets.randbits(32)
        padded_sample = copy.deepcopy(padded_sample)
        self._plan = Plan(columns, workers, stages, seed, padded_sample, int(num_padded or 0))
        self._access: dict[bool, Iterator] = {}

    def batch(
        self,
        batch_size: int,
        drop_remainder: bool = False,
        num_parallel_workers: int | None = None,
        **kwargs: object,
    ) -> Self:
        """A data set whose rows each hold `batch_size` of these, along a first dimension."""
        if self._plan.batch_size is not None or callable(batch_size):
            raise NotImplementedError("batch_size must be one integer, given once")
        for name, value in kwargs.items():
            if name in ("per_batch_map", "input_columns", "output_columns"):
                _checks.refuse(name, value, "change each batch in the loop that reads it")
            elif name not in ("python_multiprocessing", "max_rowsize"):
                raise TypeError(f"batch() got an unexpected keyword argument '{name}'")
        if num_parallel_workers is not None:
            _checks.worker_count("num_parallel_workers", num_parallel_workers)
        batched = copy.copy(self)
        batched._files = self._files
        batched._plan = dataclasses.replace(
            self._plan,
            batch_size=_checks.integer("batch_size", batch_size, 1, 2**31 - 1),
            drop_remainder=_checks.flag("drop_remainder", drop_remainder),
        )
        return batched

    def create_dict_iterator(
        self, num_epochs: int = -1, output_numpy: bool = False, do_copy: bool = False
    ) -> Iterator:
        return self._iterate(self._plan.columns, True, num_epochs, output_numpy, do_copy)

    def create_tuple_iterator(
        self,
        columns: list[str] | str | None = None,
        num_epochs: int = -1,
        output_numpy: bool = False,
        do_copy: bool = False,
    ) -> Iterator:
        """Each row is a list."""
        if columns is None:
            return self._iterate(self._plan.columns, False, num_epochs, output_numpy, do_copy)
        columns = _checks.names("columns", [columns] if isinstance(columns, str) else columns)
        known = self.get_col_names()
        if not columns or not set(columns) <= set(known):
            raise RuntimeError(f"columns: expected some of {known}, found {columns}")
        return self._iterate(columns, False, num_epochs, output_numpy, do_copy)

    def get_dataset_size(self) -> int:
        """The rows, or the batches, of one epoch."""
        whole, rest = divmod(self._by_place()._rows_per_epoch(), self.get_batch_size())
        return whole + (rest > 0 and not self._plan.drop_remainder)

    def get_batch_size(self) -> int:
        return self._plan.batch_size or 1

    def get_col_names(self) -> list[str]:
        check_columns(self._open(), self._plan.columns, "columns_list")
        return list(self._plan.columns or self._open().schema())

    def output_shapes(self) -> list[list[int]]:
        """Of the first row."""
        return [list(value.shape) for value in self[0]] if len(self) else []

    def output_types(self) -> list[np.dtype[Any]]:
        return [np.dtype(value.dtype.char) for value in self[0]] if len(self) else []

    def __len__(self) -> int:
        return self.get_dataset_size()

    def __iter__(self) -> Iterator:
        return self._iterate(self._plan.columns, False, 1, False, False, strict_end=False)

    def __getitem__(self, index: SupportsIndex) -> list[Any]:
        """The row, or the batch, at this place in the first epoch."""
        rows, size = self._by_place(), self.get_batch_size()
        first = places([index], len(self))[0] * size
        return list(rows._take(range(first, min(first + size, rows._rows_per_epoch())))[0])

    def __getitems__(self, indices: Iterable[SupportsIndex]) -> list[list[Any]]:
        """PyTorch's DataLoader fetches a batch with this. It can collate no arrays of text."""
        if self._plan.batch_size is not None:
            return [self[index] for index in indices]
        return self._by_place(plain_text=True)._take(places(indices, len(self)))

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_files": None, "_access": {}}

    def _open(self) -> _records.Files:
        if self._files is None:
            self._files = open_files(self._paths)
        return self._files

    def _by_place(self, plain_text: bool = False) -> Iterator:
        if plain_text not in self._access:
            self._access[plain_text] = self._launch(self._plan, Form(plain_text=plain_text))
        return self._access[plain_text]

    def _iterate(
        self,
        columns: list[str],
        as_dict: bool,
        num_epochs: int,
        output_numpy: bool,
        do_copy: bool,
        strict_end: bool = True,
    ) -> Iterator:
        _checks.flag("do_copy", do_copy)
        if _checks.integer("num_epochs", num_epochs, -1) == 0:
            raise ValueError("num_epochs: expected at least 1, or -1 for no end, found 0")
        plan = dataclasses.replace(
            self._plan,
            columns=columns,
            seed=config._seed,
            epochs=int(num_epochs),
            strict_end=strict_end,
        )
        array_type = np.ndarray if _checks.flag("output_numpy", output_numpy) else Tensor
        return self._launch(plan, Form(as_dict, array_type=array_type))

    def _launch(self, plan: Plan, form: Form) -> Iterator:
        files = self._open()
        check_columns(files, plan.columns, "columns_list")
        for stage in plan.stages:
            if stage["kind"] == "pk":
                place = f"{LAUNCH_FAILED}: class_column"
                check_index_field(files, stage["class_column"], place, RuntimeError)
        try:
            return Iterator(files, plan, form)
        except (ValueError, RuntimeError) as error:
            raise RuntimeError(f"{LAUNCH_FAILED}: {error}") from None
