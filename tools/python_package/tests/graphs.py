"""Small models for the tests, from ONNX's text form."""

import onnx
import onnx.parser

import sluice

RELU = "g(float[n,2] x) => (float[n,2] y) { y = Relu(x) }"
SQUARE = "g(float[n,n] x) => (float[n,n] y) { y = MatMul(x, x) }"


def model(text: str) -> onnx.ModelProto:
    header = '<ir_version: 11, opset_import: ["": 25, "ai.onnx.ml": 3, "test": 1]>'
    return onnx.parser.parse_model(header + text)


def session(text: str) -> sluice.InferenceSession:
    return sluice.InferenceSession(model(text).SerializeToString(), threads=2)


def identity(onnx_type: str) -> sluice.InferenceSession:
    return session(f"g({onnx_type} x) => ({onnx_type} y) {{ y = Identity(x) }}")
