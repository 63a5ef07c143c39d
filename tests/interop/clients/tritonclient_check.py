"""Unmodified tritonclient, over HTTP and gRPC. Run it with `tools/python --with=clients`."""

import queue
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import gevent.ssl
import numpy as np
import onnx
import tritonclient.grpc
import tritonclient.http
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from tests.interop.program import program
from tools.dev.serving import serve

OPENSSL = Path(sys.base_prefix, "bin/openssl")
TYPES = {
    "bool": np.bool_,
    "uint8": np.uint8,
    "int16": np.int16,
    "uint32": np.uint32,
    "int64": np.int64,
    "float16": np.float16,
    "float": np.float32,
    "double": np.float64,
    "string": np.object_,
}
SEQUENCE = """max_batch_size: 4
sequence_batching { state { input_name: "s" output_name: "t" data_type: TYPE_FP32 dims: [3] } }"""


def model_bytes(graph):
    return onnx.parser.parse_model(
        f'<ir_version: 8, opset_import: ["": 17]> {graph}'
    ).SerializeToString()


def scaling(factor):
    return model_bytes(
        f"g (float[n,3] x) => (float[n,3] y) <float k = {{{factor}}}> {{ y = Mul(x, k) }}"
    )


def write_repository(root):
    files = {
        "scale/1/model.onnx": scaling(2),
        "scale/2/model.onnx": scaling(3),
        "scale/labels.txt": b"a\nb\nc\n",
        "scale/config.pbtxt": b"""max_batch_size: 8 version_policy { all {} }
            output { name: "y" data_type: TYPE_FP32 dims: [3] label_filename: "labels.txt" }""",
        "sum/1/model.onnx": model_bytes(
            "g (float[n,3] x, float[n,3] s) => (float[n,3] y, float[n,3] t)"
            "{ t = Add(x, s) y = Identity(t) }"
        ),
        "sum/config.pbtxt": SEQUENCE.encode(),
        "torch/1/model.pt": b"",
        "torch/config.pbtxt": b'backend: "pytorch"',
    }
    for name in TYPES:
        graph = f"g ({name}[n,2] x) => ({name}[n,2] y) {{ y = Identity(x) }}"
        files[f"{name}/1/model.onnx"] = model_bytes(graph)
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content)


X = np.array([[1, 5, 2]], np.float32)


class Either:
    """What both clients do alike."""

    @classmethod
    def setUpClass(cls):
        cls.root = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        write_repository(cls.root)
        flags = ("--model_control=explicit", "--load_model=*")
        cls.client = cls.enterClassContext(
            cls.connect(cls.enterClassContext(serve(program(), cls.root, *flags)))
        )

    def inputs(self, array=X, **options):
        tensor = self.api.InferInput("x", list(array.shape), np_to_triton_dtype(array.dtype))
        return [tensor.set_data_from_numpy(array, **options)]

    def expect(self, result, values):
        np.testing.assert_array_equal(result.as_numpy("y"), values, strict=True)

    def test_health_and_description(self):
        client = self.client
        assert client.is_server_live()
        assert client.is_server_ready()
        assert client.is_model_ready("scale", "1")
        assert not client.is_model_ready("torch")
        assert client.get_server_metadata(**self.as_json)["name"] == "sluice"
        metadata = client.get_model_metadata("scale", **self.as_json)
        assert metadata["versions"] == ["1", "2"]
        assert list(map(int, metadata["inputs"][0]["shape"])) == [-1, 3]
        config = client.get_model_config("scale", **self.as_json)
        assert config.get("config", config)["output"][0]["label_filename"] == "labels.txt"
        assert "backend is 'pytorch'" in str(
            client.get_model_repository_index(**self.as_json)
        ).replace("\\", "")

    def test_every_type_comes_back(self):
        for name, dtype in TYPES.items():
            values = [[b"\xff\0", b""]] if name == "string" else [[1, 0]]
            array = np.array(values, dtype)
            self.expect(self.client.infer(name, self.inputs(array)), array)

    def test_versions_parameters_and_statistics(self):
        self.expect(self.client.infer("scale", self.inputs(), priority=1, timeout=10**7), 3 * X)
        self.expect(self.client.infer("scale", self.inputs(), "1", request_id="a"), 2 * X)
        (model,) = self.client.get_inference_statistics("scale", "1", **self.as_json)["model_stats"]
        assert int(model["inference_stats"]["success"]["count"]) == 1

    def test_classification(self):
        wanted = [self.api.InferRequestedOutput("y", class_count=2)]
        result = self.client.infer("scale", self.inputs(), outputs=wanted)
        self.expect(result, np.array([[b"15.000000:1:b", b"6.000000:2:c"]], object))

    def test_a_sequence(self):
        self.client.infer("sum", self.inputs(), sequence_id="a", sequence_start=True)
        self.expect(
            self.client.infer("sum", self.inputs(), sequence_id="a", sequence_end=True), 2 * X
        )

    def test_errors(self):
        with self.assertRaisesRegex(InferenceServerException, r"expected FP32\[-1,3\]"):
            self.client.infer("scale", self.inputs(X[:, :2]))
        with self.assertRaisesRegex(InferenceServerException, "503|UNAVAILABLE"):
            self.client.infer("scale", self.inputs(), timeout=1)

    def test_loading_and_unloading(self):
        self.client.load_model("sent", config="{}", files={"file:1/model.onnx": scaling(7)})
        self.expect(self.client.infer("sent", self.inputs()), 7 * X)
        self.client.unload_model("sent")
        assert not self.client.is_model_ready("sent")

    def test_tls_and_a_token(self):
        key, certificate, token = (self.root / name for name in ("key", "certificate", "token"))
        token.write_text("secret\n")
        request = ["req", "-x509", "-newkey=rsa:2048", "-nodes", "-subj=/CN=localhost"]
        names = "-addext=subjectAltName=DNS:localhost,IP:127.0.0.1"
        command = [OPENSSL, *request, names, "-keyout", key, "-out", certificate]
        subprocess.run(command, check=True, capture_output=True)
        flags = (f"--tls_key={key}", f"--tls_cert={certificate}", f"--token_file={token}")
        with (
            serve(program(), self.root / "scale/1/model.onnx", *flags) as server,
            self.connect(server, str(certificate)) as client,
        ):
            headers = {"authorization": "Bearer secret"}
            self.expect(client.infer("model", self.inputs(), headers=headers), 2 * X)
            with self.assertRaisesRegex(InferenceServerException, "Bearer"):
                client.infer("model", self.inputs())


class Http(Either, unittest.TestCase):
    api, as_json = tritonclient.http, {}

    @classmethod
    def connect(cls, server, authority=None):
        tls = {
            "ssl": True,
            "ssl_context_factory": lambda **_: gevent.ssl.create_default_context(cafile=authority),
        }
        return cls.api.InferenceServerClient(
            f"127.0.0.1:{server.port}", concurrency=8, **(tls if authority else {})
        )

    def test_json_and_compression(self):
        array = np.array([[np.nan, -np.inf, 0.1]], np.float32)
        wanted = [self.api.InferRequestedOutput("y", binary_data=False)]
        for coding in (None, "gzip", "deflate"):
            result = self.client.infer(
                "scale",
                self.inputs(array, binary_data=False),
                outputs=wanted,
                request_compression_algorithm=coding,
                response_compression_algorithm=coding,
            )
            self.expect(result, 3 * array)

    def test_many_at_once(self):
        pending = [self.client.async_infer("scale", self.inputs(X * i)) for i in range(30)]
        for i, request in enumerate(pending):
            self.expect(request.get_result(), 3 * X * i)


class Grpc(Either, unittest.TestCase):
    api, as_json = tritonclient.grpc, {"as_json": True}

    @classmethod
    def connect(cls, server, authority=None):
        address = f"127.0.0.1:{server.grpc_port}"
        return cls.api.InferenceServerClient(
            address, ssl=bool(authority), root_certificates=authority
        )

    def test_compression(self):
        self.expect(self.client.infer("scale", self.inputs(), compression_algorithm="gzip"), 3 * X)

    def test_a_stream_keeps_order_and_outlives_an_error(self):
        answers = queue.Queue()
        self.client.start_stream(lambda result, error: answers.put(error or result))
        self.client.async_stream_infer("absent", self.inputs())
        for step in range(50):
            self.client.async_stream_infer(
                "sum", self.inputs(), sequence_id=9, sequence_start=step == 0
            )
        assert "no model 'absent'" in str(answers.get(timeout=60))
        for step in range(50):
            self.expect(answers.get(timeout=60), X * (step + 1))
        self.client.stop_stream()

    def test_an_idle_stream_does_not_hold_up_stopping(self):
        answers = queue.Queue()
        with serve(program(), self.root / "scale/1/model.onnx", "--drain_seconds=3600") as server:
            client = self.connect(server)
            client.start_stream(lambda result, error: answers.put(error or result))
            client.async_stream_infer("model", self.inputs())
            self.expect(answers.get(timeout=60), 2 * X)
        assert "stopping" in str(answers.get(timeout=60))
        client.close()


if __name__ == "__main__":
    unittest.main()
