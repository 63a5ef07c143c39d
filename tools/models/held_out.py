"""Ten architectures that nothing was tuned on, with seeded random weights."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import timm
import torch
import torchvision
import transformers

from tools.models import catalog
from tools.models.torch_export import export
from tools.models.transformer_export import TOKENS, Call


def hugging_face(kind: str, inputs: list[str], **settings: object) -> torch.nn.Module:
    config = transformers.AutoConfig.for_model(kind, **settings)
    return Call(transformers.AutoModel.from_config(config), inputs, ["last_hidden_state"])


TEXT = ["input_ids", "attention_mask"]
BUILDERS: dict[str, Callable[[], torch.nn.Module]] = {
    "alexnet": torchvision.models.alexnet,
    "squeezenet": torchvision.models.squeezenet1_1,
    "xception": partial(timm.create_model, "legacy_xception"),
    "regnet_y": partial(timm.create_model, "regnety_016"),
    "mobilevit": partial(timm.create_model, "mobilevit_s"),
    "repvit": partial(timm.create_model, "repvit_m1_0"),
    "electra": partial(hugging_face, "electra", TEXT),
    "qwen3": partial(
        hugging_face,
        "qwen3",
        TEXT,
        vocab_size=32000,
        hidden_size=512,
        intermediate_size=1536,
        num_hidden_layers=6,
        num_attention_heads=8,
        num_key_value_heads=4,
        head_dim=64,
        use_cache=False,
    ),
    "conformer": partial(
        hugging_face,
        "wav2vec2-conformer",
        ["input_values"],
        hidden_size=256,
        intermediate_size=1024,
        num_hidden_layers=6,
        num_attention_heads=4,
        conv_dim=[256] * 7,
    ),
    "ast": partial(
        hugging_face,
        "audio-spectrogram-transformer",
        ["input_values"],
        hidden_size=384,
        intermediate_size=1536,
        num_hidden_layers=6,
        num_attention_heads=6,
        max_length=512,
    ),
}


def export_random(name: str, path: Path) -> None:
    torch.manual_seed(0)
    model, example = BUILDERS[name](), catalog.HELD_OUT_INPUTS[name](2)
    if catalog.IMAGE_INPUT in example:
        # Otherwise the activations would fade to zero.
        torch.optim.swa_utils.update_bn([torch.from_numpy(example[catalog.IMAGE_INPUT])], model)
    axes = dict.fromkeys(example, TOKENS if "input_ids" in example else {0: "batch"})
    # The newer exporter fails on the conformer.
    export(model, example, axes, ["output"], path, dynamo=name != "conformer")
