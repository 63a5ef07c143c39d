"""`sluice debug` locates faults that are planted at random nodes of real models."""

import json
import random
import subprocess
import tempfile
import unittest
from pathlib import Path

import numpy as np
import onnx

from tests.interop import program
from tools.models import catalog

FAULTS = 4


def inputs_for(name):
    generator = np.random.default_rng(0)
    if name != "minilm":
        return [generator.standard_normal((1, 3, 224, 224), np.float32)]
    ids = generator.integers(1000, 9000, (2, 16))
    return [ids, (np.arange(16) < [[16], [9]]).astype(np.int64), np.zeros_like(ids)]


def activations(model):
    """The float tensors that depend on the values of the first input."""
    graph = onnx.shape_inference.infer_shapes(model).graph
    reached = {graph.input[0].name}
    for node in graph.node:
        if node.op_type != "Shape" and reached.intersection(node.input):
            reached.update(node.output)
    floats = (v for v in graph.value_info if v.type.tensor_type.elem_type == onnx.TensorProto.FLOAT)
    return [value.name for value in floats if value.name in reached]


def planted(model, tensor, op, operand):
    """A copy in which `tensor` has gone through one more node."""
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    place, node = next((i, n) for i, n in enumerate(copy.graph.node) if tensor in n.output)
    node.output[list(node.output).index(tensor)] = "sound"
    copy.graph.initializer.append(onnx.numpy_helper.from_array(np.float32(operand), "operand"))
    fault = onnx.helper.make_node(op, ["sound", "operand"], [tensor], "planted")
    copy.graph.node.insert(place + 1, fault)
    return copy


class PlantedFaultsCheck(unittest.TestCase):
    def debug(self, exit_code, *arguments):
        command = [program.program(), "debug", *arguments, "--json"]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(result.returncode, exit_code, result.stderr)
        return json.loads(result.stdout)

    def check(self, name):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        path, faulty = catalog.model_path(name), folder / "faulty.onnx"
        model, flags = onnx.load(path), []
        for port, array in zip(model.graph.input, inputs_for(name), strict=True):
            np.save(folder / port.name, array)
            flags.append(f"--input={port.name}={folder / port.name}.npy")
        self.debug(0, "check", path, *flags)
        self.debug(0, "diff", path, *flags, "--option_a=sluice.disable_passes=all")
        for tensor in random.Random(0).sample(activations(model), FAULTS):
            with self.subTest(tensor):
                onnx.save(planted(model, tensor, "Div", 0), faulty)
                found = self.debug(3, "check", faulty, *flags)["finding"]
                self.assertEqual(found["node"], "planted")
                onnx.save(planted(model, tensor, "Mul", 1.05), faulty)
                found = self.debug(3, "diff", path, faulty, *flags)["first"]
                self.assertEqual((found["node"], found["tensor"]), ("planted", tensor))

    def test_resnet50(self):
        self.check("resnet50")

    def test_mobilenet_v2(self):
        self.check("mobilenet_v2")

    def test_minilm(self):
        self.check("minilm")


if __name__ == "__main__":
    unittest.main()
