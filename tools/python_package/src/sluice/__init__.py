"""Runs ONNX models on CPUs, through the interface of ONNX Runtime.

session = sluice.InferenceSession("model.onnx")
outputs = session.run(None, {"input": array})
"""

import importlib as _importlib
import typing as _typing

from sluice._binding import IOBinding, OrtValue
from sluice._description import ModelMetadata, NodeArg
from sluice._options import (
    ExecutionMode,
    GraphOptimizationLevel,
    RunOptions,
    SessionOptions,
    get_available_providers,
    get_device,
    set_default_logger_severity,
)
from sluice._session import InferenceSession
from sluice._version import VERSION as _VERSION

__version__ = _VERSION

__all__ = [
    "ExecutionMode",
    "GraphOptimizationLevel",
    "IOBinding",
    "InferenceSession",
    "ModelMetadata",
    "NodeArg",
    "OrtValue",
    "RunOptions",
    "SessionOptions",
    "get_available_providers",
    "get_device",
    "set_default_logger_severity",
]


if _typing.TYPE_CHECKING:
    from sluice import mindrecord as mindrecord
    from sluice import ray as ray
else:

    def __getattr__(name: str) -> object:
        # Those who only run models do not wait for their libraries.
        if name in ("mindrecord", "ray"):
            return _importlib.import_module(f"sluice.{name}")
        raise AttributeError(f"module 'sluice' has no attribute '{name}'")
