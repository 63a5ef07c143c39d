"""Small networks of many architectures, with seeded random weights, agree with ONNX Runtime.

Each is exported with free sizes by both of PyTorch's exporters, where they can, and run on other
sizes than its example's.
"""

import tempfile
import unittest
from collections import namedtuple
from pathlib import Path

import numpy as np
import onnxruntime
import timm
import torch
import torchvision
import transformers

from tools.models.agreement import check_agreement
from tools.models.torch_export import export
from tools.models.transformer_export import TOKENS, Call
from tools.python_package.built import sluice

# `inputs` makes them from a batch size and a length. `dynamo` lists the exporters that can.
Case = namedtuple("Case", "build inputs axes dynamo", defaults=[(True, False)])

BATCH = {"x": {0: "batch"}}
SEQUENCE = {"x": TOKENS}
TEXT = {"input_ids": TOKENS, "attention_mask": TOKENS}
TINY = {
    "vocab_size": 100,
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
}


def noise(*shape):
    return {"x": np.random.default_rng(0).standard_normal(shape, np.float32)}


def images(side):
    return lambda batch, _: noise(batch, 3, side, side)


def text(batch, length):
    mask = np.ones((batch, length), np.int64)
    mask[0, -2:] = 0
    ids = np.random.default_rng(0).integers(3, 100, mask.shape)
    return {"input_ids": ids, "attention_mask": mask}


def hugging_face(kind, inputs=tuple(TEXT), output="last_hidden_state", **settings):
    def build():
        model = transformers.AutoModel.from_config(
            transformers.AutoConfig.for_model(kind, **settings)
        )
        return Call(model, list(inputs), [output])

    return build


class Function(torch.nn.Module):
    def __init__(self, function, *layers):
        super().__init__()
        self.function, self.layers = function, torch.nn.ModuleList(layers)

    def forward(self, x):
        return self.function(x, *self.layers)


def recurrent():
    lstm = torch.nn.LSTM(6, 8, 2, batch_first=True, bidirectional=True)
    return Function(lambda x, a, b: b(a(x)[0])[0], lstm, torch.nn.GRU(16, 5, batch_first=True))


def unet():
    def forward(x, down, norm, up, group):
        y = up(
            torch.nn.functional.mish(norm(down(torch.nn.functional.pad(x, (1,) * 4, "reflect"))))
        )
        y = group(torch.cat([y, x], 1))
        return torch.nn.functional.interpolate(y, scale_factor=1.5, mode="bicubic")

    down, up = torch.nn.Conv2d(3, 8, 3, 2), torch.nn.ConvTranspose2d(8, 5, 4, 2, 1)
    return Function(forward, down, torch.nn.InstanceNorm2d(8), up, torch.nn.GroupNorm(2, 8))


def segmenter():
    model = torchvision.models.segmentation.lraspp_mobilenet_v3_large(weights_backbone=None)
    torch.optim.swa_utils.update_bn([torch.randn(4, 3, 64, 64)], model)
    return Function(lambda x, model: model(x)["out"], model)


def detector():
    model = torchvision.models.detection.fasterrcnn_mobilenet_v3_large_320_fpn(
        weights_backbone=None,
        num_classes=3,
        box_detections_per_img=5,
        min_size=128,
        image_mean=[0] * 3,
        image_std=[1] * 3,
    )
    torch.optim.swa_utils.update_bn([torch.randn(4, 3, 128, 128)], model.backbone)
    return Function(lambda x, model: model([x[0]])[0]["boxes"][None], model)


@torch.jit.script_if_tracing
def newton(x):
    """A loop that ends when its data says so, and fills a list."""
    root, steps = x * x + 1, [x]
    while bool((root * root - x * x - 1).abs().max() > 1e-3):
        root = (root + (x * x + 1) / root) / 2
        steps.append(root)
    return torch.stack(steps, 1)


CASES = {
    "llama": Case(
        hugging_face("llama", **TINY, num_key_value_heads=2, use_cache=False), text, TEXT
    ),
    "mixtral": Case(
        hugging_face(
            "mixtral",
            **TINY,
            num_key_value_heads=2,
            num_local_experts=3,
            use_cache=False,
            experts_implementation="batched_mm",
        ),
        text,
        TEXT,
    ),
    "deberta_v2": Case(
        hugging_face(
            "deberta-v2",
            **TINY,
            relative_attention=True,
            position_buckets=8,
            pos_att_type=["p2c", "c2p"],
        ),
        text,
        TEXT,
    ),
    "modernbert": Case(
        hugging_face("modernbert", **TINY, pad_token_id=0, local_attention=4), text, TEXT
    ),
    "xlnet": Case(
        hugging_face("xlnet", vocab_size=100, d_model=32, n_layer=2, n_head=4, d_inner=48),
        text,
        TEXT,
        [False],
    ),
    "wav2vec2": Case(
        hugging_face("wav2vec2", ["input_values"], **TINY, conv_dim=[16] * 7),
        lambda batch, length: noise(batch, 400 * length),
        SEQUENCE,
    ),
    "segformer": Case(
        hugging_face("segformer", ["pixel_values"], depths=[1] * 4, hidden_sizes=[8, 16, 20, 32]),
        images(64),
        BATCH,
    ),
    "swin": Case(
        lambda: timm.create_model(
            "swin_tiny_patch4_window7_224",
            img_size=56,
            depths=(2, 2),
            embed_dim=24,
            num_heads=(2, 4),
        ),
        images(56),
        BATCH,
    ),
    "convnext_v2": Case(
        lambda: timm.create_model("convnextv2_atto", depths=(1, 1, 1, 1)), images(64), BATCH
    ),
    "lraspp": Case(segmenter, images(72), BATCH),
    "faster_rcnn": Case(detector, lambda *_: noise(1, 3, 128, 128), {}, [False]),
    "unet": Case(
        unet,
        lambda batch, length: noise(batch, 3, 2 * length, 10),
        {"x": {0: "batch", 2: "height"}},
    ),
    "lstm_gru": Case(recurrent, lambda batch, length: noise(batch, length, 6), SEQUENCE),
    "video_resnet": Case(
        torchvision.models.video.r3d_18,
        lambda batch, _: noise(batch, 3, 4, 16, 16),
        BATCH,
    ),
    "scripted_loop": Case(lambda: Function(newton), noise, SEQUENCE, [False]),
}


class ArchitecturesCheck(unittest.TestCase):
    def test_outputs_match_onnx_runtime(self):
        for name, case in CASES.items():
            for dynamo in case.dynamo:
                what = f"{name} from the {'newer' if dynamo else 'older'} exporter"
                with self.subTest(what), tempfile.TemporaryDirectory() as folder:
                    torch.manual_seed(0)
                    path = Path(folder, "model.onnx")
                    export(case.build(), case.inputs(2, 6), case.axes, ["y"], path, dynamo=dynamo)
                    ours, theirs = sluice.InferenceSession(path), onnxruntime.InferenceSession(path)
                    errors = [
                        check_agreement(
                            ours.run(None, inputs)[0], theirs.run(None, inputs)[0], what
                        )
                        for inputs in (case.inputs(1, 4), case.inputs(3, 13))
                    ]
                    print(f"{what}: relative L2 error {max(errors):.1e}")


if __name__ == "__main__":
    unittest.main()
