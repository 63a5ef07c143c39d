"""The models that the benchmarks and checks use: where they are kept, and inputs for them."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

VISION_MODELS = ("resnet18", "resnet50", "mobilenet_v2", "vit_b16")
MODELS = (*VISION_MODELS, "minilm")

IMAGE_INPUT = "pixel_values"
IMAGE_SHAPE = (3, 224, 224)

# BERT's vocabulary: padding is 0, and ordinary word pieces lie in this range.
WORD_PIECES = (1000, 30522)

Inputs = dict[str, NDArray[Any]]


def model_path(name: str) -> Path:
    """tools/python sets SLUICE_CACHE."""
    return Path(os.environ["SLUICE_CACHE"], "models", f"{name}.onnx")


def preprocessing_path(name: str) -> Path:
    return model_path(name).with_suffix(".json")


def image_inputs(batch: int) -> Inputs:
    """Seeded noise with the mean and variance of normalised pixels."""
    rng = np.random.default_rng(0)
    return {IMAGE_INPUT: rng.standard_normal((batch, *IMAGE_SHAPE), dtype=np.float32)}


def text_inputs(lengths: list[int]) -> Inputs:
    """One row of seeded tokens for each length, padded and masked up to the longest."""
    rng = np.random.default_rng(0)
    mask = (np.arange(max(lengths)) < np.array(lengths)[:, None]).astype(np.int64)
    return {
        "input_ids": rng.integers(*WORD_PIECES, size=mask.shape) * mask,
        "attention_mask": mask,
        "token_type_ids": np.zeros_like(mask),
    }


def translation_inputs(lengths: list[int], target_length: int) -> Inputs:
    inputs = text_inputs(lengths)
    del inputs["token_type_ids"]
    return inputs | {"decoder_input_ids": text_inputs([target_length] * len(lengths))["input_ids"]}


def speech_inputs(batch: int, target_length: int) -> Inputs:
    """Seeded noise in the shape of Whisper's 30 seconds of mel spectrogram."""
    targets = text_inputs([target_length] * batch)
    return {
        "input_features": np.random.default_rng(0).standard_normal((batch, 80, 3000), np.float32),
        "decoder_input_ids": targets["input_ids"],
        "decoder_attention_mask": targets["attention_mask"],
    }


def save_inputs(inputs: Inputs, folder: Path) -> list[str]:
    """Writes one .npy file an input, and returns them as `name=FILE`."""
    for name, array in inputs.items():
        np.save(folder / f"{name}.npy", array)
    return [f"{name}={folder / name}.npy" for name in inputs]


def _noise(name: str, *row: int) -> Callable[[int], Inputs]:
    return lambda batch: {name: np.random.default_rng(0).standard_normal((batch, *row), np.float32)}


def _words(batch: int) -> Inputs:
    return {key: text_inputs([128] * batch)[key] for key in ("input_ids", "attention_mask")}


# For the models of held_out.py, from a batch size.
HELD_OUT_INPUTS: dict[str, Callable[[int], Inputs]] = {
    "alexnet": image_inputs,
    "squeezenet": image_inputs,
    "xception": _noise(IMAGE_INPUT, 3, 299, 299),
    "regnet_y": image_inputs,
    "mobilevit": _noise(IMAGE_INPUT, 3, 256, 256),
    "repvit": image_inputs,
    "electra": _words,
    "qwen3": _words,
    "conformer": _noise("input_values", 48000),
    "ast": _noise("input_values", 512, 128),
}
