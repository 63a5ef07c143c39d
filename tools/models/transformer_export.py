"""Exports Hugging Face's language and speech models, with free batches and lengths."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from tools.models import catalog
from tools.models.torch_export import export

TOKENS = {0: "batch", 1: "length"}
TARGETS = {0: "batch", 1: "target_length"}


class Call(torch.nn.Module):  # type: ignore[misc]  # mypy runs without torch.
    """Passes inputs to a Hugging Face model by name, and picks outputs by name."""

    def __init__(
        self, model: torch.nn.Module, inputs: list[str], outputs: list[str], **fixed: object
    ) -> None:
        super().__init__()
        self.model, self.inputs, self.outputs, self.fixed = model, inputs, outputs, fixed

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        result = self.model(**dict(zip(self.inputs, inputs, strict=True)), **self.fixed)
        return tuple(result[name] for name in self.outputs)


class WithCache(torch.nn.Module):  # type: ignore[misc]  # mypy runs without torch.
    """A decoder whose keys and values go in and come out as plain tensors."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(
        self, ids: torch.Tensor, mask: torch.Tensor, positions: torch.Tensor, *past: torch.Tensor
    ) -> tuple[torch.Tensor, ...]:
        cache: Any = transformers.DynamicCache(zip(past[::2], past[1::2], strict=True))
        logits = self.model(
            ids, attention_mask=mask, position_ids=positions, past_key_values=cache
        ).logits
        return logits, *(part for layer in cache.layers for part in (layer.keys, layer.values))


def export_bert(path: Path, *, dynamo: bool) -> None:
    model = transformers.AutoModel.from_pretrained("google-bert/bert-base-uncased")
    example, outputs = catalog.text_inputs([5, 7]), ["last_hidden_state", "pooler_output"]
    axes = dict.fromkeys(example, TOKENS)
    export(Call(model, list(example), outputs), example, axes, outputs, path, dynamo=dynamo)


def export_distilgpt2(path: Path, *, dynamo: bool) -> None:
    model = transformers.AutoModelForCausalLM.from_pretrained("distilbert/distilgpt2")
    parts = [f"{layer}.{part}" for layer in range(6) for part in ("key", "value")]
    example = {
        "input_ids": np.ones((2, 3), np.int64),
        "attention_mask": np.ones((2, 7), np.int64),
        "position_ids": np.tile(np.arange(4, 7), (2, 1)),
    } | {f"past.{part}": np.zeros((2, 12, 4, 64), np.float32) for part in parts}
    axes = {name: {0: "batch", 2: "past"} for name in example} | {
        "input_ids": TOKENS,
        "attention_mask": {0: "batch", 1: "total"},
        "position_ids": TOKENS,
    }
    outputs = ["logits", *(f"present.{part}" for part in parts)]
    export(WithCache(model), example, axes, outputs, path, dynamo=dynamo)


def export_t5(path: Path, *, dynamo: bool) -> None:
    # The newer exporter fails on T5's fused attention.
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(
        "google-t5/t5-small", attn_implementation="eager"
    )
    example = catalog.translation_inputs([5, 7], 3)
    axes = {"input_ids": TOKENS, "attention_mask": TOKENS, "decoder_input_ids": TARGETS}
    call = Call(model, list(example), ["logits"], use_cache=False)
    export(call, example, axes, ["logits"], path, dynamo=dynamo)


def export_whisper(path: Path, *, dynamo: bool) -> None:
    model = transformers.AutoModelForSpeechSeq2Seq.from_pretrained("openai/whisper-tiny")
    example = catalog.speech_inputs(2, 3)
    axes = dict.fromkeys(example, TARGETS) | {"input_features": {0: "batch"}}
    call = Call(model, list(example), ["logits"], use_cache=False)
    export(call, example, axes, ["logits"], path, dynamo=dynamo)


TRANSFORMER_EXPORTERS = {
    "bert_base": export_bert,
    "distilgpt2": export_distilgpt2,
    "t5_small": export_t5,
    "whisper_tiny": export_whisper,
}
