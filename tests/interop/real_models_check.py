"""Language and speech models agree with ONNX Runtime at many sizes, from both exporters."""

import unittest

import numpy as np
import onnx
import onnxruntime
import transformers

from tools.models import catalog
from tools.models.agreement import check_agreement
from tools.python_package.built import sluice

EXPORTS = ("", "_script")
TEXTS = [catalog.text_inputs(lengths) for lengths in ([1], [128], [33, 5, 20])]


def reference(model, *, optimise=True):
    options = onnxruntime.SessionOptions()
    # Otherwise its integer products saturate on some CPUs.
    options.add_session_config_entry("session.x64quantprecision", "1")
    options.log_severity_level = 3
    if not optimise:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model, options)


def float_port(name):
    return onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None] * 3)


class Pair:
    """One model in both engines."""

    def __init__(self, name):
        self.name = name
        self.theirs = reference(catalog.model_path(name))
        self.ours = sluice.InferenceSession(catalog.model_path(name))
        self.worst = 0.0

    def compare(self, actual, expected):
        self.worst = max(self.worst, check_agreement(actual, expected, self.name))

    def check(self, batches):
        for inputs in batches:
            outputs = zip(self.ours.run(None, inputs), self.theirs.run(None, inputs), strict=True)
            for actual, expected in outputs:
                self.compare(actual, expected)
        self.report()

    def report(self):
        print(f"{self.name}: relative L2 error {self.worst:.1e}")


def generate(session, ids, mask, count):
    """Greedy tokens and their logits, from an empty cache that the session itself then fills."""
    names = [port.name for port in session.get_inputs()]
    cache = [np.zeros((len(ids), 12, 0, 64), np.float32)] * 12
    tokens, scores = [], []
    for _ in range(count):
        positions = np.maximum(mask.cumsum(1) - 1, 0)[:, -ids.shape[1] :]
        inputs = dict(zip(names, [ids, mask, positions, *cache], strict=True))
        logits, *cache = session.run(None, inputs)
        ids = logits[:, -1:].argmax(-1)
        mask = np.concatenate([mask, np.ones_like(ids)], 1)
        tokens.append(ids)
        scores.append(logits[:, -1])
    return np.concatenate(tokens, 1), np.concatenate(scores)


def speech_probabilities(session, rate, batch):
    """Two seconds of a buzz that swells like syllables, in chunks, with the state carried on."""
    time = np.arange(2 * rate) / rate
    buzz = sum(np.sin(2 * np.pi * 140 * k * time * (1 + 0.1 * time)) / k for k in range(1, 20))
    noise = np.random.default_rng(0).standard_normal((batch, len(time)))
    audio = (0.2 * buzz * np.sin(2 * np.pi * 2 * time) ** 2 + 0.01 * noise).astype(np.float32)
    chunk, context = rate // 16000 * 256 + 256, rate // 250
    state, probabilities = np.zeros((2, batch, 128), np.float32), []
    for start in range(context, len(time) - chunk, chunk):
        inputs = {"input": audio[:, start - context : start + chunk], "sr": np.array(rate)}
        probability, state = session.run(None, inputs | {"state": state})
        probabilities.append(probability)
    return np.concatenate(probabilities, 1)


class RealModelsCheck(unittest.TestCase):
    def check_exports(self, name, batches):
        for suffix in EXPORTS:
            with self.subTest(name + suffix):
                Pair(name + suffix).check(batches)

    def test_bert(self):
        self.check_exports("bert_base", TEXTS)

    def test_t5(self):
        sizes = (([1], 1), ([40], 9), ([17, 4, 11], 5))
        self.check_exports("t5_small", [catalog.translation_inputs(*size) for size in sizes])

    def test_whisper(self):
        self.check_exports(
            "whisper_tiny", [catalog.speech_inputs(1, 1), catalog.speech_inputs(3, 9)]
        )

    def test_distilgpt2_generates_the_same_tokens_from_its_cache(self):
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            "distilbert/distilgpt2", padding_side="left"
        )
        tokenizer.pad_token = tokenizer.eos_token
        prompts = ["The river rose all night, and by morning the gate", "Once upon a time"]
        for suffix in EXPORTS:
            pair = Pair("distilgpt2" + suffix)
            for batch in prompts[:1], prompts:
                encoded = tokenizer(batch, padding=True, return_tensors="np")
                prompt = encoded["input_ids"], encoded["attention_mask"]
                tokens, logits = generate(pair.ours, *prompt, 32)
                expected_tokens, expected_logits = generate(pair.theirs, *prompt, 32)
                np.testing.assert_array_equal(tokens, expected_tokens)
                pair.compare(logits, expected_logits)
            pair.report()

    def test_silero_vad_at_both_rates(self):
        pair = Pair("silero_vad")
        for rate, batch in (16000, 1), (8000, 1), (16000, 3):
            pair.compare(*(speech_probabilities(s, rate, batch) for s in (pair.ours, pair.theirs)))
        pair.report()

    def test_quantised_minilm_stage_by_stage(self):
        """A last-bit difference can move a number across a rounding step, and the layers after it
        magnify that. So each quantiser is given ONNX Runtime's floats, and ours are compared.
        """
        model = onnx.load(catalog.model_path("minilm_int8"))
        nodes = [node for node in model.graph.node if node.op_type == "DynamicQuantizeLinear"]
        cuts = list(dict.fromkeys(node.input[0] for node in nodes))
        model.graph.output.extend(float_port(name) for name in cuts)
        theirs = reference(model.SerializeToString())
        model.graph.input.extend(float_port(f"given/{name}") for name in cuts)
        for node in nodes:
            node.input[0] = f"given/{node.input[0]}"
        ours = sluice.InferenceSession(model.SerializeToString())
        errors = []
        for inputs in TEXTS:
            expected = theirs.run(None, inputs)
            given = {f"given/{name}": x for name, x in zip(cuts, expected[1:], strict=True)}
            pairs = zip(ours.run(None, inputs | given), expected, ["output", *cuts], strict=True)
            errors += [check_agreement(*pair) for pair in pairs]
        print(f"minilm_int8, {len(cuts) + 1} stages: relative L2 error {max(errors):.1e}")

    def test_quantised_minilm_is_as_close_to_the_float_model_as_in_onnx_runtime(self):
        pair, exact = Pair("minilm_int8"), reference(catalog.model_path("minilm"))
        plain = reference(catalog.model_path("minilm_int8"), optimise=False)
        ours, theirs, unoptimised, floats = (
            np.concatenate([session.run(None, inputs)[0].ravel() for inputs in TEXTS])
            for session in (pair.ours, pair.theirs, plain, exact)
        )

        def distance(a, b):
            return np.linalg.norm(a - b) / np.linalg.norm(b)

        print(
            f"minilm_int8: {distance(ours, theirs):.1e} from ONNX Runtime, which moves by "
            f"{distance(unoptimised, theirs):.1e} with its optimisations off. From the float "
            f"model: {distance(ours, floats):.3f}, against its {distance(theirs, floats):.3f}"
        )
        self.assertLess(distance(ours, floats), 1.05 * distance(theirs, floats))


if __name__ == "__main__":
    unittest.main()
