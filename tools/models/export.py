"""Downloads the test models and exports them to Sluice's cache, skipping those already there."""

import argparse
import importlib.metadata
import json
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import timm
import torch
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import QuantType, quantize_static
from sklearn.datasets import load_sample_images
from torchvision.transforms import v2
from transformers import ViTForImageClassification

from tools.models import catalog, held_out
from tools.models.torch_export import export_with_free_batch
from tools.models.transformer_export import TRANSFORMER_EXPORTERS


def export_classifier(model: torch.nn.Module, path: Path) -> None:
    export_with_free_batch(model, catalog.IMAGE_SHAPE, catalog.IMAGE_INPUT, path)


def export_timm(repository: str, path: Path) -> None:
    shutil.copyfile(hf_hub_download(repository, "config.json"), path.with_suffix(".json"))
    export_classifier(timm.create_model(f"hf-hub:{repository}", pretrained=True), path)


def export_vit(repository: str, path: Path) -> None:
    preprocessing = hf_hub_download(repository, "preprocessor_config.json")
    shutil.copyfile(preprocessing, path.with_suffix(".json"))
    export_classifier(ViTForImageClassification.from_pretrained(repository), path)


def copy_minilm(file: str, path: Path) -> None:
    shutil.copyfile(hf_hub_download("Xenova/all-MiniLM-L6-v2", f"onnx/{file}"), path)


def copy_silero(path: Path) -> None:
    package = importlib.metadata.distribution("silero-vad")
    shutil.copyfile(str(package.locate_file("silero_vad/data/silero_vad.onnx")), path)


def calibration_photos(config: dict[str, Any]) -> list[torch.Tensor]:
    crop = v2.Compose(
        [
            v2.ToImage(),
            v2.RandomResizedCrop(catalog.IMAGE_SHAPE[1:]),
            v2.ToDtype(torch.float32, scale=True),
            v2.Normalize(config["mean"], config["std"]),
        ]
    )
    return [crop(photo.copy()) for photo in load_sample_images().images for _ in range(8)]


def quantize_resnet50(path: Path) -> None:
    """ONNX Runtime's static quantisation. With signed activations it would fuse far less."""
    floats = ensure("resnet50")
    torch.manual_seed(0)
    config = json.loads(catalog.preprocessing_path("resnet50").read_text())["pretrained_cfg"]
    batches = ({catalog.IMAGE_INPUT: photo[None].numpy()} for photo in calibration_photos(config))
    reader = SimpleNamespace(get_next=lambda: next(batches, None))
    quantize_static(floats, path, reader, per_channel=True, activation_type=QuantType.QUInt8)


def export_random_mobilenet(path: Path) -> None:
    """Seeded random weights. Batch norm is calibrated, or the activations would fade to zero."""
    torch.manual_seed(0)
    model = timm.create_model("mobilenetv2_100.ra_in1k", pretrained=False)
    config = model.pretrained_cfg
    photos = torch.stack(calibration_photos(config))
    noise = torch.randn(8, *catalog.IMAGE_SHAPE)
    torch.optim.swa_utils.update_bn([torch.cat([photos, noise])], model)

    description = {"architecture": config["architecture"], "pretrained_cfg": config}
    path.with_suffix(".json").write_text(json.dumps(description, indent=2))
    export_classifier(model, path)


EXPORTERS: dict[str, Callable[[Path], None]] = {
    "resnet18": partial(export_timm, "timm/resnet18.a1_in1k"),
    "resnet50": partial(export_timm, "timm/resnet50.a1_in1k"),
    "resnet50_int8": quantize_resnet50,
    "mobilenet_v2": export_random_mobilenet,
    "vit_b16": partial(export_vit, "google/vit-base-patch16-224"),
    "minilm": partial(copy_minilm, "model.onnx"),
    "minilm_int8": partial(copy_minilm, "model_quantized.onnx"),
    "silero_vad": copy_silero,
}
for _name, _exporter in TRANSFORMER_EXPORTERS.items():
    EXPORTERS[_name] = partial(_exporter, dynamo=True)
    EXPORTERS[f"{_name}_script"] = partial(_exporter, dynamo=False)
for _name in held_out.BUILDERS:
    EXPORTERS[_name] = partial(held_out.export_random, _name)


def ensure(name: str) -> Path:
    path = catalog.model_path(name)
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".partial")
        EXPORTERS[name](unfinished)
        unfinished.rename(path)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", choices=EXPORTERS, default=EXPORTERS)
    for name in parser.parse_args().models:
        print(ensure(name))


if __name__ == "__main__":
    main()
