"""ONNX Runtime's settings, and what each means to Sluice."""

import enum
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

Providers = Sequence[str | tuple[str, Mapping[str, Any]]]

_CPU = "CPUExecutionProvider"

# These tune ONNX Runtime's threads and memory. No result depends on them.
_HINTS = frozenset(
    {
        "session.disable_prepacking",
        "session.dynamic_block_base",
        "session.force_spinning_stop",
        "session.inter_op.allow_spinning",
        "session.intra_op.allow_spinning",
        "session.use_device_allocator_for_initializers",
        "session.use_env_allocators",
    }
)
# Sluice always behaves as these say.
_FACTS = {"session.set_denormal_as_zero": "1", "session.load_model_format": "ONNX"}


class GraphOptimizationLevel(enum.IntEnum):
    """ORT_DISABLE_ALL switches Sluice's passes off, and every other level runs them all."""

    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(enum.IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


@dataclass(slots=True, kw_only=True)
class RunOptions:
    """These change nothing, since a run logs nothing."""

    logid: str = ""
    log_severity_level: int = -1
    log_verbosity_level: int = 0


@dataclass(slots=True, kw_only=True)
class SessionOptions:
    intra_op_num_threads: int = 0
    graph_optimization_level: GraphOptimizationLevel = GraphOptimizationLevel.ORT_ENABLE_ALL
    # Records a trace from loading until `end_profiling`, in a file whose name begins so.
    enable_profiling: bool = False
    profile_file_prefix: str = "sluice_trace"

    # A session refuses this if it is set.
    optimized_model_filepath: str = ""

    # These change nothing.
    inter_op_num_threads: int = 0
    execution_mode: ExecutionMode = ExecutionMode.ORT_SEQUENTIAL
    enable_cpu_mem_arena: bool = True
    enable_mem_pattern: bool = True
    enable_mem_reuse: bool = True
    use_deterministic_compute: bool = False
    logid: str = ""
    log_severity_level: int = -1
    log_verbosity_level: int = 0

    _entries: dict[str, str] = field(default_factory=dict, init=False, repr=False)
    _sizes: dict[str, int] = field(default_factory=dict, init=False, repr=False)

    def add_session_config_entry(self, key: str, value: str) -> None:
        """Takes Sluice's own option keys too."""
        self._entries[key] = value

    def get_session_config_entry(self, key: str) -> str:
        return self._entries[key]

    def add_free_dimension_override_by_name(self, name: str, size: int) -> None:
        """The session reports this size for the dimension. Sluice is as fast without it."""
        self._sizes[name] = size


def engine_options(settings: SessionOptions) -> list[tuple[str, str]]:
    """The keys and values that have the effect of `settings`, threads aside."""
    if settings.optimized_model_filepath:
        raise NotImplementedError("SessionOptions.optimized_model_filepath is not supported")
    options = []
    level = GraphOptimizationLevel(settings.graph_optimization_level)
    if level == GraphOptimizationLevel.ORT_DISABLE_ALL:
        options.append(("sluice.disable_passes", "all"))
    for key, value in settings._entries.items():
        if key.startswith(("sluice.", "ge.")):
            options.append((key, value))
        elif key not in _HINTS and _FACTS.get(key) != value:
            raise NotImplementedError(f"the session config entry {key}={value} is not supported")
    return options


def check_providers(providers: Providers) -> None:
    """Like ONNX Runtime, warns of a provider that is not there and runs on the CPU."""
    if isinstance(providers, str):
        raise ValueError(f"expected a list of providers, found {providers!r}")
    for provider in providers:
        name = provider if isinstance(provider, str) else provider[0]
        if name != _CPU:
            warnings.warn(f"{name} is not available; using {_CPU}", stacklevel=3)


def get_available_providers() -> list[str]:
    return [_CPU]


def get_device() -> str:
    return "CPU"


def set_default_logger_severity(severity: int) -> None:
    """Changes nothing: Sluice raises its errors, and logs nothing."""
