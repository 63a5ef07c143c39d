"""The standard interface of onnx.backend. This module alone needs the onnx package."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import onnx
from onnx import helper
from onnx.backend import base

from sluice._session import InferenceSession

__all__ = [
    "Backend",
    "BackendRep",
    "is_compatible",
    "prepare",
    "run",
    "run_model",
    "run_node",
    "supports_device",
]

_Model: TypeAlias = onnx.ModelProto | bytes | str | os.PathLike[str]
_SESSION_ARGUMENTS = ("sess_options", "threads", "precision", "options")


def _by_name(names: Sequence[str], inputs: Any) -> Mapping[str, Any]:
    if isinstance(inputs, Mapping):
        return inputs
    values = inputs if isinstance(inputs, list | tuple) else [inputs]
    if len(values) != len(names):
        raise ValueError(f"expected {len(names)} inputs, found {len(values)}")
    return dict(zip(names, values, strict=True))


def _value_info(name: str, value: Any) -> onnx.ValueInfoProto:
    """A list is a sequence of tensors."""
    array = np.asarray(value[0] if isinstance(value, list) else value)
    element = helper.np_dtype_to_tensor_dtype(array.dtype)
    if isinstance(value, list):
        return helper.make_tensor_sequence_value_info(name, element, None)
    return helper.make_tensor_value_info(name, element, array.shape)


class BackendRep(base.BackendRep):  # type: ignore[misc]
    def __init__(self, session: InferenceSession) -> None:
        self._session = session
        self._names = [port.name for port in session.get_inputs()]
        self._outputs = base.namedtupledict("Outputs", [o.name for o in session.get_outputs()])

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """`inputs` is a list, a dict or one array. The result takes an index or a name."""
        results = self._session.run(None, _by_name(self._names, inputs))
        outputs: tuple[Any, ...] = self._outputs(*results)
        return outputs


class Backend(base.Backend):  # type: ignore[misc]
    @classmethod
    def supports_device(cls, device: str) -> bool:
        return device.partition(":")[0] == "CPU"

    @classmethod
    def is_compatible(cls, model: _Model, device: str = "CPU", **kwargs: Any) -> bool:
        """Whether Sluice has all that the model uses."""
        try:
            cls.prepare(model, device, **kwargs)
        except NotImplementedError:
            return False
        return True

    @classmethod
    def prepare(cls, model: _Model, device: str = "CPU", **kwargs: Any) -> BackendRep:
        """Takes InferenceSession's keywords. ONNX's test runner passes others, such as rtol."""
        if not cls.supports_device(device):
            raise NotImplementedError(f"expected the device CPU, found {device}")
        source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else model
        arguments = {name: kwargs[name] for name in _SESSION_ARGUMENTS if name in kwargs}
        return BackendRep(InferenceSession(source, **arguments))

    @classmethod
    def run_model(
        cls, model: _Model, inputs: Any, device: str = "CPU", **kwargs: Any
    ) -> tuple[Any, ...]:
        return cls.prepare(model, device, **kwargs).run(inputs)

    @classmethod
    def run_node(
        cls,
        node: onnx.NodeProto,
        inputs: Any,
        device: str = "CPU",
        outputs_info: Any = None,
        **kwargs: Any,
    ) -> tuple[Any, ...]:
        """`opset_version` is that of the node's domain. The default is the operator's newest."""
        feed = _by_name([name for name in node.input if name], inputs)
        graph = helper.make_graph(
            [node],
            node.op_type,
            [_value_info(name, value) for name, value in feed.items()],
            [helper.make_empty_tensor_value_info(name) for name in node.output if name],
        )
        version = kwargs.get("opset_version", 1)
        if "opset_version" not in kwargs and onnx.defs.has(node.op_type, node.domain):
            version = onnx.defs.get_schema(node.op_type, domain=node.domain).since_version
        opsets = {"": onnx.defs.get_schema("Identity").since_version, node.domain: version}
        imports = [helper.make_opsetid(*opset) for opset in opsets.items()]
        model = helper.make_model_gen_version(graph, opset_imports=imports[:1])
        model.opset_import.extend(imports[1:])
        return cls.run_model(model, feed, device, **kwargs)


supports_device = Backend.supports_device
is_compatible = Backend.is_compatible
prepare = Backend.prepare
run = run_model = Backend.run_model
run_node = Backend.run_node
