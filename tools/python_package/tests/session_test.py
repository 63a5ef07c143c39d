"""InferenceSession, its settings and its bindings."""

import json
import os
import tempfile
import types
import unittest
from pathlib import Path

import ml_dtypes
import numpy as np

import sluice
from graphs import RELU, identity, model, session

RELU_BYTES = model(RELU).SerializeToString()
TWO_OUTPUTS = (
    "g(float[n] a, float[n] b) => (float[n] s, float[n] d) { s = Add(a, b) d = Sub(a, b) }"
)
FEED = {"a": np.float32([5]), "b": np.float32([3])}


def lists(arrays):
    return [array.tolist() for array in arrays]


class SessionTest(unittest.TestCase):
    def test_loads_paths(self):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, os.fsdecode(b"mod\xe8le.onnx"))
            with self.assertRaisesRegex(FileNotFoundError, r"mod\\xe8le"):
                sluice.InferenceSession(path)
            path.write_bytes(RELU_BYTES)
            for source in (path, str(path)):
                results = sluice.InferenceSession(source).run(None, {"x": [[-1, 2]]})
                self.assertEqual(lists(results), [[[0, 2]]])
            self.assertRaisesRegex(ValueError, "null", sluice.InferenceSession, f"{path}\0.old")

    def test_errors_are_ordinary_exceptions(self):
        self.assertRaises(ValueError, sluice.InferenceSession, b"\xff" * 9)
        self.assertRaises(TypeError, sluice.InferenceSession, 3)
        with self.assertRaisesRegex(NotImplementedError, "Unheard"):
            session("g(float x) => (float y) { y = test.Unheard(x) }")
        fill = session("g(int64[1] x) => (float[n] y) { y = ConstantOfShape(x) }")
        self.assertRaises(MemoryError, fill.run, None, {"x": [2**44]})
        self.assertEqual(lists(fill.run(None, {"x": [2]})), [[0, 0]])

    def test_selects_outputs(self):
        loaded = session(TWO_OUTPUTS)
        self.assertEqual(lists(loaded.run(None, FEED)), [[8], [2]])
        self.assertEqual(lists(loaded.run([], types.MappingProxyType(FEED))), [[8], [2]])
        self.assertEqual(lists(loaded.run(("d", "s", "d"), FEED)), [[2], [8], [2]])
        results = loaded.run(output_names=["d"], input_feed=FEED, run_options=sluice.RunOptions())
        self.assertEqual(lists(results), [[2]])

    def test_refuses_wrong_names(self):
        loaded = session(TWO_OUTPUTS)
        for names, feed, message in [
            (["t"], FEED, r"an output \(s, d\), found 't'"),
            ("sd", FEED, "a list of output names, found str"),
            (None, FEED | {"c": 1}, r"an input \(a, b\), found 'c'"),
            (None, {"a": [1], 0: [1]}, r"an input \(a, b\), found 0"),
            (None, {"a": [1]}, "input 'b' is missing"),
            (None, [[1], [1]], "a dict of inputs, found list"),
        ]:
            self.assertRaisesRegex(ValueError, message, loaded.run, names, feed)

    def test_describes_its_model(self):
        proto = model("""g(float[n,?,3] x) => (float[?,?,?] y, float[?,?,?] z) {
            y = Concat<axis=0>(x, x) z = Relu(x) }""")
        proto.producer_name, proto.model_version, proto.doc_string = "maker", 7, "about"
        proto.metadata_props.add(key="labels", value="é")
        loaded = sluice.InferenceSession(proto.SerializeToString())
        self.assertEqual(
            loaded.get_inputs(), [sluice.NodeArg("x", "tensor(float)", ["n", None, 3])]
        )
        self.assertEqual([o.shape for o in loaded.get_outputs()], [[None, None, 3], ["n", None, 3]])
        self.assertEqual(
            loaded.get_modelmeta(),
            sluice.ModelMetadata("maker", "", "about", "g", "", 7, {"labels": "é"}),
        )


class SettingsTest(unittest.TestCase):
    def test_threads(self):
        def started(*arguments, **keywords):
            before = set(os.listdir("/proc/self/task"))
            _alive = sluice.InferenceSession(RELU_BYTES, *arguments, **keywords)
            return len(set(os.listdir("/proc/self/task")) - before)

        settings = sluice.SessionOptions()
        settings.intra_op_num_threads = 5
        self.assertEqual(started(settings), 4)
        self.assertEqual(started(settings, threads=1), 0)
        self.assertEqual(started(threads=np.int64(3)), 2)
        self.assertRaises(TypeError, started, threads=2.5)
        for threads in (0, -1, 1025, 2**70):
            self.assertRaisesRegex(
                ValueError, "threads: expected 1 to 1024", started, threads=threads
            )

    def test_options_reach_the_engine(self):
        source = model(
            "g(float x) => (float y) { t = Identity(x) y = Relu(t) }"
        ).SerializeToString()
        for level in sluice.GraphOptimizationLevel:
            with tempfile.TemporaryDirectory() as folder:
                settings = sluice.SessionOptions(graph_optimization_level=level)
                sluice.InferenceSession(
                    source, settings, options={"sluice.dump_passes": Path(folder)}
                )
                simplified = any("simplify" in name for name in os.listdir(folder))
                self.assertEqual(simplified, level != level.ORT_DISABLE_ALL)

    def test_takes_hints(self):
        settings = sluice.SessionOptions()
        settings.execution_mode = sluice.ExecutionMode.ORT_PARALLEL
        settings.add_session_config_entry("session.intra_op.allow_spinning", "0")
        settings.add_session_config_entry("session.set_denormal_as_zero", "1")
        self.assertEqual(settings.get_session_config_entry("session.set_denormal_as_zero"), "1")
        settings.add_free_dimension_override_by_name("n", 4)
        with self.assertWarnsRegex(UserWarning, "CUDAExecutionProvider is not available"):
            providers = [("CUDAExecutionProvider", {}), *sluice.get_available_providers()]
            loaded = sluice.InferenceSession(RELU_BYTES, settings, providers)
        self.assertEqual(loaded.get_providers(), ["CPUExecutionProvider"])
        self.assertEqual(loaded.get_inputs()[0].shape, [4, 2])

    def test_profiling_lasts_until_it_is_ended(self):
        self.assertEqual(session(RELU).end_profiling(), "")
        with tempfile.TemporaryDirectory() as folder:
            settings = sluice.SessionOptions(enable_profiling=True)
            settings.profile_file_prefix = f"{folder}/two"
            loaded = sluice.InferenceSession(model(TWO_OUTPUTS).SerializeToString(), settings)
            loaded.run(None, FEED)
            path = loaded.end_profiling()
            loaded.run(None, FEED)
            self.assertEqual(loaded.end_profiling(), path)
            self.assertTrue(path.startswith(f"{folder}/two_"))
            events = json.loads(Path(path).read_text())
        steps = [event["args"]["detail"] for event in events if event.get("cat") == "step"]
        self.assertEqual(steps, ["Add", "Sub"])

    def test_refuses_by_name(self):
        def entry(key, value):
            settings = sluice.SessionOptions()
            settings.add_session_config_entry(key, value)
            return {"sess_options": settings}

        saving = sluice.SessionOptions(optimized_model_filepath="out.onnx")
        for error, name, keywords in [
            (NotImplementedError, "optimized_model_filepath", {"sess_options": saving}),
            (NotImplementedError, "denormal", entry("session.set_denormal_as_zero", "0")),
            (NotImplementedError, "gelu", entry("optimization.enable_gelu_approximation", "1")),
            (ValueError, "sluice.unheard", entry("sluice.unheard", "1")),
            (ValueError, "unheard", {"options": {"unheard": "1"}}),
            (ValueError, "precision.*fp8", {"precision": "fp8"}),
            (TypeError, "SessionOptions", {"sess_options": ["CPUExecutionProvider"]}),
        ]:
            self.assertRaisesRegex(error, name, sluice.InferenceSession, RELU_BYTES, **keywords)
        self.assertRaisesRegex(
            AttributeError, "terminate", setattr, sluice.RunOptions(), "terminate", 1
        )


class BindingTest(unittest.TestCase):
    def setUp(self):
        self.session = session(TWO_OUTPUTS)
        self.binding = self.session.io_binding()
        self.a = np.float32([5])
        self.binding.bind_cpu_input("a", self.a)
        self.binding.bind_ortvalue_input("b", sluice.OrtValue.ortvalue_from_numpy(np.float32([3])))

    def results(self):
        self.session.run_with_iobinding(self.binding)
        return lists(self.binding.copy_outputs_to_cpu())

    def test_results_come_in_the_order_of_binding_and_follow_the_inputs(self):
        self.binding.bind_output("d")
        self.binding.bind_output("s")
        self.assertEqual(self.results(), [[2], [8]])
        self.a[0] = 4
        self.assertEqual(self.results(), [[1], [7]])
        value = self.binding.get_outputs()[0]
        self.assertEqual((value.shape(), value.data_type()), ([1], "tensor(float)"))
        self.assertEqual(lists(self.session.run(["s"], {"a": value, "b": value})), [[2]])

    def test_keeps_state_in_place(self):
        state = sluice.OrtValue.ortvalue_from_shape_and_type([1], np.float32)
        state.update_inplace(np.float32([10]))
        self.binding.bind_ortvalue_input("a", state)
        self.binding.bind_ortvalue_output("s", state)
        self.session.run_with_iobinding(self.binding)
        first = self.binding.copy_outputs_to_cpu()
        self.assertEqual((self.results(), lists(first)), ([[16]], [[13]]))
        self.assertEqual(self.binding.get_outputs()[0].data_ptr(), state.data_ptr())

    def test_binds_addresses(self):
        given, taken = np.float32([9]), np.float32([0])
        self.binding.bind_input("a", "cpu", 0, np.float32, [1], given.ctypes.data)
        self.binding.bind_output("d", "cpu", 0, 1, [1], taken.ctypes.data)
        self.assertEqual((self.results(), taken.tolist()), ([[6]], [6]))

    def test_a_buffer_of_a_narrow_type_gets_the_bytes_of_ml_dtypes(self):
        loaded = identity("int4[n]")
        given, taken = np.array([-3, 2], ml_dtypes.int4), np.zeros(2, ml_dtypes.int4)
        binding = loaded.io_binding()
        binding.bind_cpu_input("x", given)
        binding.bind_ortvalue_output("y", sluice.OrtValue.ortvalue_from_numpy(taken))
        loaded.run_with_iobinding(binding)
        self.assertEqual(taken.tobytes(), given.tobytes())

    def test_refuses_what_it_cannot_use(self):
        self.assertRaisesRegex(ValueError, "no output is bound", self.results)
        self.assertRaises(RuntimeError, self.binding.get_outputs)
        self.assertRaisesRegex(NotImplementedError, "cuda", self.binding.bind_output, "s", "cuda")
        self.assertRaisesRegex(
            ValueError, "address", self.binding.bind_input, "a", "cpu", 0, 1, [1], 0
        )
        for buffer, message in [
            (np.zeros(2, np.float32), r"expected float32\[1\], found float32\[2\]"),
            (np.zeros(1), "expected float32, found float64"),
            (np.zeros(1, ">f4"), "native byte order"),
            (np.frombuffer(bytes(4), np.float32), "writable"),
        ]:
            self.binding.bind_ortvalue_output("s", sluice.OrtValue.ortvalue_from_numpy(buffer))
            self.assertRaisesRegex(ValueError, f"output 's'.*{message}", self.results)
        with self.assertRaisesRegex(ValueError, "another session"):
            session(TWO_OUTPUTS).run_with_iobinding(self.binding)
