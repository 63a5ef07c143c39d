"""Reads rows in their order, or by their numbers."""

import dataclasses
from collections.abc import Iterable
from typing import Any, SupportsIndex, overload

from sluice.mindrecord import _checks, _records
from sluice.mindrecord._checks import Path
from sluice.mindrecord._files import check_columns, check_index_field, open_files
from sluice.mindrecord._rows import Form, Iterator, Plan, places, useful_workers

_FORM = Form(as_dict=True, plain_numbers=True, plain_text=True)


class FileReader:
    """A row is a dict of `int`, `float`, `str`, `bytes` and arrays.

    `file_name` is any one shard, which names the rest, or a list of exactly the files to read.
    """

    def __init__(
        self,
        file_name: Path | list[Path] | list[str],
        num_consumer: int = 4,
        columns: list[str] | None = None,
        operator: None = None,
    ) -> None:
        _checks.refuse("operator", operator, "use a sampler of MindDataset")
        self._paths = _checks.paths("file_name", file_name)
        workers = useful_workers(_checks.worker_count("num_consumer", num_consumer))
        columns = [] if columns is None else _checks.names("columns", columns)
        self._plan = Plan(columns, workers, strict_end=False)
        self._files: _records.Files | None = open_files(self._paths)
        check_columns(self._files, columns, "columns")
        self._size = self._files.num_rows()
        self._cursor = Iterator(self._files, self._plan, _FORM)
        self._access = Iterator(self._files, dataclasses.replace(self._plan, workers=0), _FORM)

    def get_next(self) -> Iterator:
        """The rows that this method has not given yet."""
        self._open()
        return self._cursor

    def schema(self) -> dict[str, dict[str, Any]]:
        return self._open().schema()

    def len(self) -> int:
        return self._size

    def find(self, field: str, value: float | str) -> list[int]:
        """The numbers of the rows in which an index field has this value."""
        check_index_field(self._open(), _checks.text("field", field), "field", ValueError)
        if type(value) is int and self.schema()[field]["type"].startswith("float"):
            value = float(value)
        return self._open().find(field, value)

    def close(self) -> None:
        self._cursor.stop()
        self._access.stop()
        self._files = None

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator:
        """All rows, from the first."""
        return Iterator(self._open(), self._plan, _FORM)

    @overload
    def __getitem__(self, index: slice | Iterable[int]) -> list[dict[str, Any]]: ...
    @overload
    def __getitem__(self, index: SupportsIndex) -> dict[str, Any]: ...
    def __getitem__(self, index: Any) -> Any:
        """A row by its number, or a list of them, which is faster than one at a time."""
        if type(index) is int and 0 <= index < self._size:
            return self._access._take([index])[0]
        if isinstance(index, slice):
            return self.__getitems__(range(self._size)[index])
        if isinstance(index, Iterable) and getattr(index, "ndim", 1) > 0:
            return self.__getitems__(index)
        return self.__getitems__([index])[0]

    def __getitems__(self, indices: Iterable[SupportsIndex]) -> list[dict[str, Any]]:
        """PyTorch's DataLoader fetches a batch with this."""
        return self._access._take(places(indices, self._size))

    def __reduce__(self) -> tuple[Any, ...]:
        self._open()
        return type(self), (self._paths, self._plan.workers, self._plan.columns)

    def _open(self) -> _records.Files:
        if self._files is None:
            raise RuntimeError("this FileReader is closed")
        return self._files
