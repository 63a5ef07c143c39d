"""sluice.backend, directly and under a sample of ONNX's own tests."""

import types
import unittest

import numpy as np
import onnx.backend.test
from onnx.helper import make_node

import sluice.backend
from graphs import RELU, model

# One for each kind of value. //tests/conformance runs them all.
SAMPLE = """add_bcast cast_FLOAT16_to_FLOAT cast_FLOAT_to_FLOAT8E4M3FN cast_FLOAT_to_INT4 clip
    constant equal_string identity_opt identity_sequence if nonzero_example sequence_insert_at_back
    split_zero_size_splits_opset18 Linear sign_model"""


def load_tests(loader, tests, pattern):
    # With is_compatible, a model that Sluice refuses would be skipped.
    backend = types.SimpleNamespace(
        prepare=sluice.backend.prepare, supports_device=sluice.backend.supports_device
    )
    cases = onnx.backend.test.BackendTest(backend, __name__).tests
    tests.addTests(cases(f"test_{name}_cpu") for name in SAMPLE.split())
    return tests


class BackendTest(unittest.TestCase):
    def test_takes_inputs_in_each_form(self):
        prepared = sluice.backend.prepare(model(RELU), threads=1)
        x = np.float32([[-1, 2]])
        for inputs in (x, [x], {"x": x}):
            outputs = prepared.run(inputs)
            self.assertEqual((outputs[0].tolist(), outputs["y"].tolist()), ([[0, 2]], [[0, 2]]))
        self.assertRaisesRegex(ValueError, "expected 1 inputs, found 2", prepared.run, [x, x])
        self.assertRaisesRegex(ValueError, "threads", sluice.backend.run, model(RELU), x, threads=0)

    def test_runs_a_node(self):
        x = np.float32([-1, 2])
        for node, inputs, keywords, expected in [
            (make_node("Clip", ["x", "", "max"], ["y"]), [x, np.float32(1)], {}, [-1, 1]),
            (make_node("Clip", ["x"], ["y"], min=0.0), [x], {"opset_version": 10}, [0, 2]),
            (make_node("Mul", ["x", "x"], ["y"]), [x, x], {}, [1, 4]),
            (make_node("SequenceLength", ["x"], ["y"]), [[x, x, x]], {}, 3),
            (make_node("Binarizer", ["x"], ["y"], domain="ai.onnx.ml"), [x], {}, [0, 1]),
        ]:
            with self.subTest(node.op_type):
                (result,) = sluice.backend.run_node(node, inputs, **keywords)
                self.assertEqual(result.tolist(), expected)

    def test_says_what_it_supports(self):
        self.assertTrue(sluice.backend.is_compatible(model(RELU)))
        self.assertFalse(sluice.backend.is_compatible(model(RELU), "CUDA"))
        unheard = model("g(float x) => (float y) { y = test.Unheard(x) }")
        self.assertFalse(sluice.backend.is_compatible(unheard))
