"""Models that ONNX Runtime has optimised or quantised give what it gives."""

import logging
import tempfile
import unittest
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
import transformers
from onnxruntime import quantization
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.transformers.fusion_options import FusionOptions
from onnxruntime.transformers.optimizer import optimize_model

from tests.interop.plain_peer import onnx_runtime
from tools.models.agreement import MAX_RELATIVE_ERROR
from tools.models.torch_export import export
from tools.python_package.built import sluice


class Encoder(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, ids, mask, segments):
        return self.model(input_ids=ids, attention_mask=mask, token_type_ids=segments)[0]


class SmallConvNet(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = torch.nn.Conv2d(3, 8, 3, stride=2, padding=1)
        self.depthwise = torch.nn.Conv2d(8, 8, 3, padding=1, groups=8)
        self.head = torch.nn.Linear(16, 10)

    def forward(self, image):
        functional = torch.nn.functional
        x = functional.leaky_relu(self.stem(image))
        x = torch.cat([x + self.depthwise(x), x * torch.sigmoid(x)], dim=1)
        return self.head(functional.adaptive_avg_pool2d(x, 1).flatten(1)).softmax(-1)


class Lstm(torch.nn.LSTM):
    def forward(self, steps):
        return super().forward(steps)[0]


class Shrink(torch.nn.Module):
    def forward(self, image):
        return torch.nn.functional.interpolate(
            image, scale_factor=0.7, mode="bilinear", align_corners=True
        )


class Samples(quantization.CalibrationDataReader):
    def __init__(self, batches):
        self.batches = iter(batches)

    def get_next(self):
        return next(self.batches, None)


def text_batch(*lengths):
    random = np.random.default_rng(sum(lengths))
    shape = len(lengths), max(lengths)
    return {
        "input_ids": random.integers(0, 99, shape),
        "attention_mask": (np.arange(shape[1]) < np.c_[list(lengths)]).astype(np.int64),
        "token_type_ids": random.integers(0, 2, shape),
    }


def relative_error(actual, expected):
    np.testing.assert_equal((actual.dtype, actual.shape), (expected.dtype, expected.shape))
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


class ModelCheck(unittest.TestCase):
    """Small networks with random weights, after each of ONNX Runtime's tools."""

    TEXT = tuple(text_batch(*lengths) for lengths in ([7, 4], [1], [5], [2, 3], [33, 20, 2]))
    IMAGES = tuple(
        {"image": np.random.default_rng(n).normal(size=(n, 3, 18, 18)).astype(np.float32)}
        for n in (2, 1, 5)
    )
    SEQUENCES = tuple(
        {"steps": np.random.default_rng(n).normal(size=(n, 1, 12)).astype(np.float32)}
        for n in (4, 1, 7, 9, 30)
    )

    @classmethod
    def setUpClass(cls):
        logging.disable(logging.WARNING)
        torch.manual_seed(1)
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        sizes = {
            "vocab_size": 99,
            "hidden_size": 64,
            "num_hidden_layers": 2,
            "num_attention_heads": 4,
            "max_position_embeddings": 40,
            "initializer_range": 0.1,
            "attn_implementation": "eager",
            "use_cache": False,
        }
        axes = {name: {0: "batch", 1: "length"} for name in cls.TEXT[0]}
        for name, model in (
            (
                "bert",
                transformers.BertModel(transformers.BertConfig(intermediate_size=96, **sizes)),
            ),
            ("gpt2", transformers.GPT2Model(transformers.GPT2Config(**sizes))),
        ):
            export(Encoder(model), cls.TEXT[0], axes, ["y"], cls.folder / name, dynamo=False)
        axes = {"image": {0: "batch"}}
        export(SmallConvNet(), cls.IMAGES[0], axes, ["y"], cls.folder / "conv", dynamo=False)
        lstm, axes = Lstm(12, 16, bidirectional=True), {"steps": {0: "length"}}
        export(lstm, cls.SEQUENCES[0], axes, ["y"], cls.folder / "lstm", dynamo=False)

    def optimized(self, name, **choices):
        options = FusionOptions(name)
        vars(options).update(choices)
        model = optimize_model(str(self.folder / name), name, 4, 64, options, opt_level=0)
        model.save_model_to_file(str(self.folder / "optimized.onnx"))
        return onnx.load(self.folder / "optimized.onnx")

    def check(self, model, operators, batches=TEXT, unquantized=None):
        """Where activations are quantised, the last bit of a float can move one by a whole step.

        A batch in which that happens must still be nearer to ONNX Runtime's result than that is to
        the result of the `unquantized` model. Most batches must agree as closely as floats do.
        """
        with self.subTest(operators):
            self.assertLessEqual(set(operators.split()), {n.op_type for n in model.graph.node})
            reference = onnx_runtime(model.SerializeToString())
            session = sluice.InferenceSession(model.SerializeToString(), threads=2)
            errors = []
            for batch in batches:
                expected = reference.run(None, batch)[0]
                errors.append(relative_error(session.run(None, batch)[0], expected))
                limit = MAX_RELATIVE_ERROR
                if unquantized:
                    floats = onnx_runtime(unquantized.SerializeToString()).run(None, batch)[0]
                    limit = relative_error(floats, expected)
                self.assertLess(errors[-1], limit)
            self.assertLess(np.median(errors), MAX_RELATIVE_ERROR)
            print(f"{operators}: median error {np.median(errors):.1e}, largest {max(errors):.1e}")

    def quantized(self, quantize, model, *arguments, **options):
        source, result = self.folder / "source.onnx", self.folder / "result.onnx"
        onnx.save(model, source)
        extra = {"DefaultTensorType": onnx.TensorProto.FLOAT}
        quantize(source, result, *arguments, extra_options=extra, **options)
        return onnx.load(result)

    def test_the_transformer_optimizer(self):
        operators = "EmbedLayerNormalization SkipLayerNormalization"
        self.check(self.optimized("bert"), f"{operators} Attention BiasGelu")
        model = self.optimized(
            "bert", use_multi_head_attention=True, enable_gelu_approximation=True
        )
        self.check(model, f"{operators} MultiHeadAttention FastGelu")
        self.check(self.optimized("gpt2"), "SkipLayerNormalization FastGelu")

    def fused(self, model):
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
        options.optimized_model_filepath = str(self.folder / "fused.onnx")
        onnxruntime.InferenceSession(model.SerializeToString(), options)
        return onnx.load(options.optimized_model_filepath)

    def test_the_fusions_of_a_session(self):
        source = onnx.load(self.folder / "bert")
        model = self.fused(self.quantized(quantization.quantize_dynamic, source))
        self.check(
            model, "DynamicQuantizeMatMul MatMulIntegerToFloat FusedMatMul", self.TEXT, source
        )
        self.check(self.fused(onnx.load(self.folder / "conv")), "FusedConv", self.IMAGES)

    def test_corners_that_pytorch_aligns(self):
        for dynamo in False, True:
            export(
                Shrink(),
                self.IMAGES[0],
                {"image": {0: "batch"}},
                ["y"],
                self.folder / "shrink",
                dynamo=dynamo,
            )
            self.check(onnx.load(self.folder / "shrink"), "Resize", self.IMAGES)

    def test_dynamic_quantization(self):
        for model, operators, batches in (
            (onnx.load(self.folder / "bert"), "DequantizeLinear MatMulInteger", self.TEXT),
            (onnx.load(self.folder / "gpt2"), "DynamicQuantizeLinear MatMulInteger", self.TEXT),
            (self.optimized("bert"), "QAttention QEmbedLayerNormalization", self.TEXT),
            (onnx.load(self.folder / "conv"), "ConvInteger", self.IMAGES),
            (onnx.load(self.folder / "lstm"), "DynamicQuantizeLSTM", self.SEQUENCES),
        ):
            for per_channel in False, True:
                result = self.quantized(
                    quantization.quantize_dynamic, model, per_channel=per_channel
                )
                self.check(result, operators, batches, model)

    def test_static_quantization(self):
        qdq, qoperator = quantization.QuantFormat.QDQ, quantization.QuantFormat.QOperator
        for name, form, operators in (
            ("conv", qdq, "QuantizeLinear DequantizeLinear Conv"),
            ("conv", qoperator, "QLinearConv QLinearAdd QLinearConcat QGemm QLinearSoftmax"),
            ("bert", qdq, "QuantizeLinear DequantizeLinear MatMul"),
            ("bert", qoperator, "QLinearMatMul QLinearAdd QLinearMul"),
        ):
            batches = self.IMAGES if name == "conv" else self.TEXT
            source = onnx.load(self.folder / name)
            model = self.quantized(
                quantization.quantize_static,
                source,
                Samples([text_batch(9, 9)] if name == "bert" else batches),
                quant_format=form,
                activation_type=quantization.QuantType.QUInt8,
                per_channel=name == "conv",
            )
            self.check(model, operators, batches, source)

    def test_weights_of_four_bits(self):
        for name, symmetric in ("bert", False), ("gpt2", True):
            quantizer = MatMulNBitsQuantizer(
                onnx.load(self.folder / name),
                block_size=32,
                is_symmetric=symmetric,
                op_types_to_quantize=("MatMul", "Gather"),
            )
            quantizer.process()
            operators = "GatherBlockQuantized" + (" MatMulNBits" if name == "bert" else "")
            self.check(quantizer.model.model, operators)


if __name__ == "__main__":
    unittest.main()
