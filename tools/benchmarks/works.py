"""What the benchmark measures: models, inputs, who runs them, and the ratios to reach."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from tools.benchmarks.jobs import ONNX_RUNTIME, OPENVINO, SLUICE, Contender
from tools.models import catalog, sentences
from tools.models.agreement import ERROR_BOUNDS
from tools.models.catalog import Inputs

TOKENS = 128
PROMPT_TOKENS = NEW_TOKENS = 256
SENTENCE_BATCHES = 4

PLAIN = Contender(SLUICE)
MIXED = Contender(SLUICE, (("ge.exec.precision_mode", "allow_mix_precision"),))
GROWING = Contender(SLUICE, (("sluice.grow_cache", "1"),))
UNPADDED = Contender(SLUICE, (("sluice.skip_padding", "attention_mask"),))

# An engine that is listed twice is reported at the faster of its settings.
FREE = (Contender(ONNX_RUNTIME), Contender(OPENVINO))
SORTED = tuple(peer._replace(sorted_by_length=True) for peer in FREE)
BEST = (FREE[0], *(peer._replace(fixed_shapes=True) for peer in FREE))
GENERATING = (*FREE, Contender(OPENVINO, stateful=True))
UNSATURATED = tuple(
    peer._replace(options=(("session.x64quantprecision", "1"),)) for peer in BEST[:2]
)


@dataclass(frozen=True)
class Row:
    title: str
    target: float | None
    ours: Contender = PLAIN
    peers: tuple[Contender, ...] = BEST
    bound: float = ERROR_BOUNDS["fp32"]
    """On our output's error against the first peer of the work's first row."""


@dataclass(frozen=True)
class Work:
    model: str
    batches: Callable[[], list[Inputs]]
    rows: list[Row]
    state: Inputs = field(default_factory=dict)


def both_precisions(
    title: str,
    target: float,
    mixed_target: float,
    peers: tuple[Contender, ...] = BEST,
    ours: Contender = PLAIN,
) -> list[Row]:
    narrow = ours._replace(options=ours.options + MIXED.options)
    mixed = Row(f"{title}, mixed", mixed_target, narrow, peers, ERROR_BOUNDS["mixed"])
    return [Row(title, target, ours, peers), mixed]


def quantized(title: str) -> list[Row]:
    bound = ERROR_BOUNDS["int8"]
    return [
        Row(title, 1.1, PLAIN, UNSATURATED, bound),
        Row(f"{title}, peers' defaults", None, PLAIN, BEST, bound),
    ]


def images(batch: int = 1) -> list[Inputs]:
    return [catalog.image_inputs(batch)]


def text() -> list[Inputs]:
    return [catalog.text_inputs([TOKENS])]


def generation() -> list[Inputs]:
    """The new tokens are given, so that every engine does the same sums."""
    ids = catalog.text_inputs([PROMPT_TOKENS + NEW_TOKENS])["input_ids"]
    ends = range(PROMPT_TOKENS, PROMPT_TOKENS + NEW_TOKENS)
    return [
        {
            "input_ids": ids[:, begin:end].copy(),
            "attention_mask": np.ones((1, end), np.int64),
            "position_ids": np.arange(begin, end)[None],
        }
        for begin, end in zip([0, *ends], ends, strict=False)
    ]


def held_out(name: str) -> Work:
    return Work(name, lambda: [catalog.HELD_OUT_INPUTS[name](1)], [Row(name, 0.9)])


TARGETS = {
    "resnet18": Work("resnet18", images, [Row("ResNet-18", 1.4)]),
    "resnet50": Work("resnet50", images, both_precisions("ResNet-50", 1.15, 1.3)),
    "resnet50_batch": Work("resnet50", partial(images, 16), [Row("ResNet-50, batch 16", 1.15)]),
    "mobilenet_v2": Work("mobilenet_v2", images, [Row("MobileNetV2", 1.15)]),
    "minilm": Work("minilm", text, both_precisions("MiniLM", 1.08, 1.5)),
    "bert_base": Work("bert_base", text, both_precisions("BERT-base", 1.08, 1.5)),
    "vit_b16": Work("vit_b16", images, both_precisions("ViT-B/16", 1.08, 1.5)),
    "sentences": Work(
        "minilm",
        partial(sentences.batches, SENTENCE_BATCHES, 32),
        [
            Row("MiniLM, sentences", 1.5, UNPADDED, FREE),
            Row("MiniLM, sentences, peers sorted", None, UNPADDED, SORTED),
        ],
    ),
    "distilgpt2": Work(
        "distilgpt2",
        generation,
        both_precisions("distilgpt2", 1.1, 1.7, GENERATING, GROWING),
        {
            f"past.{layer}.{part}": np.zeros((1, 12, 0, 64), np.float32)
            for layer in range(6)
            for part in ("key", "value")
        },
    ),
    "resnet50_int8": Work("resnet50_int8", images, quantized("ResNet-50, int8")),
    "minilm_int8": Work("minilm_int8", text, quantized("MiniLM, int8")),
}
HELD_OUT = {name: held_out(name) for name in catalog.HELD_OUT_INPUTS}
WORKS = TARGETS | HELD_OUT
