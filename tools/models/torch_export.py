"""Exports PyTorch models to ONNX as a user would, with no change to the graph."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from numpy.typing import NDArray

# For each input, the names of its free axes.
FreeAxes = Mapping[str, Mapping[int, str]]


def export_with_free_batch(
    model: torch.nn.Module, row_shape: tuple[int, ...], input_name: str, path: Path
) -> None:
    # The exporter would take a dimension of size 1 for a constant.
    example = {input_name: torch.zeros(2, *row_shape).numpy()}
    export(model, example, {input_name: {0: "batch"}}, ["logits"], path)


class _Positional(torch.nn.Module):  # type: ignore[misc]  # mypy runs without torch.
    """Takes any number of inputs, so that one form of `dynamic_shapes` suits every model."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, *inputs: torch.Tensor) -> object:
        return self.model(*inputs)


def export(
    model: torch.nn.Module,
    example: Mapping[str, NDArray[Any]],
    free_axes: FreeAxes,
    outputs: Sequence[str],
    path: Path,
    *,
    dynamo: bool = True,
) -> None:
    """With the exporter that is built on torch.export, or else the one built on TorchScript."""
    axes = {name: dict(free_axes.get(name, {})) for name in example}
    torch.onnx.export(
        _Positional(model).eval(),
        tuple(map(torch.from_numpy, example.values())),
        path,
        input_names=list(example),
        output_names=outputs,
        dynamo=dynamo,
        dynamic_shapes=(tuple(axes.values()),) if dynamo else None,
        dynamic_axes=None if dynamo else axes,
        external_data=False,
        verbose=False,
    )
