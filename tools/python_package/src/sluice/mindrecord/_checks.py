"""Checks of arguments. Each returns the value as Python's own type."""

import operator
import os
from typing import Any, TypeAlias

import numpy as np

Path: TypeAlias = str | os.PathLike[str]

MAX_COUNT = 2**48


def wrong_type(name: str, expected: str, value: object) -> TypeError:
    return TypeError(f"{name}: expected {expected}, found {type(value).__name__}")


def integer(name: str, value: Any, least: int = -MAX_COUNT, most: int = MAX_COUNT) -> int:
    if isinstance(value, bool) or not isinstance(value, int | np.integer):
        raise wrong_type(name, "an integer", value)
    if not least <= value <= most:
        bound = f"at least {least}" if value < least else f"at most {most}"
        raise ValueError(f"{name}: expected {bound}, found {value}")
    return operator.index(value)


def worker_count(name: str, value: Any) -> int:
    return integer(name, min(value, MAX_COUNT) if type(value) is int else value, 1)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise wrong_type(name, "True or False", value)
    return bool(value)


def text(name: str, value: object) -> str:
    if not isinstance(value, str):
        raise wrong_type(name, "a string", value)
    return value


def names(name: str, value: object) -> list[str]:
    if not isinstance(value, list):
        raise wrong_type(name, "a list of names", value)
    for index, item in enumerate(value):
        if text(f"{name}[{index}]", item) in value[:index]:
            raise ValueError(f'{name}: expected each name once, found "{item}" again')
    return list(value)


def path(name: str, value: object) -> str:
    if not isinstance(value, str | os.PathLike):
        raise wrong_type(name, "a path", value)
    result = os.fsdecode(value)
    if not result or "\0" in result:
        raise ValueError(f"{name}: expected a path, found {result!r}")
    # Files may be opened later, or by a worker, from another working directory.
    return result if os.path.isabs(result) else os.path.join(os.getcwd(), result)


def paths(name: str, value: object) -> str | list[str]:
    if not isinstance(value, list):
        return path(name, value)
    if not value:
        raise ValueError(f"{name}: expected at least one path, found an empty list")
    return [path(f"{name}[{index}]", item) for index, item in enumerate(value)]


def refuse(name: str, value: object, advice: str) -> None:
    if value is not None:
        raise NotImplementedError(f"{name} is not supported; {advice}")
