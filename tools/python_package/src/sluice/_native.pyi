from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias, TypedDict

from numpy.typing import NDArray

# A name, the engine's name for the type, and a shape.
_Port: TypeAlias = tuple[str, str, list[int | str | None]]

# A field's name, type and shape, its values back to back, and their int64 offsets with the end.
_Column: TypeAlias = tuple[str, str, list[int] | None, NDArray[Any], NDArray[Any]]
_Result: TypeAlias = tuple[str, str, list[int] | None, bytes, bytes]

class _Scoring(TypedDict):
    bind: dict[str, list[str]]
    preprocess: str
    top_k: int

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

class Scorer:
    def __init__(self, session: Session, settings: _Scoring, /) -> None: ...
    def run(self, columns: list[_Column], row_numbers: NDArray[Any], /) -> list[_Result]: ...

class Trace:
    def __init__(self, path: bytes, /) -> None: ...
    def finish(self) -> int: ...
