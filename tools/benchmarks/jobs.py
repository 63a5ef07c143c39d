"""What the benchmark asks of one engine."""

from typing import NamedTuple

from tools.models.catalog import Inputs

SLUICE = "Sluice"
ONNX_RUNTIME = "ONNX Runtime"
OPENVINO = "OpenVINO"
PEERS = (ONNX_RUNTIME, OPENVINO)
ENGINES = (SLUICE, *PEERS)


class Contender(NamedTuple):
    engine: str
    options: tuple[tuple[str, str], ...] = ()
    fixed_shapes: bool = False
    """It learns the exact shapes as it loads."""
    stateful: bool = False
    """It keeps the job's state inside the model."""
    sorted_by_length: bool = False
    """It gets the same sentences, in batches that need the least padding."""


class Job(NamedTuple):
    contender: Contender
    model: str
    threads: int
    batches: list[Inputs]
    state: Inputs
    """More inputs for the first batch. Each later one gets the outputs after the first instead."""
    free_sizes: dict[str, int]
    """Of the dimensions that the model names, in the first batch."""
