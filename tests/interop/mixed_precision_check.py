"""On pretrained weights and real inputs, mixed precision stays within its bound of float32."""

import base64
import io
import json
import unittest

import numpy as np
import timm.data
import transformers
from PIL import Image

from tests.interop import program
from tools.models import catalog
from tools.models.agreement import ERROR_BOUNDS
from tools.python_package.built import sluice

PHOTOGRAPHS = program.SHARED_DATA / "mindrecord/imagenet_v2/imagenet.mindrecord0"

SENTENCES = [
    "The ferry leaves at six, unless the fog has not lifted by then.",
    "Water the seedlings twice a week and keep them out of direct sun.",
    "Shares fell by 4.2% after the company cut its forecast for the year.",
    "Why?",
    "She had read the letter three times, folded it into her coat pocket, and walked the whole "
    "length of the harbour wall before she allowed herself to believe a word of it.",
    "A sluice is a gate that controls the flow of water in a channel.",
]


def photographs(model):
    path = catalog.preprocessing_path(model)
    records = map(json.loads, program.sluice("record", "cat", PHOTOGRAPHS).splitlines())
    images = [Image.open(io.BytesIO(base64.b64decode(r["data"]))).convert("RGB") for r in records]
    if model == "vit_b16":
        return np.stack(transformers.ViTImageProcessorPil.from_json_file(path)(images).pixel_values)
    config = timm.data.resolve_data_config(json.loads(path.read_text())["pretrained_cfg"])
    return np.stack(list(map(timm.data.create_transform(**config), images)))


class MixedPrecisionCheck(unittest.TestCase):
    def check(self, model, inputs):
        """Returns the first output in float32, and in mixed precision."""
        path = catalog.model_path(model)
        exact = sluice.InferenceSession(path).run(None, inputs)[0]
        session = sluice.InferenceSession(path, precision="mixed")
        mixed = session.run(None, inputs)[0]
        errors = [
            np.linalg.norm(a - b) / np.linalg.norm(b) for a, b in zip(mixed, exact, strict=True)
        ]
        print(f"{model}: relative L2 error {max(errors):.1e} in the worst of {len(errors)} rows")
        self.assertTrue(1e-5 < max(errors) < ERROR_BOUNDS["mixed"])
        alone = session.run(None, {name: array[-1:] for name, array in inputs.items()})[0]
        np.testing.assert_array_equal(alone, mixed[-1:])
        return exact, mixed

    @unittest.skipUnless(PHOTOGRAPHS.exists(), f"{PHOTOGRAPHS} does not exist")
    def test_photographs_keep_their_classes(self):
        for model in ("resnet50", "vit_b16"):
            with self.subTest(model):
                exact, mixed = self.check(model, {catalog.IMAGE_INPUT: photographs(model)})
                np.testing.assert_array_equal(mixed.argmax(axis=1), exact.argmax(axis=1))

    def test_sentences(self):
        # MiniLM has BERT's vocabulary.
        tokenizer = transformers.AutoTokenizer.from_pretrained("google-bert/bert-base-uncased")
        inputs = dict(tokenizer(SENTENCES, padding=True, return_tensors="np"))
        for model in ("minilm", "bert_base"):
            with self.subTest(model):
                self.check(model, inputs)


if __name__ == "__main__":
    unittest.main()
