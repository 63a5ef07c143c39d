"""Python's values on their way in and out."""

import sys
import tracemalloc
import unittest

import ml_dtypes
import numpy as np
import onnx
from numpy.testing import assert_array_equal

from graphs import identity, session


def run(loaded, value):
    return loaded.run(None, {"x": value})[0]


def cast(source, target):
    code = getattr(onnx.TensorProto, target.upper())
    return session(f"g({source}[n] x) => ({target}[n] y) {{ y = Cast<to={code}>(x) }}")


class NumbersTest(unittest.TestCase):
    def test_every_type_has_its_name_and_its_values(self):
        names = """float double float16 bfloat16 bool int8 int16 int32 int64 uint8 uint16 uint32
            uint64 float8e4m3fn float8e4m3fnuz float8e5m2 float8e5m2fnuz float8e8m0 float4e2m1 int4
            uint4 int2 uint2"""
        for name in names.split():
            with self.subTest(name):
                dtype = onnx.helper.tensor_dtype_to_np_dtype(
                    getattr(onnx.TensorProto, name.upper())
                )
                signed = name[0] != "u" and name not in ("bool", "float8e8m0")
                floats = np.array([1, -2 if signed else 1], np.float32)
                typed = floats.astype(dtype)
                reader = cast(name, "float")
                self.assertEqual(reader.get_inputs()[0].type, f"tensor({name})")
                assert_array_equal(run(reader, typed), floats, strict=True)
                result = run(cast("float", name), floats)
                self.assertEqual((result.dtype, result.tobytes()), (dtype, typed.tobytes()))

    def test_only_arrays_that_cannot_be_read_in_place_are_copied(self):
        total = session("g(float[a,b] x) => (float y) { y = ReduceSum<keepdims=0>(x) }")
        plain = np.ones((512, 512), np.float32)
        data = plain.tobytes()
        for name, array, copied in [
            ("plain", plain, False),
            ("read-only", np.frombuffer(data, np.float32).reshape(512, 512), False),
            ("memoryview", memoryview(plain), False),
            ("transposed", plain.T, True),
            ("broadcast", np.broadcast_to(np.float32(1), (512, 512)), True),
            ("big-endian", plain.astype(">f4"), True),
            ("misaligned", np.frombuffer(b"." + data, "f4", offset=1).reshape(512, 512), True),
        ]:
            with self.subTest(name):
                tracemalloc.start()
                result = run(total, array)
                peak = tracemalloc.get_traced_memory()[1]
                tracemalloc.stop()
                self.assertEqual((result, peak >= plain.nbytes), (plain.size, copied))

    def test_strides_are_followed(self):
        array = np.arange(24, dtype=">i4").reshape(4, 6)[::-1, ::2].T
        self.assertEqual(run(identity("int32[a,b]"), array).tolist(), array.tolist())

    def test_lists_and_numbers_take_the_type_of_the_input(self):
        assert_array_equal(run(identity("int8[n]"), [1.7, -2]), np.int8([1, -2]), strict=True)
        assert_array_equal(run(identity("float[n]"), []), np.float32([]), strict=True)
        for scalar in (3, 3.0, np.float32(3), np.array(3, np.float32)):
            assert_array_equal(run(identity("float"), scalar), np.array(3, "f4"), strict=True)

    def test_any_byte_but_zero_is_true(self):
        bytes_ = np.uint8([0, 1, 2, 255])
        negate = session("g(bool[n] x) => (bool[n] y) { y = Not(x) }")
        self.assertEqual(run(negate, bytes_.view(bool)).tobytes(), bytes([1, 0, 0, 0]))
        self.assertEqual(run(cast("bool", "int32"), bytes_.view(bool)).tolist(), [0, 1, 1, 1])
        self.assertEqual(bytes_.tolist(), [0, 1, 2, 255])

    def test_narrow_integers_are_read_as_ml_dtypes_reads_them(self):
        for name in ("int4", "uint4", "int2", "uint2"):
            array = np.arange(256, dtype=np.uint8).view(getattr(ml_dtypes, name))
            assert_array_equal(run(cast(name, "int32"), array), array.astype(np.int32))

    def test_results_are_new_arrays(self):
        loaded = identity("float[n]")
        given = np.float32([1, 2])
        first = run(loaded, given)
        given[:] = 0
        run(loaded, given)
        del loaded
        self.assertEqual(first.tolist(), [1, 2])
        self.assertTrue(first.flags.writeable and first.flags.owndata)

    def test_large_results_outlive_later_runs_and_their_session(self):
        loaded = identity("float[n]")
        kept = [run(loaded, np.full(100_000 + i, i, np.float32)) for i in range(5)]
        run(loaded, np.full(100_000, -1, np.float32))
        del loaded
        kept[0] += 7
        self.assertEqual([set(array) for array in kept], [{7}, {1}, {2}, {3}, {4}])

    def test_runs_keep_no_references(self):
        loaded = identity("seq(float[n])")
        array = np.float32([1])
        before = sys.getrefcount(array), sys.getrefcount(array.dtype)
        for _ in range(100):
            run(loaded, [array, [1.0]])
            self.assertRaises(ValueError, run, loaded, [array, ["one"]])
        self.assertEqual((sys.getrefcount(array), sys.getrefcount(array.dtype)), before)


class OtherValuesTest(unittest.TestCase):
    def test_strings(self):
        loaded = identity("string[a,b]")
        texts = [["", "é\0x"], ["日本", "long " * 20]]
        encoded = [[text.encode() for text in row] for row in texts]
        for value in [
            texts,
            np.array(texts),
            np.array(texts, ">U100"),
            np.array(texts, object),
            np.array(texts, np.dtypes.StringDType()),
            np.array(encoded),
            np.array(encoded, object),
        ]:
            assert_array_equal(run(loaded, value), np.array(texts, object), strict=True)
        self.assertEqual(run(loaded, [[None, float("nan")]]).tolist(), [["None", "nan"]])
        self.assertEqual(run(loaded, run(loaded, [[b"\xff"]])).tolist(), [["\udcff"]])

    def test_sequences(self):
        loaded = identity("seq(int64[n])")
        self.assertEqual(loaded.get_inputs()[0].type, "seq(tensor(int64))")
        self.assertEqual(run(loaded, []), [])
        self.assertEqual([a.tolist() for a in run(loaded, [np.int64([1]), [2, 3]])], [[1], [2, 3]])

    def test_optionals(self):
        loaded = identity("optional(seq(float[n]))")
        self.assertEqual(loaded.get_outputs()[0].type, "optional(seq(tensor(float)))")
        self.assertIsNone(run(loaded, None))
        self.assertEqual(loaded.run(None, {}), [None])
        self.assertEqual(run(loaded, []), [])
        self.assertEqual(run(loaded, [[1.5]])[0].tolist(), [1.5])

    def test_maps(self):
        zipped = session("""g(float[n,2] x) => (seq(map(int64, float)) y) {
            y = ai.onnx.ml.ZipMap<classlabels_int64s=[7, 3]>(x) }""")
        self.assertEqual(zipped.get_outputs()[0].type, "seq(map(int64,tensor(float)))")
        self.assertEqual(zipped.get_outputs()[0].shape, [])
        self.assertEqual(run(zipped, [[1, 2], [3, 4]]), [{7: 1, 3: 2}, {7: 3, 3: 4}])
        vector = session("""g(map(string, float) x) => (float[1,2] y) {
            y = ai.onnx.ml.DictVectorizer<string_vocabulary=["a", "b"]>(x) }""")
        self.assertEqual(run(vector, {"b": 2.5}).tolist(), [[0, 2.5]])
        self.assertEqual(run(vector, {}).tolist(), [[0, 0]])
        with self.assertRaisesRegex(ValueError, "input 'x': expected a dict, found list"):
            run(vector, [1])

    def test_a_wrong_value_is_an_error_that_names_the_input(self):
        for onnx_type, value, message in [
            ("float[n]", np.zeros(1), "expected float32, found float64"),
            ("float[n]", np.array([1.0], object), "expected float32, found object"),
            ("float16[n]", np.zeros(1, ml_dtypes.bfloat16), "expected float16, found bfloat16"),
            ("uint8[n]", np.zeros(1, ml_dtypes.uint4), "expected uint8, found uint4"),
            ("float[n]", None, "expected an array, found NoneType"),
            ("float[n]", {}, "expected float32, found object"),
            ("float[n]", [[1], [1, 2]], "sequence"),
            ("float[n]", np.zeros((1, 1), np.float32), r"\[1,1\]"),
            ("float[a,b]", np.zeros((0, 2**60), np.float32), "too large"),
            ("int8[n]", [300], "out of bounds"),
            ("string[n]", np.zeros(1), "expected string, found float64"),
            ("string[n]", [["a"], "b"], "expected a string, found list"),
            ("seq(float[n])", np.zeros((1, 1), np.float32), "expected a list, found .*ndarray"),
            ("seq(float[n])", [[1], np.zeros(1)], "item 1: expected float32, found float64"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(ValueError, f"'x'.*{message}"):
                run(identity(onnx_type), value)
