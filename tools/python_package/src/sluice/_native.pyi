from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from numpy.typing import NDArray

# A name, the engine's name for the type, and a shape.
_Port: TypeAlias = tuple[str, str, list[int | str | None]]

class Session:
    def __init__(
        self,
        source: bytes,
        is_path: bool,
        threads: int | None,
        precision: str,
        options: list[tuple[str, str]],
        /,
    ) -> None: ...
    def run(
        self,
        names: Iterable[str] | None,
        feed: Mapping[str, Any],
        buffers: dict[str, NDArray[Any]] | None,
        /,
    ) -> list[Any]: ...
    def inputs(self) -> list[_Port]: ...
    def outputs(self) -> list[_Port]: ...
    def metadata(self) -> dict[str, Any]: ...

class Trace:
    def __init__(self, path: bytes, /) -> None: ...
    def finish(self) -> int: ...
