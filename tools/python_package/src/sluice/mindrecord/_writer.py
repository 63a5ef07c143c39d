"""Writes a data set, or adds rows to one."""

import os
import threading
from dataclasses import dataclass, field
from typing import Any, Self

from sluice.mindrecord import _checks, _records
from sluice.mindrecord._checks import Path


@dataclass
class Settings:
    shards: int
    overwrite: bool
    description: str = ""
    index_fields: list[str] = field(default_factory=list)
    header_size: int | None = None
    page_size: int | None = None


def _copy_field(name: object, definition: object) -> dict[str, Any]:
    place = f'schema: field "{_checks.text("schema: a name", name)}"'
    if not isinstance(definition, dict) or definition.keys() - {"shape"} != {"type"}:
        raise ValueError(
            f'{place}: expected a dict with "type", and "shape" for an array, found {definition!r}'
        )
    copy: dict[str, Any] = {"type": _checks.text(f"{place}: type", definition["type"])}
    if "shape" in definition:
        if not isinstance(shape := definition["shape"], list | tuple):
            raise _checks.wrong_type(f"{place}: shape", "a list", shape)
        copy["shape"] = [_checks.integer(f"{place}: shape", size) for size in shape]
    return copy


class FileWriter:
    """Readers see none of the rows before `commit`, and all of them after it."""

    def __init__(self, file_name: Path, shard_num: int = 1, overwrite: bool = False) -> None:
        self._path = _checks.path("file_name", file_name)
        shards = _checks.integer("shard_num", shard_num, 1, 1000)
        _records.check_name(os.fsencode(self._path), shards)
        self._settings = Settings(shards, _checks.flag("overwrite", overwrite))
        self._schema: dict[str, dict[str, Any]] | None = None
        self._writer: _records.Writer | None = None
        self._appends = False
        self._committed = False
        self._lock = threading.Lock()

    @classmethod
    def open_for_append(cls, file_name: Path) -> Self:
        """`file_name` is any one shard. The schema, the index fields and the sizes stay."""
        writer = cls(file_name)
        writer._appends = True
        writer._open()
        return writer

    def add_schema(self, content: dict[str, dict[str, Any]], desc: str | None = None) -> None:
        """For example, `{"label": {"type": "int32"}, "box": {"type": "float32", "shape": [4]}}`."""
        self._check_unopened("add_schema")
        if self._schema is not None:
            raise RuntimeError("add_schema: a data set has one schema, and this one has it already")
        if not isinstance(content, dict):
            raise _checks.wrong_type("content", "a dict", content)
        schema = {name: _copy_field(name, definition) for name, definition in content.items()}
        _records.check_schema(schema)
        self._settings.description = "" if desc is None else _checks.text("desc", desc)
        self._schema = schema

    def add_index(self, index_fields: list[str]) -> None:
        """Without it, all scalar fields are indexed."""
        self._check_unopened("add_index")
        if not _checks.names("index_fields", index_fields):
            raise ValueError("index_fields: expected at least one name, found an empty list")
        names = self._settings.index_fields + index_fields
        _records.check_index(self._require_schema(), names)
        self._settings.index_fields = names

    def set_header_size(self, header_size: int) -> None:
        self._check_unopened("set_header_size")
        _records.check_header_size(size := _checks.integer("header_size", header_size))
        self._settings.header_size = size

    def set_page_size(self, page_size: int) -> None:
        self._check_unopened("set_page_size")
        _records.check_page_size(size := _checks.integer("page_size", page_size))
        self._settings.page_size = size

    def write_raw_data(self, raw_data: list[dict[str, Any]], parallel_writer: bool = False) -> None:
        """Takes all of the rows, or none if one is invalid. `parallel_writer` has no effect."""
        _checks.flag("parallel_writer", parallel_writer)
        if not isinstance(raw_data, list):
            raise _checks.wrong_type("raw_data", "a list of dicts", raw_data)
        with self._lock:
            if self._committed and not self._appends:
                raise RuntimeError(
                    f"{self._path}: write_raw_data cannot follow commit; "
                    "to add rows, use FileWriter.open_for_append"
                )
            self._open().write(raw_data)

    def commit(self) -> None:
        """Once this returns, the rows survive a power cut."""
        with self._lock:
            if self._committed and self._writer is None:
                return
            self._open().commit()
            self._writer = None
            self._committed = True

    def _check_unopened(self, method: str) -> None:
        if self._appends:
            raise RuntimeError(f"{self._path}: {method} cannot change a data set that exists")
        if self._writer is not None or self._committed:
            raise RuntimeError(f"{self._path}: {method} must come before write_raw_data and commit")

    def _require_schema(self) -> dict[str, dict[str, Any]]:
        if self._schema is None:
            raise RuntimeError(f"{self._path}: there is no schema; call add_schema first")
        return self._schema

    def _open(self) -> _records.Writer:
        if self._writer is None:
            path = os.fsencode(self._path)
            if self._appends:
                self._writer = _records.Writer(path)
            else:
                self._writer = _records.Writer(path, self._require_schema(), self._settings)
        return self._writer
