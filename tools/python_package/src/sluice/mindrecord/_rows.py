"""What the extension is to read, and the iterator that it gives."""

import json
import operator
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from sluice.mindrecord import _records
from sluice.mindrecord._checks import wrong_type


@dataclass(frozen=True)
class Plan:
    columns: list[str]
    workers: int
    stages: list[dict[str, Any]] = field(default_factory=list)
    """Samplers, the child first."""
    seed: int | None = None
    padded_sample: dict[str, Any] | None = None
    num_padded: int = 0
    batch_size: int | None = None
    drop_remainder: bool = False
    epochs: int = 1
    strict_end: bool = True
    """Whether a row past the last epoch is an error."""


@dataclass(frozen=True)
class Form:
    as_dict: bool = False
    plain_numbers: bool = False
    plain_text: bool = False
    array_type: type = np.ndarray


class Tensor(np.ndarray[Any, Any]):
    """An array with the methods by which scripts get one from a tensor of MindSpore."""

    __slots__ = ()

    def asnumpy(self) -> NDArray[Any]:
        return np.asarray(self)

    numpy = asnumpy


class Iterator(_records.Rows):
    """Gives an epoch's rows. After its StopIteration, the next epoch begins."""

    def state_dict(self) -> dict[str, Any]:
        """The position after the rows given so far. It is small, and can be saved as JSON."""
        return dict(json.loads(self._save()))

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Goes on from a `state_dict` of the same data set and samplers."""
        if not isinstance(state, Mapping):
            raise wrong_type("state", "the result of state_dict()", state)
        self._restore(json.dumps(dict(state)))


def useful_workers(requested: int) -> int:
    """More than there are cores would only take turns with the caller."""
    return min(requested, len(os.sched_getaffinity(0)))


def places(indices: Iterable[SupportsIndex], size: int) -> list[int]:
    """As in a list, negative indices count from the end."""
    result = list(map(operator.index, indices))
    if not result or (min(result) >= 0 and max(result) < size):
        return result
    for index in result:
        if not -size <= index < size:
            raise IndexError(f"expected an index below {size}, found {index}")
    return [index % size for index in result]
