"""Times `sluice run` on JPEG records, against ONNX Runtime fed by a PyTorch DataLoader."""

import argparse
import json
import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path
from statistics import median

import onnxruntime
import torch
from PIL import Image
from sklearn.datasets import load_sample_images
from torchvision import datasets, transforms

from tools.benchmarks.common import machine, positive, table_row
from tools.dev.workspace import build_program, output_of
from tools.models import catalog

# The seconds that all images took, and the top class of each.
Scoring = Callable[[], tuple[float, list[int]]]

IMAGENET = transforms.Compose(
    [
        transforms.Resize(256),
        transforms.CenterCrop(224),
        transforms.ToTensor(),
        transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
    ]
)


def write_photographs(folder: Path, count: int) -> None:
    """Seeded crops of two photographs, at ImageNet's commonest size."""
    torch.manual_seed(0)
    crop = transforms.RandomResizedCrop((375, 500), scale=(0.5, 1))
    photos = [Image.fromarray(photo) for photo in load_sample_images().images]
    folder.mkdir(parents=True)
    for i in range(count):
        crop(photos[i % len(photos)]).save(folder / f"{i:05}.jpg", quality=90)


def score_records(program: Path, model: Path, folder: Path) -> tuple[float, list[int]]:
    output = folder / "scores.jsonl"
    flags = [f"--data={folder}/records", "--preprocess=imagenet", "--top_k=1", "--json"]
    report = json.loads(output_of(program, "run", model, *flags, f"--output={output}"))
    rows = map(json.loads, output.read_text().splitlines())
    return report["seconds"], [row["outputs"]["logits"]["indices"][0] for row in rows]


def score_files(
    model: Path, images: torch.utils.data.Dataset, threads: int, workers: int, batch: int
) -> tuple[float, list[int]]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Spinning threads would take the workers' cores.
    options.add_session_config_entry("session.intra_op.allow_spinning", str(int(workers == 0)))
    session = onnxruntime.InferenceSession(model, options)
    start, classes = time.perf_counter(), []
    for pixels, _ in torch.utils.data.DataLoader(images, batch, num_workers=workers):
        classes += session.run(None, {catalog.IMAGE_INPUT: pixels.numpy()})[0].argmax(1).tolist()
    return time.perf_counter() - start, classes


def best_peer(model: Path, folder: Path, cores: int) -> Scoring:
    images = datasets.ImageFolder(folder / "images", IMAGENET)
    sample = torch.utils.data.Subset(images, range(min(len(images), 16)))
    settings = product([cores], range(cores + 1), (1, 8))
    best = min(settings, key=lambda setting: score_files(model, sample, *setting)[0])
    return partial(score_files, model, images, *best)


def compare(ours: Scoring, theirs: Scoring, rounds: int) -> list[str]:
    pairs = [(ours(), theirs()) for _ in range(rounds)]
    (_, classes), (_, expected) = pairs[0]
    ratios = [their[0] / our[0] for our, their in pairs]
    return [
        *(f"{len(classes) / median(pair[i][0] for pair in pairs):.1f}" for i in (0, 1)),
        f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})",
        f"{sum(a == b for a, b in zip(classes, expected, strict=True))} of {len(classes)}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", nargs="+", default=["resnet50", "mobilenet_v2"])
    parser.add_argument("--images", type=positive, default=96)
    parser.add_argument("--rounds", type=positive, default=3)
    options = parser.parse_args()

    program, cpus = build_program("//:sluice"), sorted(os.sched_getaffinity(0))
    torch.set_num_threads(1)
    print(machine(), end="\n\n")
    titles = ["Cores", "Sluice, images/s", "Peer, images/s", "Ratio", "Same top class"]
    print(table_row("Model", *titles), "|---|" + "--:|" * len(titles), sep="\n")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_photographs(folder / "images/photo", options.images)
        output_of(program, "record", "create", folder / "images", f"--output={folder}/records")
        for model, cores in product(map(catalog.model_path, options.models), (1, 2)):
            os.sched_setaffinity(0, cpus[:cores])
            ours = partial(score_records, program, model, folder)
            cells = compare(ours, best_peer(model, folder, cores), options.rounds)
            print(table_row(model.stem, cores, *cells), flush=True)


if __name__ == "__main__":
    main()
