"""On pretrained weights and real inputs, the options and models that change results stay close."""

import base64
import io
import json
import unittest

import numpy as np
import onnxruntime
import openvino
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


def sentences():
    # MiniLM has BERT's vocabulary.
    tokenizer = transformers.AutoTokenizer.from_pretrained("google-bert/bert-base-uncased")
    return dict(tokenizer(SENTENCES, padding=True, return_tensors="np"))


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
        for model in ("minilm", "bert_base"):
            with self.subTest(model):
                self.check(model, sentences())


class PaddingCheck(unittest.TestCase):
    def test_real_tokens_keep_their_bits(self):
        inputs = sentences()
        for model in ("minilm", "bert_base"):
            with self.subTest(model):
                padded, packed = (
                    sluice.InferenceSession(catalog.model_path(model), options=options).run(
                        None, inputs
                    )[0]
                    for options in ({}, {"sluice.skip_padding": "attention_mask"})
                )
                np.testing.assert_array_equal(packed, padded * inputs["attention_mask"][..., None])


class QuantisedCheck(unittest.TestCase):
    def check(self, model, inputs):
        """Sluice is as close to the float model as ONNX Runtime is when it does not saturate."""
        path = catalog.model_path(f"{model}_int8")
        exact = sluice.InferenceSession(catalog.model_path(model)).run(None, inputs)[0]
        careful = onnxruntime.SessionOptions()
        careful.add_session_config_entry("session.x64quantprecision", "1")
        compiled = openvino.compile_model(path, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
        outputs = {
            "Sluice": sluice.InferenceSession(path).run(None, inputs)[0],
            "x64quantprecision": onnxruntime.InferenceSession(path, careful).run(None, inputs)[0],
            "ONNX Runtime": onnxruntime.InferenceSession(path).run(None, inputs)[0],
            "OpenVINO": compiled(inputs)[0],
        }
        errors = {}
        for engine, output in outputs.items():
            errors[engine] = np.linalg.norm(output - exact) / np.linalg.norm(exact)
            same = (
                f", top class in {sum(output.argmax(1) == exact.argmax(1))} of {len(exact)}"
                if exact.ndim == 2
                else ""
            )
            print(f"{path.stem}, {engine}: {errors[engine]:.3f} from the float model{same}")
        self.assertLess(errors["Sluice"], 1.05 * errors["x64quantprecision"])

    @unittest.skipUnless(PHOTOGRAPHS.exists(), f"{PHOTOGRAPHS} does not exist")
    def test_photographs(self):
        self.check("resnet50", {catalog.IMAGE_INPUT: photographs("resnet50")})

    def test_sentences(self):
        self.check("minilm", sentences())


if __name__ == "__main__":
    unittest.main()
