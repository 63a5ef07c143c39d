"""A loaded model."""

import operator
import os
import warnings
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Literal

from sluice._binding import IOBinding
from sluice._description import ModelMetadata, NodeArg, type_string
from sluice._native import Session, Trace
from sluice._options import (
    Providers,
    RunOptions,
    SessionOptions,
    check_providers,
    engine_options,
    get_available_providers,
)


class InferenceSession:
    """Any number of threads may run a session at once, and it keeps working after a fork."""

    def __init__(
        self,
        path_or_bytes: str | os.PathLike[str] | bytes,
        sess_options: SessionOptions | None = None,
        providers: Providers | None = None,
        *,
        threads: int | None = None,
        precision: Literal["fp32", "mixed"] = "fp32",
        options: Mapping[str, str | int | os.PathLike[str]] | None = None,
    ) -> None:
        """`threads` defaults to the cores that affinity and cgroup allow.

        `options` holds session options by key, as the program's --option does.
        """
        self._settings = SessionOptions() if sess_options is None else sess_options
        if not isinstance(self._settings, SessionOptions):
            raise TypeError(f"expected sluice.SessionOptions, found {type(sess_options)}")
        check_providers(providers or [])
        pairs = engine_options(self._settings)
        for key, value in (options or {}).items():
            pairs.append((key, str(int(value) if isinstance(value, bool) else value)))
        if threads is None:
            threads = self._settings.intra_op_num_threads or None
        if threads is not None:
            threads = operator.index(threads)

        is_path = not isinstance(path_or_bytes, bytes)
        source = os.fsencode(path_or_bytes)
        if is_path and b"\0" in source:
            raise ValueError(f"the path {path_or_bytes!r} holds a null character")
        self._trace: Trace | None = None
        self._trace_path = ""
        if self._settings.enable_profiling:
            now = datetime.now().astimezone()
            prefix = self._settings.profile_file_prefix
            if "\0" in str(prefix):
                raise ValueError(f"the prefix {prefix!r} holds a null character")
            self._trace_path = f"{prefix}_{now:%Y-%m-%d_%H-%M-%S_%f}_{os.getpid()}.json"
            self._trace = Trace(os.fsencode(self._trace_path))
        self._native = Session(source, is_path, threads, precision, pairs)

        # An output's size may be a formula, which the engine names after itself.
        names = {d for _, _, shape in self._native.inputs() for d in shape if isinstance(d, str)}
        self._sizes = {name: self._settings._sizes.get(name, name) for name in names}

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, Any],
        run_options: RunOptions | None = None,
    ) -> list[Any]:
        """Returns the named outputs, or all of them, in new arrays."""
        return self._native.run(output_names, input_feed, None)

    def io_binding(self) -> IOBinding:
        return IOBinding(self)

    def run_with_iobinding(
        self, iobinding: IOBinding, run_options: RunOptions | None = None
    ) -> None:
        iobinding._run(self)

    def get_inputs(self) -> list[NodeArg]:
        return [self._describe(*port) for port in self._native.inputs()]

    def get_outputs(self) -> list[NodeArg]:
        return [self._describe(*port) for port in self._native.outputs()]

    def get_modelmeta(self) -> ModelMetadata:
        return ModelMetadata(**self._native.metadata())

    def get_providers(self) -> list[str]:
        return get_available_providers()

    def get_session_options(self) -> SessionOptions:
        return self._settings

    def end_profiling(self) -> str:
        """Finishes the trace that `enable_profiling` began, if any, and returns its path."""
        trace, self._trace = self._trace, None
        if trace and (dropped := trace.finish()):
            message = f"{dropped} events came too fast to be written, and were dropped"
            warnings.warn(f"{self._trace_path}: {message}", stacklevel=2)
        return self._trace_path

    def _describe(self, name: str, dtype: str, shape: list[int | str | None]) -> NodeArg:
        sizes = [self._sizes.get(size) if isinstance(size, str) else size for size in shape]
        return NodeArg(name, type_string(dtype), sizes)
