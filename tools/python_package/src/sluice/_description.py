"""What a session says of its model, in ONNX Runtime's words."""

from dataclasses import dataclass


@dataclass(frozen=True)
class NodeArg:
    """An input or an output."""

    name: str
    type: str
    """Such as "tensor(float)" or "seq(map(int64,tensor(float)))"."""
    shape: list[int | str | None]
    """A free size is its name, or None. Empty for what is no tensor, or has no known rank."""


@dataclass(frozen=True)
class ModelMetadata:
    producer_name: str
    domain: str
    description: str
    graph_name: str
    graph_description: str
    version: int
    custom_metadata_map: dict[str, str]


_ONNX_NAMES = {
    "float32": "float",
    "float64": "double",
    "float8_e8m0fnu": "float8e8m0",
    "float4_e2m1fn": "float4e2m1",
}


def type_string(name: str) -> str:
    """ONNX's name for a type that the engine or NumPy calls `name`."""
    container, _, inner = name.removesuffix(">").partition("<")
    if container == "map":
        key, _, value = inner.partition(",")
        return f"map({key},{type_string(value)})"
    if inner:
        return f"{'seq' if container == 'sequence' else container}({type_string(inner)})"
    return f"tensor({_ONNX_NAMES.get(name, name.replace('_', ''))})"
